from turing.management.celery_command import CeleryCommand


class Command(CeleryCommand):
    help = "Start scheduled jobs and recover lost ones. Takes the options of `celery beat`."
