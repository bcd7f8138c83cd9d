"""Quality, cost and latency as bars, one for each variant."""

from agents.bulk.evals.summary import Summary
from turing.core.charts import Chart, Mark, bars, dollars, duration, percent


def charts(summary: Summary) -> list[Chart]:
    quality: list[Mark] = [(f.label, f.pass_rate, f.interval) for f in summary.variants]
    cost: list[Mark] = [(f.label, f.mean_cost_usd, None) for f in summary.variants]
    latency: list[Mark] = [
        (f.label, f.median_latency_ms, (f.median_latency_ms or 0, f.p95_latency_ms or 0))
        for f in summary.variants
    ]
    return [
        Chart("Quality", "Pass rate, with its 95% interval", bars(quality, percent, 1)),
        Chart("Cost", "Mean for an answer, without the judge", bars(cost, dollars)),
        Chart("Latency", "Median, with a line to the 95th percentile", bars(latency, duration)),
    ]
