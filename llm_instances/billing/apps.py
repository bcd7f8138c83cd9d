from django.apps import AppConfig


class BillingConfig(AppConfig):
    name = "llm_instances.billing"
