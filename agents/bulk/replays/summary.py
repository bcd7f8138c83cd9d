"""What a replay comes to. It has no text from any turn, so all who see the agent may read it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from agents.bulk.evals.statistics import percentile
from agents.bulk.replays.models import Case, Replay
from turing.core.charts import Chart, Mark, bars, dollars, duration
from turing.core.money import total_cost

_COUNTED = (
    *("outcome", "preference", "old_cost_usd", "new_cost_usd", "judge_cost_usd"),
    *("old_latency_ms", "new_latency_ms"),
)


@dataclass(frozen=True)
class Summary:
    cases: int
    outcomes: dict[str, int]
    preferences: dict[str, int]
    spent_usd: Decimal | None
    # Of the cases that both answered to the end.
    old_mean_cost_usd: Decimal | None
    new_mean_cost_usd: Decimal | None
    old_median_latency_ms: int | None
    new_median_latency_ms: int | None

    @property
    def in_words(self) -> str:
        counts = [(Case.Outcome(name).label, n) for name, n in self.outcomes.items()]
        counts += [(Case.Preference(name).label, n) for name, n in self.preferences.items()]
        return " ".join(f"{label}: {count}." for label, count in counts if count)


def summarise(replay: Replay) -> Summary:
    cases = list(replay.cases.values_list(*_COUNTED, named=True))
    outcomes, preferences = Counter(c.outcome for c in cases), Counter(c.preference for c in cases)
    answered = (Case.Outcome.SAME, Case.Outcome.CHANGED)
    paired = [c for c in cases if c.outcome in answered]
    # A turn that failed cost nothing, and is no measure. But a model may be free.
    paired = [c for c in paired if c.old_cost_usd != 0] or paired
    timed = [c for c in cases if c.outcome in answered and c.old_latency_ms is not None]
    return Summary(
        cases=len(cases),
        outcomes={name: outcomes[name] for name in Case.Outcome.values},
        preferences={name: preferences[name] for name in Case.Preference.values},
        spent_usd=total_cost([cost for c in cases for cost in (c.new_cost_usd, c.judge_cost_usd)]),
        old_mean_cost_usd=_mean([c.old_cost_usd for c in paired]),
        new_mean_cost_usd=_mean([c.new_cost_usd for c in paired]),
        old_median_latency_ms=percentile(sorted(c.old_latency_ms or 0 for c in timed), 0.5),
        new_median_latency_ms=percentile(sorted(c.new_latency_ms or 0 for c in timed), 0.5),
    )


def charts(summary: Summary) -> list[Chart]:
    def pair(old: Decimal | int | None, new: Decimal | int | None) -> list[Mark]:
        figures = {"Old": old, "New": new}
        return [(name, None if n is None else float(n), None) for name, n in figures.items()]

    cost = pair(summary.old_mean_cost_usd, summary.new_mean_cost_usd)
    latency = pair(summary.old_median_latency_ms, summary.new_median_latency_ms)
    drawn = [
        Chart("Cost", "Mean for a turn that both answered", bars(cost, dollars)),
        Chart("Latency", "Median time in the model", bars(latency, duration)),
    ]
    if any(votes := summary.preferences.values()):
        marks: list[Mark] = [(p.label, summary.preferences[p], None) for p in Case.Preference]
        counted = bars([mark for mark in marks if mark[1]], "{:.0f}".format, sum(votes))
        drawn.insert(0, Chart("Judge", "A winner must win in both orders", counted))
    return drawn


def _mean(costs: Sequence[Decimal | None]) -> Decimal | None:
    total = total_cost(costs)
    return total / len(costs) if costs and total is not None else None
