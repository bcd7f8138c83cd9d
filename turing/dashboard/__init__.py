"""The home page: what to do next, what to fix, and what was used."""
