"""A summary's figures in words, for the report's page and the command line alike."""

import msgspec

from agents.bulk.evals.models import EvalRun
from agents.bulk.evals.scores import ScoreComparison
from agents.bulk.evals.summary import Summary
from turing.core.charts import dollars, duration, percent


def summary_of(run: EvalRun) -> Summary | None:
    return msgspec.convert(run.summary, Summary | None)


def span(interval: tuple[float, float]) -> str:
    return f"{percent(interval[0])} to {percent(interval[1])}"


def change(comparison: ScoreComparison) -> str:
    low, high = (f"{edge * 100:+.1f}" for edge in comparison.interval)
    points = f"{comparison.difference * 100:+.1f} points"
    return f"{comparison.verdict} ({points}; 95% interval {low} to {high})"


def table(summary: Summary) -> list[list[str]]:
    """Lay the summary out as a table, whose first row is the header."""
    header = ["Variant", "Passed", "Rate", "95% interval", "Errors", "Cost each", "Median", "p95"]
    return [header] + [
        [
            f.label,
            f"{f.passed:,} of {f.answers:,}",
            percent(f.pass_rate),
            span(f.interval),
            f"{f.call_errors + f.grader_errors:,}",
            dollars(f.mean_cost_usd),
            duration(f.median_latency_ms),
            duration(f.p95_latency_ms),
        ]
        for f in summary.variants
    ]


def comparisons(summary: Summary) -> list[str]:
    lines = []
    for f in summary.variants:
        if f.against_first:
            first = summary.variants[0].label
            lines.append(f"“{f.label}” against “{first}”: {change(f.against_first)}.")
        if old := f.against_baseline:
            lines.append(
                f"“{f.label}” against the baseline: {change(old)}. Of {old.cases:,} shared cases, "
                f"{old.regressed_count:,} regressed and {old.improved_count:,} improved."
            )
    return lines
