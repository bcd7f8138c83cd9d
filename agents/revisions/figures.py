"""How each of an agent's revisions has done with people: ratings, cost, errors and drops."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from decimal import Decimal

from django.contrib.auth.models import User
from django.db.models import Count, Q, Sum

from agents.models import Agent, Feedback
from llm_instances.usage.models import PlanRecord, UsageRecord
from turing.core.visibility import visible

MOST_CALLS = 50_000
MOST_REVISIONS = 10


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


def by_revision(agent: Agent, user: User) -> list[Figures]:
    """The latest revisions that have answered, newest first. Jobs are left out."""
    calls = visible(UsageRecord.objects.filter(agent_id=str(agent.pk)), user)
    calls = calls.filter(job_id="", revision__isnull=False)
    if too_old := calls.values_list("pk", flat=True)[MOST_CALLS : MOST_CALLS + 1]:
        calls = calls.filter(pk__gt=too_old[0])
    sums = calls.values("revision").annotate(
        turns=Count("turn_id", distinct=True),
        calls=Count("pk"),
        failed_calls=Count("pk", filter=Q(status=UsageRecord.Status.ERROR)),
        cost=Sum("cost_usd"),
        unpriced=Count("pk", filter=Q(cost_usd=None)),
    )
    found: dict[int, Figures] = {}
    for row in sums.order_by("-revision")[:MOST_REVISIONS]:
        cost = None if row["unpriced"] else row["cost"]
        counts = {name: row[name] for name in ("turns", "calls", "failed_calls")}
        found[row["revision"]] = Figures(row["revision"], cost_usd=cost, **counts)

    by_plan = defaultdict(list)
    planned = calls.filter(revision__in=found).order_by().values_list("plan", "revision")
    for digest, revision, count in planned.annotate(Count("pk")):
        by_plan[digest].append((found[revision], count))
    for plan in PlanRecord.objects.filter(pk__in=by_plan):
        dropped = (verdict for verdict in plan.verdicts if verdict["status"] == "dropped")
        lost = {verdict["key"] for verdict in dropped if not verdict.get("byDesign")}
        for figures, count in by_plan[plan.pk] if lost else ():
            figures.calls_with_drops += count
            figures.dropped.update(dict.fromkeys(lost, count))

    rated = Feedback.objects.filter(turn__conversation__agent=agent, turn__revision__in=found)
    for row in rated.values("turn__revision").annotate(
        up=Count("pk", filter=Q(rating=Feedback.Rating.UP)), count=Count("pk")
    ):
        figures = found[row["turn__revision"]]
        figures.rated_up, figures.rated_down = row["up"], row["count"] - row["up"]
    return list(found.values())
