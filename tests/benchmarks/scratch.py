"""What the benchmarks of background work share: a scratch database, and a stopwatch.

The database is SQLite. For PostgreSQL, put `python -m tests.support.services` before the command.
CPU is this process's, so it includes SQLite's work and not PostgreSQL's; wall time has both.
"""

import os
import resource
import sys
import time
from contextlib import contextmanager

import django

from turing.cli import collect_garbage_seldom


def run(measure, usual_size):
    """Calls `measure` with the size on the command line, in an empty install."""
    collect_garbage_seldom()  # as every `turing` command does
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.db import connection
    from django.test.utils import setup_databases, setup_test_environment

    from tests.support import migrated

    setup_test_environment(debug=False)
    if is_copy := connection.vendor == "sqlite":
        migrated.copy_to(connection.settings_dict["TEST"]["NAME"])
    setup_databases(0, interactive=False, keepdb=is_copy, serialized_aliases=())
    size = int(sys.argv[1]) if sys.argv[1:] else usual_size
    print(f"{connection.display_name}, size {size:,}, load {os.getloadavg()[0]:.1f}")
    measure(size)


def migrate():
    """Make the SQLite database of a benchmark that runs on the product's own settings."""
    from django.conf import settings
    from django.core.management import call_command

    from tests.support import migrated

    migrated.copy_to(settings.DATA_DIR / "turing.sqlite3")
    call_command("migrate", verbosity=0)


def cpu_time():
    """With that of finished children, which is where files are read."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


@contextmanager
def timed(label, count=0):
    wall, cpu = time.perf_counter(), cpu_time()
    yield
    wall, cpu = time.perf_counter() - wall, cpu_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    each = f"; {count / wall:,.0f} a second, {1000 * cpu / count:.2f} ms each" if count > 1 else ""
    print(f"{label}: {cpu:.2f} s CPU, {wall:.2f} s wall, peak {peak} MB{each}", flush=True)


def work():
    """Performs the jobs that are due, each of which must succeed."""
    from turing.core.jobs.queue import due
    from turing.core.jobs.runner import claim, perform

    while job := due().first():
        perform(claim(job.pk))
        job.refresh_from_db()
        assert not job.error, job.error


def superuser():
    from django.contrib.auth.models import User

    return User.objects.get_or_create(username="admin", is_staff=True, is_superuser=True)[0]


def browser():
    from django.test import Client

    client = Client()
    client.force_login(superuser())
    return client
