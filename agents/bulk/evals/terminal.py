"""A finished run as text for a terminal or a CI log."""

from collections.abc import Iterator

from agents.bulk.evals import display
from agents.bulk.evals.graders import short
from agents.bulk.evals.models import EvalRun, Result
from agents.bulk.evals.summary import Summary
from turing.core.charts import percent

MOST_SHOWN = 10


def report(run: EvalRun, summary: Summary) -> str:
    # A model's text must not steer the terminal, or pass for a CI system's own command.
    return "\n".join("".join(filter(str.isprintable, line)) for line in _lines(run, summary))


def _lines(run: EvalRun, summary: Summary) -> Iterator[str]:
    repeats = f", {run.repeats} times each" if run.repeats > 1 else ""
    yield f"{run.eval}: “{run.agent}” on {summary.cases:,} cases of “{run.dataset}”{repeats}"
    yield ""
    rows = display.table(summary)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()
    for section in (display.comparisons(summary), list(_regressions(summary)), list(_misses(run))):
        yield from ["", *section] if section else ()
    yield ""
    yield from (f"Warning: {short(warning, 500)}" for warning in summary.warnings)
    yield from (f"Failed: {failure}" for failure in summary.failures)
    yield f"{'PASSED' if run.passed else 'FAILED'}. The report is at {run.get_absolute_url()}"


def _regressions(summary: Summary) -> Iterator[str]:
    for figures in summary.variants:
        if figures.against_baseline:
            for change in figures.against_baseline.regressed[:MOST_SHOWN]:
                before, now = percent(change.before), percent(change.now)
                yield f"Regressed: case {change.case} ({figures.label}), from {before} to {now}"


def _misses(run: EvalRun) -> Iterator[str]:
    missed = run.results.exclude(outcome=Result.Outcome.PASSED).exclude(variant__in=run.controls)
    graders, variants = run.applied, run.compared
    for result in missed[:MOST_SHOWN]:
        outcome, repeat = result.get_outcome_display().lower(), f", repeat {result.repeat}"
        where = variants[result.variant].label + repeat * (run.repeats > 1)
        yield f"Case {result.case} ({where}): {outcome}"
        yield (
            f"  Error: {short(result.error)}"
            if result.error
            else f"  Answer: {short(result.answer)}"
        )
        for grader, grade in zip(graders, result.grades, strict=False):
            if not grade["passed"]:
                yield f"  {grader.label}: {grade['detail']}"
    if (rest := missed.count() - MOST_SHOWN) > 0:
        yield f"And {rest:,} more answers did not pass."
