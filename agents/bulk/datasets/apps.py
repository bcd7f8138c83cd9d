from django.apps import AppConfig
from django.db.models.signals import post_delete


class DatasetsConfig(AppConfig):
    name = "agents.bulk.datasets"

    def ready(self) -> None:
        from agents.bulk.datasets import editing

        for run in editing.RUNS:
            post_delete.connect(editing.prune_after, run)
