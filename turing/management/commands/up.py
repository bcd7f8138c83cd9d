import os
import secrets
import shutil
import sys
from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import transaction

from turing import deferred, first_start, health, server
from turing.apps import INSTALLATION
from turing.core import tracing
from turing.core.encryption import unreadable_secrets
from turing.core.jobs.poller_process import polling_child
from turing.management.alerting import standing_in
from turing.management.database import migrate, startup_lock
from turing.management.datafolder import in_use
from turing.management.leftovers import recording_leftovers


class Command(BaseCommand):
    help = "Migrate, serve, and without Redis run jobs too."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="Default: 127.0.0.1.")
        parser.add_argument("--port", type=int, default=8000, help="Default: 8000.")
        parser.add_argument("--workers", type=int, default=1, help="Serving processes. Default: 1.")
        parser.add_argument("--demo", action="store_true", help="Add a scripted sample agent.")

    def handle(
        self, *args: Any, host: str, port: int, workers: int, demo: bool, **options: Any
    ) -> None:
        if workers < 1:
            raise CommandError("--workers must be 1 or more.")
        with in_use(), server.listen(host, port) as listener:
            with startup_lock():
                self.check(tags=[INSTALLATION])
                migrate()
                deferred.replay()
                self.say(*self.set_up(demo))
                if locked := unreadable_secrets():
                    self.say(
                        f"No encryption key opens {len(locked)} of the stored secrets. Restore "
                        "the key, or enter them again: the admin's home page lists them."
                    )
            self.announce(*listener.getsockname()[:2])
            with standing_in() if settings.REDIS_URL else polling_child(), recording_leftovers():
                server.serve(listener, workers)

    @transaction.atomic
    def set_up(self, demo: bool) -> list[str]:
        """Seed the install and add its admin, atomically so that no password goes unprinted."""
        first = not User.objects.exists()
        lines = first_start.seed(demo=demo, first=first)
        # After `make run`, it is in .venv and not on PATH.
        command = "turing" if shutil.which("turing") else f"{sys.prefix}/bin/turing"
        if first and not settings.PASSWORD_LOGIN:
            User.objects.create_superuser("admin")
            lines.append(f"Password login is off. `{command} loginlink admin` lets you in.")
        elif first:
            given = os.environ.get("TURING_ADMIN_PASSWORD")
            password = given or secrets.token_urlsafe(15)
            with transaction.atomic():
                User.objects.create_superuser("admin", password=password)
            shown = "in TURING_ADMIN_PASSWORD." if given else f"{password}"
            lines.append(f"Log in as admin, with the password {shown}")
            if not given:
                lines.append(
                    f"It is shown only this once. `{command} changepassword admin` sets another."
                )
        return lines

    def announce(self, host: str, port: int) -> None:
        address = ip_address(host)
        if not address.is_loopback:
            self.say(
                f"Listening on {host}, for the host names {', '.join(settings.ALLOWED_HOSTS)}. "
                "Put any other name or address that people will type in TURING_ALLOWED_HOSTS, "
                "separated by commas and without ports."
            )
        if address.is_unspecified:
            host = "::1" if address.version == 6 else "127.0.0.1"
        local = f"http://[{host}]:{port}" if address.version == 6 else f"http://{host}:{port}"
        if tracing.fault:
            self.say(tracing.fault)
        settings.LOCAL_URL = os.environ["TURING_LOCAL_URL"] = local  # child processes read it
        self.say(f"Data folder: {settings.DATA_DIR}")
        if settings.S3_BUCKET:
            fault = health.bucket_fault()
            state = f", which cannot be used ({fault})" if fault else ""
            self.say(f"Stored files: the bucket {settings.S3_BUCKET}{state}")
        self.say(f"Turing is at {settings.PUBLIC_URL or local}/admin/")

    def say(self, *lines: str) -> None:
        for line in lines:
            self.stdout.write(line)
        self.stdout.flush()
