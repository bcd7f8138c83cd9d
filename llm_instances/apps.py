from django.apps import AppConfig


class LlmInstancesConfig(AppConfig):
    name = "llm_instances"
    verbose_name = "Models"

    def ready(self) -> None:
        from llm_instances.models import (
            InstanceCapability,
            LlmInstance,
            ProviderAccount,
            TeamInstance,
        )
        from turing.core import config_cache

        config_cache.watch(ProviderAccount, LlmInstance, InstanceCapability, TeamInstance)
