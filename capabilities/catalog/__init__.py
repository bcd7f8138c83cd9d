"""Every built-in capability. The registry finds each `Capability` declared in here."""
