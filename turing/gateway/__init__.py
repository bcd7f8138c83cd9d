"""The `/v1` endpoints: any SDK reaches any instance, through the same gates."""
