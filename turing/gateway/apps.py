from django.apps import AppConfig


class GatewayConfig(AppConfig):
    name = "turing.gateway"

    def ready(self) -> None:
        from turing.core import config_cache
        from turing.gateway.models import Key, Route, RouteTarget

        config_cache.watch(Key, Route, RouteTarget)
