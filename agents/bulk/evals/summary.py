"""What a finished run comes to: each variant's figures, and whether the run passed."""

from collections import Counter
from decimal import Decimal
from typing import Any

from msgspec import Struct

from agents.bulk.evals.evidence import leaves_a_mark
from agents.bulk.evals.models import EvalRun, Result
from agents.bulk.evals.scores import ScoreComparison, Scores, baseline_scores, compare, scores
from agents.bulk.evals.statistics import Interval, percentile, rate_interval
from agents.bulk.evals.variants import Variant
from capabilities.registry import registry
from llm_instances.models import LlmInstance
from turing.core.money import total_cost

MOST_CAUSES = 5

_COUNTED = (
    *("outcome", "error", "finish_reason", "grades", "fired", "degraded", "llm_instance_id"),
    *("latency_ms", "cost_usd", "judge_cost_usd"),
)


class GraderTally(Struct):
    label: str
    passed: int = 0
    failed: int = 0
    errors: int = 0


class Figures(Struct, rename="camel"):
    """One variant's figures. Errors count against `passRate`, but not in cost or latency."""

    label: str
    answers: int
    passed: int
    failed: int
    call_errors: int
    grader_errors: int
    pass_rate: float
    interval: Interval
    mean_cost_usd: float | None
    median_latency_ms: int | None
    p95_latency_ms: int | None
    judge_cost_usd: float | None
    graders: list[GraderTally]
    fired: dict[str, int]
    against_first: ScoreComparison | None
    against_baseline: ScoreComparison | None


class Summary(Struct, rename="camel"):
    """A finished run's report. `failures` say why it failed, and are empty if it passed."""

    cases: int
    variants: list[Figures]
    failures: list[str]
    warnings: list[str]


class _Count:
    """One variant's results, added up in one pass."""

    def __init__(self, run: EvalRun, position: int) -> None:
        self.outcomes: Counter[str] = Counter()
        self.tallies = [GraderTally(grader.label) for grader in run.applied]
        self.latencies: list[int] = []
        self.costs: Counter[Decimal | None] = Counter()
        self.judge_costs: Counter[Decimal | None] = Counter()
        self.fired: Counter[str] = Counter()
        self.instances: Counter[str] = Counter()
        self.causes: Counter[str] = Counter()
        self.losses: Counter[str] = Counter()
        results = run.results.filter(variant=position).order_by()
        for result in results.values_list(*_COUNTED, named=True).iterator():
            self._add(result)

    def _add(self, result: Any) -> None:
        self.outcomes[result.outcome] += 1
        self.losses.update(f"{v['message']} {v['fix']}".strip() for v in result.degraded)
        if result.error:
            self.causes[result.error] += 1
            return
        if result.finish_reason != "stop":
            self.losses[f"The answer ended with “{result.finish_reason}”."] += 1
        self.latencies.append(result.latency_ms or 0)
        self.costs[result.cost_usd] += 1
        self.judge_costs[result.judge_cost_usd] += 1
        self.fired.update(result.fired)
        self.instances[result.llm_instance_id] += 1
        for tally, grade in zip(self.tallies, result.grades, strict=True):
            tally.passed += grade["passed"] is True
            tally.failed += grade["passed"] is False
            if grade["passed"] is None:
                tally.errors += 1
                self.causes[grade["detail"]] += 1


def summarise(run: EvalRun) -> Summary:
    own, before = scores(run), baseline_scores(run)
    summary = Summary(run.cases.row_count, [], [], [])
    for position, variant in enumerate(run.compared):
        count = _Count(run, position)
        figures = _figures(variant, count, own[position])
        figures.against_first = compare(own[0], own[position]) if position else None
        figures.against_baseline = compare(before.get(position, {}), own[position])
        summary.variants.append(figures)
        named = f"{variant.label}: " if len(run.compared) > 1 else ""
        summary.failures += [named + line for line in _failures(run, position, figures)]
        summary.warnings += [named + line for line in _warnings(run, variant, figures, count)]
    if run.baseline:
        if not any(figures.against_baseline for figures in summary.variants):
            summary.failures.append("The baseline shares no variant or case with this run.")
        if run.baseline.graders != run.graders:
            summary.warnings.append("The baseline had other graders, which may explain changes.")
    return summary


