from importlib import import_module

from django.apps import AppConfig


class KnowledgeConfig(AppConfig):
    name = "agents.knowledge"

    def ready(self) -> None:
        from turing.core import config_cache

        import_module("agents.knowledge.signals")
        config_cache.watch(self.get_model("KnowledgeBase"), self.get_model("KnowledgeBaseUse"))
