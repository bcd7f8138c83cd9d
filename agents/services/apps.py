from django.apps import AppConfig


class ServicesConfig(AppConfig):
    name = "agents.services"
