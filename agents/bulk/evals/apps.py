from django.apps import AppConfig


class EvalsConfig(AppConfig):
    name = "agents.bulk.evals"

    def ready(self) -> None:
        from agents.bulk.evals.runs import finished_on
        from agents.revisions import publishing

        publishing.trial_finders.append(finished_on)
