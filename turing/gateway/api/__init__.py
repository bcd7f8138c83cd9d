"""/api/gateway."""
