"""Prometheus metrics, from the ledger: every worker gives the same, and a call pays nothing."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from django.db.models import Count, Max, Q, Sum

from llm_instances.models import LlmInstance
from llm_instances.usage.models import UsageRecord
from turing.core.models import Job

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
BUCKETS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300)
# PostgreSQL's rows can commit out of the order of their ids, so the newest are read each time.
SETTLING_SECONDS = 60

LABELS = ("source", "llm_instance_id", "vendor", "status")
COUNTERS = {
    "model_calls": ("Model calls.", Count("id")),
    "unpriced_calls": ("Calls whose cost is unknown.", Count("id", filter=Q(cost_usd=None))),
    "cost_usd": ("Known cost, in US dollars.", Sum("cost_usd", default=0)),
    "input_tokens": ("Input tokens, cached ones included.", Sum("input_tokens")),
    "cached_input_tokens": ("Input tokens read from a cache.", Sum("cached_input_tokens")),
    "output_tokens": ("Output tokens, reasoning included.", Sum("output_tokens")),
    "web_searches": ("Searches by the provider.", Sum("web_searches")),
}

Totals = defaultdict[tuple[str, ...], Counter[str]]


class Ledger:
    """Totals that are kept between scrapes, so that each reads only the newest rows."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.settled: Totals = defaultdict(Counter)
        self.settled_id = 0
        self.seen_id, self.seen_at = 0, -float("inf")

    def totals(self) -> Totals:
        with self.lock:
            if time.monotonic() - self.seen_at >= SETTLING_SECONDS:
                older = Q(id__gt=self.settled_id, id__lte=self.seen_id)
                self.settled, self.settled_id = _plus(self.settled, older), self.seen_id
                self.seen_id = UsageRecord.objects.aggregate(last=Max("id", default=0))["last"]
                self.seen_at = time.monotonic()
            return _plus(self.settled, Q(id__gt=self.settled_id))


ledger = Ledger()


def render() -> str:
    return "".join(f"{line}\n" for line in _lines())


def _plus(totals: Totals, which: Q) -> Totals:
    sums: dict[str, Any] = {f"{name}_total": total for name, (_, total) in COUNTERS.items()}
    sums |= {
        f"le{n}": Count("id", filter=Q(latency_ms__lte=s * 1000)) for n, s in enumerate(BUCKETS)
    }
    rows = UsageRecord.objects.filter(which).order_by().values(*LABELS)
    result: Totals = defaultdict(Counter, {key: sofar.copy() for key, sofar in totals.items()})
    for row in rows.annotate(ms=Sum("latency_ms"), **sums):
        result[tuple(row.pop(label) for label in LABELS)].update(row)
    return result


def _lines() -> Iterator[str]:
    series = [
        (dict(zip(LABELS, key, strict=True)), sums) for key, sums in sorted(ledger.totals().items())
    ]
    for stem, (meaning, _) in COUNTERS.items():
        yield _head(name := f"{stem}_total", "counter", meaning)
        yield from (_sample(name, labels, sums[name]) for labels, sums in series)

    yield _head(name := "model_call_seconds", "histogram", "From sending to the reply's end.")
    for labels, sums in series:
        for number, bound in enumerate(BUCKETS):
            yield _sample(f"{name}_bucket", labels | {"le": str(bound)}, sums[f"le{number}"])
        yield _sample(f"{name}_bucket", labels | {"le": "+Inf"}, sums["model_calls_total"])
        yield _sample(f"{name}_sum", labels, sums["ms"] / 1000)
        yield _sample(f"{name}_count", labels, sums["model_calls_total"])

    yield _head("instance_info", "gauge", "Each instance's title and model.")
    for pk, title, model in LlmInstance.objects.values_list("pk", "title", "model_name"):
        labels = {"llm_instance_id": str(pk), "title": title, "model": model}
        yield _sample("instance_info", labels, 1)

    yield _head("jobs", "gauge", "Jobs that are kept, by status.")
    jobs = dict(Job.objects.order_by().values_list("status").annotate(Count("id")))
    yield from (_sample("jobs", {"status": s}, jobs.get(s, 0)) for s in Job.Status.values)


def _head(name: str, kind: str, meaning: str) -> str:
    return f"# HELP turing_{name} {meaning}\n# TYPE turing_{name} {kind}"


def _sample(name: str, labels: dict[str, str], value: float) -> str:
    escapes = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})
    pairs = ",".join(f'{label}="{text.translate(escapes)}"' for label, text in labels.items())
    return f"turing_{name}{{{pairs}}} {round(float(value), 10)}"
