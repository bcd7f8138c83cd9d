"""What a job works on: its name on pages, how it fell short, and what retrying it means."""

from collections import defaultdict
from collections.abc import Iterable

from django.contrib.auth.models import User

from turing.core.auth import permission_to
from turing.core.jobs import queue
from turing.core.jobs.kinds import Topic, kinds
from turing.core.models import Job
from turing.core.problems import Problem
from turing.core.visibility import visible


def topic_of(job: Job) -> Topic | None:
    kind = kinds().get(job.kind)
    return kind.topic if kind else None


def name_topics(jobs: Iterable[Job], user: User) -> None:
    """Give each job its `subject`, if this user may see that, with one query for each kind."""
    by_topic = defaultdict(list)
    for job in jobs:
        if topic := topic_of(job):
            by_topic[topic].append(job)
    for topic, group in by_topic.items():
        if user.has_perm(permission_to("view", topic.model)):
            ids = [job.params.get(topic.parameter) for job in group]
            rows = visible(topic.model._default_manager.select_related(), user).filter(pk__in=ids)
            found = {str(row.pk): row for row in rows}
            for job, pk in zip(group, ids, strict=True):
                job.subject = found.get(pk)


def shortfall(job: Job) -> str:
    topic, ended = topic_of(job), job.status == Job.Status.SUCCEEDED
    return topic.shortfall(job.result or {}) if ended and topic and topic.shortfall else ""


def retry(job: Job, user: User) -> Job:
    """Retry as the page of what it works on would. Returns the job that will run."""
    if not ((topic := topic_of(job)) and topic.retry):
        queue.retry(job, user)
        return job
    row = topic.model._default_manager.filter(pk=job.params.get(topic.parameter)).first()
    if row is None:
        raise Problem(409, "nothing_to_retry", f"Its {topic.model._meta.verbose_name} was deleted.")
    return topic.retry(row, user)


def failed(count: int) -> str:
    return f"{count:,} failed" if count else ""
