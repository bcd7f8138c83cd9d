"""Start an eval's runs."""

from collections.abc import Sequence
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from agents.evals.models import Eval, EvalRun, Setup
from turing.core.jobs import enqueue


@transaction.atomic
def start(
    evaluation: Eval,
    *,
    user: User | None = None,
    variants: Sequence[dict[str, Any]] | None = None,
    key: str = "",
) -> EvalRun:
    """Raises `Problem` if it cannot run. A repeated `key` returns the first run.

    `variants` stand in for the eval's own: `[{"label": "Student", "llmInstanceId": "…"}, …]`.
    The instance need not be bound to the agent. The others are compared with the first.
    Graders look like `{"type": "exact"}` or `{"type": "rubric", "value": "…"}`; both see the
    dataset's expected column, and a rubric needs `evaluation.judge`.

    A finished run has `passed`, and in `summary["variants"]`, for each: `label`, `passRate`,
    `interval` ([low, high]), `meanCostUsd` and `medianLatencyMs`.
    """
    job = enqueue("evals.run", {"eval": evaluation.slug}, user=user, key=key)
    setup = {field.name: getattr(evaluation, field.name) for field in Setup._meta.fields}
    setup["variants"] = list(variants or evaluation.variants) or [{"label": "As configured"}]
    return EvalRun.objects.get_or_create(job=job, defaults={"eval": evaluation, **setup})[0]
