from importlib import import_module

from django.apps import AppConfig


class KnowledgeConfig(AppConfig):
    name = "agents.knowledge"

    def ready(self) -> None:
        from agents.knowledge.models import KnowledgeBase
        from agents.renames import follow_tools
        from agents.revisions.uses import agents_using
        from turing.core import config_cache, in_use, renames

        in_use.protect(KnowledgeBase, agents_using)
        import_module("agents.knowledge.signals")
        config_cache.watch(KnowledgeBase, self.get_model("KnowledgeBaseUse"))
        renames.watch(KnowledgeBase, "slug", follow_tools)
