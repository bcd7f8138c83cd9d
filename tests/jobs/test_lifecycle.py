from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.contrib.auth.models import Group
from django.contrib.sessions.models import Session
from django.db import connection
from django.utils import timezone

from tests.support.live import eventually
from turing.core.jobs import Cancelled, JobFailed, Later, cancel, enqueue, retry
from turing.core.jobs.run import LOG_CHARACTERS
from turing.core.jobs.runner import claim, perform
from turing.core.jobs.sweeper import MOST_STALLS, sweep
from turing.core.models import Job

pytestmark = pytest.mark.usefixtures("transactional_db")


def performed(job):
    perform(claim(job.pk))
    job.refresh_from_db()
    return job


def lose_worker(job):
    Job.objects.filter(pk=job.pk).update(lease_until=timezone.now() - timedelta(seconds=1))
    sweep()
    job.refresh_from_db()


def test_one_of_many_claims_wins(declare):
    declare(print)
    job = enqueue("test")

    def try_claim(_):
        try:
            return claim(job.pk)
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        assert len(list(filter(None, pool.map(try_claim, range(8))))) == 1


def test_a_worker_that_lost_its_lease_writes_nothing(declare):
    def work(run):
        with run.step():
            Group.objects.create(name=f"attempt {run.job.attempts}")
        return run.job.attempts

    declare(work)
    job = enqueue("test")
    stale = claim(job.pk)
    lose_worker(job)
    fresh = claim(job.pk)
    perform(stale)
    perform(fresh)
    job.refresh_from_db()
    assert (job.status, job.result) == ("succeeded", 2)
    assert [group.name for group in Group.objects.filter(name__contains="attempt")] == ["attempt 2"]


def test_the_heartbeat_renews_the_lease_and_brings_a_cancellation(declare, settings):
    settings.JOB_LEASE_SECONDS = 0.2

    def work(run):
        eventually(lambda: run.leased.get().lease_until > run.job.lease_until)
        cancel(Job.objects.get(pk=run.job.pk))
        eventually(run.check)

    declare(work)
    assert performed(enqueue("test")).status == "cancelled"


def test_a_retry_resumes_from_saved_progress(declare):
    def work(run):
        if not run.state:
            run.save(done=3, total=5, next=3)
            raise JobFailed("The file has no row 4.")
        return run.state["next"]

    declare(work)
    job = performed(enqueue("test"))
    assert (job.status, job.error, job.done) == ("failed", "The file has no row 4.", 3)
    retry(job)
    performed(job)
    assert (job.status, job.error, job.result, job.attempts) == ("succeeded", "", 3, 2)


@pytest.mark.parametrize("work", [lambda run: {}["sk-secret"], lambda run: object()])
def test_a_bug_fails_the_job_without_showing_its_text(declare, work):
    declare(work)
    job = performed(enqueue("test"))
    assert job.status == "failed"
    assert "unexpectedly" in job.error and "sk-secret" not in job.error


def test_a_job_that_keeps_killing_its_worker_fails_unless_it_progresses(declare):
    declare(print)
    job = enqueue("test")
    for number in range(MOST_STALLS + 1):
        claim(job.pk).save(done=number)
        lose_worker(job)
        assert job.status == "queued"
    while claim(job.pk):
        lose_worker(job)
    assert (job.status, job.stalls) == ("failed", MOST_STALLS)


def test_a_waiting_job_frees_its_worker_and_cleans_up_when_cancelled(declare):
    def work(run):
        try:
            run.check()
        except Cancelled:
            run.log("Cancelled upstream.")
            raise
        raise Later(3600)

    declare(work)
    job = performed(enqueue("test"))
    assert job.status == "queued" and claim(job.pk) is None
    cancel(job)
    assert performed(job).status == "cancelled"
    assert "Cancelled upstream." in job.log


def test_the_log_keeps_its_newest_lines(declare):
    declare(lambda run: [run.log(line) for line in ("x" * LOG_CHARACTERS, "la\0st")])
    log = performed(enqueue("test")).log
    assert len(log) == LOG_CHARACTERS and log.endswith("last\n")


def test_a_schedule_starts_one_job_a_period(declare):
    declare(lambda run: None, every=timedelta(days=36500))
    sweep()
    sweep()
    performed(Job.objects.get(kind="test"))
    sweep()
    assert Job.objects.filter(kind="test").count() == 1


def test_housekeeping_clears_only_what_has_expired():
    now = timezone.now()
    for days in (-30, 1):
        Session.objects.create(session_key=f"key{days}", expire_date=now + timedelta(days))
    for kind, days in [("housekeeping", 30), ("housekeeping", 1), ("batch", 30)]:
        Job.objects.create(kind=kind, status="succeeded", finished_at=now - timedelta(days))
    assert performed(enqueue("housekeeping")).result == {"sessions": 1, "jobs": 1}
    assert Session.objects.get().session_key == "key1"
    assert Job.objects.filter(kind="batch").exists()
