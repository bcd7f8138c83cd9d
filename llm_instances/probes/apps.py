from django.apps import AppConfig


class ProbesConfig(AppConfig):
    name = "llm_instances.probes"
