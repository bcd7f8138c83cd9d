from turing.gateway.admin import keys, routes

__all__ = ["keys", "routes"]
