from turing.management.celery_command import CeleryCommand


class Command(CeleryCommand):
    help = "Run jobs, for a deployment with Redis. Takes the options of `celery worker`."
