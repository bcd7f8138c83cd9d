import random
from statistics import fmean

import pytest

from agents.bulk.evals.statistics import difference_interval, percentile, rate_interval
from turing.core.charts import dollars, percent


def test_without_repeats_it_is_the_agresti_coull_interval():
    assert rate_interval([1] * 81 + [0] * 19) == pytest.approx((0.7213, 0.8757), abs=1e-3)


def test_a_few_unanimous_cases_are_not_certainty():
    assert rate_interval([1, 1, 1])[0] < 0.45
    low, high = difference_interval([1, 1])
    assert low < 0 < high


@pytest.mark.parametrize("cases", [5, 30])
@pytest.mark.parametrize("repeats", [1, 10])
@pytest.mark.parametrize("shape", [(0.1, 0.1), (0.9, 0.1), (8, 2)])
def test_intervals_cover_the_truth_however_alike_repeats_are(cases, repeats, shape):
    chance, truth, trials = random.Random(0), shape[0] / sum(shape), 400
    rates = differences = 0

    def score(ease):
        return fmean([chance.random() < ease for _ in range(repeats)])

    for _ in range(trials):
        eases = [chance.betavariate(*shape) for _ in range(cases)]
        low, high = rate_interval([score(ease) for ease in eases])
        rates += low <= truth <= high
        low, high = difference_interval([score(ease * 0.8) - score(ease) for ease in eases])
        differences += low <= -0.2 * truth <= high
    assert min(rates, differences) / trials >= 0.92


def test_percentiles_are_measured_values():
    assert [percentile([1, 2, 3, 900], share) for share in (0.5, 0.95)] == [2, 900]
    assert percentile([], 0.5) is None


def test_figures_never_round_to_all_or_nothing():
    assert [percent(n) for n in (0, 0.00001, 0.5, 0.99999, 1)] == [
        *("0%", "<0.1%", "50%", ">99.9%", "100%")
    ]
    assert [dollars(n) for n in (None, 0, 0.00002, 12.5)] == ["unknown", "$0", "$0.00002", "$12.50"]
