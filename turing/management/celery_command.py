"""A command that is one of Celery's, and takes that command's options."""

import sys

from django.conf import settings
from django.core.management import BaseCommand


class CeleryCommand(BaseCommand):
    def run_from_argv(self, argv: list[str]) -> None:
        if not (settings.REDIS_URL or "--help" in argv):
            sys.exit(
                f"`turing {argv[1]}` needs REDIS_URL. Without it, `turing up` runs jobs itself."
            )
        from turing.celery import app

        app.start(argv[1:])
