from django.apps import AppConfig


class ServicesConfig(AppConfig):
    name = "agents.services"

    def ready(self) -> None:
        from agents.services.models import Service
        from turing.core import config_cache

        config_cache.watch(Service)
