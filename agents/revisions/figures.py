"""How each of an agent's revisions has done with people: ratings, cost, errors and drops."""

from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal

import msgspec
from django.contrib.auth.models import User
from django.db.models import Count, Q, QuerySet, Sum

from agents.models import Agent, Feedback, Turn
from capabilities.verdicts import Status, Verdict
from llm_instances.usage.models import PlanRecord, UsageRecord
from turing.core.visibility import visible

MOST_CALLS = 50_000
MOST_REVISIONS = 10
_NONE: frozenset[tuple[str, str]] = frozenset()


@dataclass
class Figures:
    revision: int
    rated_up: int = 0
    rated_down: int = 0
    turns: int = 0
    calls: int = 0
    failed_calls: int = 0
    calls_with_drops: int = 0
    cost_usd: Decimal | None = None  # None if a price is unknown
    dropped: Counter[str] = field(default_factory=Counter)  # calls, by capability


class _Told(msgspec.Struct):
    degraded: list[Verdict] = []


def by_revision(agent: Agent, user: User) -> list[Figures]:
    """The latest revisions that have answered, newest first. Jobs are left out."""
    calls = visible(UsageRecord.objects.filter(agent_id=str(agent.pk)), user)
    calls = calls.filter(job_id="", revision__isnull=False)
    turns = Turn.objects.filter(conversation__agent=agent).order_by()
    if too_old := calls.values_list("pk", "created_at")[MOST_CALLS : MOST_CALLS + 1]:
        pk, then = too_old[0]
        calls, turns = calls.filter(pk__gt=pk), turns.filter(created_at__gt=then)

    found = _sums(calls)
    _count_drops(found, calls.filter(revision__in=found), turns.filter(revision__in=found))

    rated = Feedback.objects.filter(turn__conversation__agent=agent, turn__revision__in=found)
    for row in rated.values("turn__revision").annotate(
        up=Count("pk", filter=Q(rating=Feedback.Rating.UP)), count=Count("pk")
    ):
        figures = found[row["turn__revision"]]
        figures.rated_up, figures.rated_down = row["up"], row["count"] - row["up"]
    return list(found.values())


def _sums(calls: QuerySet[UsageRecord]) -> dict[int, Figures]:
    sums = calls.values("revision").annotate(
        turns=Count("turn_id", distinct=True),
        calls=Count("pk"),
        failed_calls=Count("pk", filter=Q(status=UsageRecord.Status.ERROR)),
        cost=Sum("cost_usd"),
        unpriced=Count("pk", filter=Q(cost_usd=None)),
    )
    found = {}
    for row in sums.order_by("-revision")[:MOST_REVISIONS]:
        cost = None if row["unpriced"] else row["cost"]
        counts = {name: row[name] for name in ("turns", "calls", "failed_calls")}
        found[row["revision"]] = Figures(row["revision"], cost_usd=cost, **counts)
    return found


def _count_drops(
    found: dict[int, Figures], calls: QuerySet[UsageRecord], turns: QuerySet[Turn]
) -> None:
    """A call has its Plan's drops, and those that only its turn could know, such as a lost file."""
    made = list(calls.order_by().values_list("revision", "plan", "turn_id"))
    planned = {
        plan.pk: _drops(msgspec.convert(plan.verdicts, list[Verdict]))
        for plan in PlanRecord.objects.filter(pk__in={digest for _, digest, _ in made})
    }
    foreseen = set().union(*planned.values())
    lossy = turns.filter(reply_json__contains=f'"status":"{Status.DROPPED}"')
    unforeseen = {
        str(pk): _drops(msgspec.json.decode(reply, type=_Told).degraded) - foreseen
        for pk, reply in lossy.values_list("pk", "reply_json").iterator()
    }
    alike = Counter(
        (revision, digest, unforeseen.get(turn_id, _NONE)) for revision, digest, turn_id in made
    )
    for (revision, digest, more), count in alike.items():
        if revision and (lost := {key for key, _ in planned.get(digest, _NONE) | more}):
            found[revision].calls_with_drops += count
            found[revision].dropped.update(dict.fromkeys(lost, count))


def _drops(verdicts: list[Verdict]) -> frozenset[tuple[str, str]]:
    dropped = (v for v in verdicts if v.status is Status.DROPPED and not v.by_design)
    return frozenset((verdict.key, verdict.message) for verdict in dropped)
