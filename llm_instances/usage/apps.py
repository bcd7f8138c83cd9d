from django.apps import AppConfig


class UsageConfig(AppConfig):
    name = "llm_instances.usage"
    verbose_name = "Usage"
