"""Descriptors, the resolver and the neutral messages. No database, no network."""
