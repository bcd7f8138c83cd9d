"""Each case's share of passes, and how two sets of such scores differ."""

import hashlib
from collections import defaultdict
from statistics import fmean

from django.db.models import Count, Q
from msgspec import Struct

from agents.bulk.datasets.models import Dataset
from agents.bulk.datasets.rows import messages_for
from agents.bulk.evals.models import EvalRun, Result
from agents.bulk.evals.statistics import Interval, difference_interval
from turing.core.rest.encoding import encode

MOST_LISTED = 1000

Scores = dict[int, float]  # by case


class ScoreChange(Struct):
    case: int
    before: float
    now: float


class ScoreComparison(Struct, rename="camel"):
    """How two sides differ on their shared cases. A case passes when most of its repeats do."""

    cases: int
    difference: float
    interval: Interval
    regressed_count: int
    improved_count: int
    regressed: list[ScoreChange]
    improved: list[ScoreChange]

    @property
    def verdict(self) -> str:
        low, high = self.interval
        return "better" if low > 0 else "worse" if high < 0 else "no clear difference"


def scores(run: EvalRun) -> defaultdict[int, Scores]:
    """Return each case's share of passes, by variant."""
    passes = Count("pk", filter=Q(outcome=Result.Outcome.PASSED))
    counted = run.results.order_by().values_list("case", "variant").annotate(passes=passes)
    found: defaultdict[int, Scores] = defaultdict(dict)
    for case, variant, passed in counted.iterator():
        found[variant][case] = passed / run.repeats
    return found


def compare(before: Scores, now: Scores) -> ScoreComparison | None:
    changes = [
        ScoreChange(case, before[case], now[case]) for case in sorted(before.keys() & now.keys())
    ]
    if not changes:
        return None
    differences = [change.now - change.before for change in changes]
    regressed = [change for change in changes if change.before > 0.5 >= change.now]
    improved = [change for change in changes if change.now > 0.5 >= change.before]
    return ScoreComparison(
        len(changes),
        fmean(differences),
        difference_interval(differences),
        len(regressed),
        len(improved),
        regressed[:MOST_LISTED],
        improved[:MOST_LISTED],
    )


def baseline_scores(run: EvalRun) -> dict[int, Scores]:
    """The baseline's scores, under this run's numbers for variants and cases."""
    if not (baseline := run.baseline):
        return {}
    theirs, labels = scores(baseline), [variant.label for variant in baseline.compared]
    if len(labels) == len(run.compared) == 1:
        matched = {0: theirs[0]}
    else:
        own = enumerate(variant.label for variant in run.compared)
        matched = {n: theirs[labels.index(label)] for n, label in own if label in labels}
    if (baseline.dataset_id, baseline.dataset_version) == (run.dataset_id, run.dataset_version):
        return matched
    # A dataset that was edited or uploaded again may have rows added, removed or moved.
    old, new = (_cases_by_input(r.dataset.at(r.dataset_version)) for r in (baseline, run))
    pairs = [pair for key in new for pair in zip(old.get(key, ()), new[key], strict=False)]
    return {
        variant: {now: found[before] for before, now in pairs if before in found}
        for variant, found in matched.items()
    }


def _cases_by_input(dataset: Dataset) -> dict[bytes, list[int]]:
    cases = defaultdict(list)
    for number, values in dataset.rows.values_list("number", "values").iterator():
        said = encode([message.text for message in messages_for(dataset, values)])
        cases[hashlib.sha256(said).digest()].append(number)
    return cases
