import os
import signal
import sys
import threading
from typing import Any

from django.core.management import BaseCommand, CommandParser

from turing.core.jobs.poller import Poller


class Command(BaseCommand):
    help = "Run jobs and schedules without Redis. `turing up` starts this itself."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--until-eof", action="store_true", help="Stop when stdin closes.")

    def handle(self, *args: Any, until_eof: bool, **options: Any) -> None:
        poller = Poller()
        for ending in (signal.SIGINT, signal.SIGTERM):
            signal.signal(ending, lambda *_: poller.stop())

        def stop_at_eof() -> None:
            os.read(sys.stdin.fileno(), 1)
            poller.stop()

        if until_eof:
            threading.Thread(target=stop_at_eof, daemon=True).start()
        poller.poll()
