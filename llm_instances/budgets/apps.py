from django.apps import AppConfig


class BudgetsConfig(AppConfig):
    name = "llm_instances.budgets"

    def ready(self) -> None:
        from llm_instances.budgets.models import Budget
        from turing.core import config_cache

        config_cache.watch(Budget)
