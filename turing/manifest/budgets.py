"""Budgets in a file. One has no slug, so its heading says whose it is, as in `team/red/month`."""

from collections.abc import Iterable
from typing import Any

from django.apps import apps
from rest_framework import serializers

from llm_instances.budgets.api import BudgetSerializer
from llm_instances.budgets.models import SUBJECT_MODELS, Budget, Scope
from llm_instances.budgets.periods import Period
from turing.manifest.errors import suggestion

# Keys, users and end users are not in a file, and so neither is the budget of one of them.
NAMED_SCOPES = (Scope.TEAM, Scope.INSTANCE, Scope.AGENT)


def by_heading(budgets: Iterable[Budget]) -> dict[str, Budget]:
    """Those that a file can name. Each is given its `heading`."""
    slugs = {
        (scope.value, str(pk)): slug
        for scope in NAMED_SCOPES
        for pk, slug in _slugs(scope).values_list("pk", "slug")
    }
    found = {}
    for budget in budgets:
        if (slug := slugs.get((budget.scope, budget.subject))) or not budget.subject:
            heading = "/".join(filter(None, (budget.scope, slug, budget.period)))
            found[heading], vars(budget)["heading"] = budget, heading
    return dict(sorted(found.items()))


def _slugs(scope: str) -> Any:
    return apps.get_model(SUBJECT_MODELS[Scope(scope)]).objects.values_list("slug", flat=True)


class HeadingField(serializers.CharField):
    def get_attribute(self, instance: Budget) -> str:
        return getattr(instance, "heading", "")

    def run_validation(self, data: Any = None) -> Any:
        scope, _, rest = super().run_validation(data).partition("/")
        slug, _, period = rest.rpartition("/")
        if scope not in Scope.values or period not in Period.values:
            raise serializers.ValidationError(
                "Head a budget SCOPE/PERIOD or SCOPE/SLUG/PERIOD, as in team/research/month. "
                f"Scopes: {', '.join(Scope.values)}. Periods: {', '.join(Period.values)}."
            )
        terms = {"scope": scope, "subject": _subject(scope, slug) if slug else "", "period": period}
        if Budget.objects.filter(**terms).exists():
            raise serializers.ValidationError("Another heading names this budget.")
        return terms


def _subject(scope: str, slug: str) -> str:
    if scope not in NAMED_SCOPES:
        raise serializers.ValidationError(
            "A file names only a team, an instance or an agent. Leave the name out, or add this "
            "budget in the admin."
        )
    if not (pk := _slugs(scope).filter(slug=slug).values_list("pk", flat=True).first()):
        fix = suggestion(slug, list(_slugs(scope)))
        raise serializers.ValidationError(f"There is no {scope} “{slug:.100}”. {fix}")
    return str(pk)


class DollarsField(serializers.DecimalField):
    def to_representation(self, value: Any) -> Any:
        """A plain number, as YAML reads it."""
        return int(value) if value == int(value) else float(value)


class FileBudgetSerializer(BudgetSerializer):
    key = HeadingField(source="*")
    max_usd = DollarsField(20, 10, min_value=0, allow_null=True, required=False)

    class Meta:
        model = Budget
        fields = [
            "key",
            "max_usd",
            "max_tokens",
            "max_requests",
            "warn_at_percent",
            "allow_unpriced",
        ]
