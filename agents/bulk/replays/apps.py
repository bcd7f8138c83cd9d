from django.apps import AppConfig


class ReplaysConfig(AppConfig):
    name = "agents.bulk.replays"
