"""Rows a second and peak memory of a batch in the full loop, against an instant mock.

    python -m tests.benchmarks.batch_rows [ROWS ...]

Each size runs in a new process, on SQLite in a scratch folder unless DATABASE_URL is set.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time

from tests.support.instant import Instant

SIZES = (10_000, 100_000)
CONCURRENCY = 32


def prepare(rows, url):
    from django.contrib.auth.models import User
    from django.core.management import call_command

    from agents.batches import steering
    from agents.batches.models import Batch
    from tests.support.datasets import make_dataset
    from tests.support.live import make_agent, make_instance

    call_command("migrate", verbosity=0)
    prices = {"inputPerMillion": 1, "outputPerMillion": 5}
    batch = Batch.objects.create(
        agent=make_agent(make_instance("openai-compatible", url, prices_json=prices)),
        dataset=make_dataset([f"Summarise ticket <{n}> in one line." for n in range(int(rows))]),
        concurrency=CONCURRENCY,
    )
    steering.start(batch, User.objects.get_or_create(username="benchmark", is_superuser=True)[0])


def measure(rows, url):
    from agents.batches.models import Batch
    from turing.core.jobs.kinds import kinds
    from turing.core.jobs.runner import claim, perform

    kinds()
    batch = Batch.objects.latest("created_at")
    wall, cpu = time.perf_counter(), time.process_time()
    perform(claim(batch.job_id))
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    batch.refresh_from_db()
    assert batch.succeeded == int(rows), batch.job.error
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{batch.succeeded:,} rows: {batch.succeeded / wall:,.0f} a second ({wall:.1f} s), "
        f"{1000 * cpu / batch.succeeded:.2f} ms of CPU each, peak memory {peak:.0f} MB"
    )


def main(sizes):
    instant = Instant()
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"TURING_DATA_DIR": folder, "DJANGO_SETTINGS_MODULE": "turing.settings"}
        env.pop("REDIS_URL", None)
        for rows in sizes:
            for stage in STAGES:
                command = [sys.executable, "-m", __spec__.name, stage, str(rows), instant.url]
                subprocess.run(command, env=env, check=True)


STAGES = {"prepare": prepare, "measure": measure}

if __name__ == "__main__":
    if stage := STAGES.get(sys.argv[1] if sys.argv[1:] else ""):
        import django

        django.setup()
        stage(*sys.argv[2:])
    else:
        main(sys.argv[1:] or SIZES)
