"""CPU time of an eval, and of its pages, against an instant mock.

    python -m tests.benchmarks.eval_cases [CASES]

Two variants and three graders, on SQLite in a scratch folder.
"""

import os
import resource
import sys
import tempfile
import time
from contextlib import contextmanager

import django

from tests.support.instant import Instant


@contextmanager
def timed(what):
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{what}: {cpu:.2f} s of CPU, {wall:.2f} s in all", flush=True)


def measure(cases):
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.test import Client

    from agents.evals import runs
    from agents.evals.models import Eval
    from tests.support.datasets import make_dataset
    from tests.support.live import make_agent, make_instance
    from turing.core.jobs.runner import claim, perform

    call_command("migrate", verbosity=0)
    prices = {"inputPerMillion": 1, "outputPerMillion": 5}
    evaluation = Eval.objects.create(
        title="Echo",
        agent=make_agent(make_instance("openai-compatible", Instant().url, prices_json=prices)),
        dataset=make_dataset([{"in": f"Say <{n}>", "expected": f"{n}!"} for n in range(cases)]),
        graders=[
            {"type": "exact"},
            {"type": "regex", "value": r"\d"},
            {"type": "cost", "value": 1},
        ],
        variants=[{"label": "A"}, {"label": "B"}],
        concurrency=32,
    )
    run = runs.start(evaluation)
    with timed(f"{run.answer_count:,} answers"):
        perform(claim(run.job_id))
    run.refresh_from_db()
    assert run.passed, run.job.error
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")

    client = Client(headers={"host": "localhost"})
    client.force_login(User.objects.create(username="a", is_staff=True, is_superuser=True))
    client.get(evaluation.get_absolute_url())
    rest = f"/api/eval-run/{run.pk}"
    for what, url in {
        "Report": run.get_absolute_url(),
        "Its last page": f"{run.get_absolute_url()}?page={cases}",
        "Estimate": f"/api/eval/{evaluation.pk}/estimate",
        "A page of results": f"{rest}/result",
        "CSV": f"{rest}/export",
    }.items():
        with timed(what):
            response = client.get(url)
            assert response.status_code == 200 and response.getvalue()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(TURING_DATA_DIR=folder, DATABASE_URL="", REDIS_URL="")
        os.environ["DJANGO_SETTINGS_MODULE"] = "turing.settings"
        django.setup()
        measure(int(sys.argv[1]) if sys.argv[1:] else 5000)
