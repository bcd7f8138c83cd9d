"""Start a replay, and read its cases. Pages and REST both come through here."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db import transaction

from agents.bulk.replays import sides
from agents.bulk.replays.models import Case, Replay
from agents.bulk.replays.sampling import prepare
from agents.readings import record_reading
from turing.core import jobs

JOB = "replays.run"


@transaction.atomic
def start(replay: Replay, user: User, key: str = "") -> Replay:
    """Save the replay and start it, or raise a `Problem`. A repeated `key` returns the first."""
    _, turns = prepare(replay, user, use=True)
    key = key and f"{JOB}:{user.pk}:{replay.agent_id}:{key}"
    replay.job = jobs.enqueue(JOB, {"id": str(replay.pk)}, user=user, key=key)
    if first := Replay.objects.filter(job=replay.job).first():
        return first
    if replay.job.params["id"] != str(replay.pk):  # the first was deleted
        replay.job = jobs.enqueue(JOB, {"id": str(replay.pk)}, user=user)
    replay.save()
    Case.objects.bulk_create(
        Case(replay=replay, number=number, turn=turn) for number, turn in enumerate(turns, 1)
    )
    record_reading(user, (turn.conversation for turn in turns), "start a replay")
    return replay


@dataclass(frozen=True)
class Comparison:
    case: Case
    question: str
    old: sides.Side
    new: sides.Side | None


def compare(cases: Iterable[Case], user: User) -> list[Comparison]:
    """Put old and new side by side, for a user who may see these cases, and audit that."""
    compared = [
        Comparison(
            case,
            case.turn.messages[0].text,
            sides.old(case.turn),
            sides.decode(case.answer_json) if case.answer_json else None,
        )
        for case in cases
    ]
    record_reading(user, (each.case.turn.conversation for each in compared), "read a replay")
    return compared