def _figures(variant: Variant, count: _Count, own: Scores) -> Figures:
    outcomes, latencies = count.outcomes, sorted(count.latencies)
    spent = _total(count.costs)
    return Figures(
        label=variant.label,
        answers=outcomes.total(),
        passed=outcomes[Result.Outcome.PASSED],
        failed=outcomes[Result.Outcome.FAILED],
        call_errors=outcomes[Result.Outcome.CALL_ERROR],
        grader_errors=outcomes[Result.Outcome.GRADER_ERROR],
        pass_rate=outcomes[Result.Outcome.PASSED] / outcomes.total(),
        interval=rate_interval(list(own.values())),
        mean_cost_usd=spent / len(latencies) if latencies and spent is not None else None,
        median_latency_ms=percentile(latencies, 0.5),
        p95_latency_ms=percentile(latencies, 0.95),
        judge_cost_usd=_total(count.judge_costs),
        graders=count.tallies,
        fired=dict(count.fired),
        against_first=None,
        against_baseline=None,
    )


def _total(costs: Counter[Decimal | None]) -> float | None:
    total = total_cost(None if cost is None else cost * times for cost, times in costs.items())
    return None if total is None else float(total)


def _failures(run: EvalRun, position: int, figures: Figures) -> list[str]:
    lines = []
    if not figures.passed + figures.failed:
        lines.append("No answer could be graded.")
    if position in run.controls:
        return lines
    if figures.pass_rate < run.min_pass_rate:
        lines.append(
            f"{figures.passed:,} of {figures.answers:,} answers passed, "
            f"which is below the pass mark of {run.min_pass_rate * 100:g}%."
        )
    return lines + regressions(figures)


def regressions(figures: Figures) -> list[str]:
    """How a variant did worse than in the baseline, if it did."""
    if change := figures.against_baseline:
        if count := change.regressed_count:
            return [f"{count:,} case{'s' * (count > 1)} regressed from the baseline."]
        if change.verdict == "worse":
            return ["The pass rate is lower than the baseline's by more than chance."]
    return []


def _warnings(run: EvalRun, variant: Variant, figures: Figures, count: _Count) -> list[str]:
    lines = [line] if (line := _switch_warning(variant, count)) else []
    for counted, lead in ((count.losses, "In"), (count.causes, "Not passed, for an error in")):
        lines += [
            f"{lead} {times:,} of {figures.answers:,} answers: {cause}"
            for cause, times in counted.most_common(MOST_CAUSES)
        ]
    if len(count.instances) > 1:
        used = LlmInstance.objects.filter(pk__in=count.instances)
        shares = ", ".join(f"{count.instances[str(i.pk)]:,} from “{i}”" for i in used)
        lines.append(f"It fell back, so its answers are a mix: {shares}.")
    if run.baseline and not figures.against_baseline:
        lines.append("It was not compared: the baseline lacks its label or its cases.")
    return lines


def _switch_warning(variant: Variant, count: _Count) -> str:
    key, answered = variant.capability, len(count.latencies)
    if not (key and answered):
        return ""
    name, times = registry()[key].label, count.fired[key]
    if variant.switches_off:
        function = registry()[key].function
        others = [k for k in count.fired if k in registry() and registry()[k].function == function]
        return f"{name} is off, but {others[0]} did its job." if function and others else ""
    if not leaves_a_mark(key):
        return f"A reply does not show whether {name} fired."
    if not times:
        return f"{name} never fired, so this comparison does not measure its use."
    return f"{name} fired in only {times:,} of {answered:,} answers." if times < answered else ""
