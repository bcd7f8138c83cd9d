from django.apps import AppConfig


class ReviewConfig(AppConfig):
    name = "agents.review"
