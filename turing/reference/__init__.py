"""The tables of the manual, written from the registry and from what the resolver decides."""
