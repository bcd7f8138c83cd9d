"""Which part of the matrix to show, and which gates to switch."""

from typing import Any

from django import forms
from django.db.models import Q, QuerySet

from llm_instances.admin.matrix.grid import GROUPS, OUTCOMES, STATES, Column, columns, having
from llm_instances.models import CONNECTION, LlmInstance
from llm_instances.probes.models import ProbeResult
from llm_instances.vendors import vendors


def column_choices() -> list[tuple[str, list[tuple[str, str]]]]:
    return [
        (title, [(c.id, c.label) for c in columns().values() if c.group == group])
        for group, title in GROUPS.items()
    ]


class FilterForm(forms.Form):
    q = forms.CharField(label="Search", required=False, max_length=200)
    vendor = forms.ChoiceField(
        required=False,
        choices=lambda: [("", "All"), *sorted((v.id, v.label) for v in vendors().values())],
    )
    show = forms.ChoiceField(
        label="Columns", required=False, choices=lambda: [*GROUPS.items(), *column_choices()]
    )
    state = forms.ChoiceField(
        label="With a cell that is",
        required=False,
        choices=[("", "Anything"), *((state.id, state.label) for state in STATES)],
    )

    def columns(self) -> list[Column]:
        show = self.cleaned_data["show"] or "native"
        return [column for column in columns().values() if show in (column.group, column.id)]

    def instances(self, *, probes: bool) -> QuerySet[LlmInstance] | list[LlmInstance]:
        asked = self.cleaned_data
        found = LlmInstance.objects.prefetch_related(*CONNECTION)
        for word in asked["q"].split():
            named = Q(title__icontains=word) | Q(slug__icontains=word)
            found = found.filter(named | Q(model_name__icontains=word))
        if asked["vendor"]:
            found = found.filter(vendor=asked["vendor"])
        if not (state := asked["state"]):
            return found
        if probed := state in OUTCOMES:
            keys = [c.key for column in self.columns() for c in column.capabilities]
            results = ProbeResult.objects.filter(key__in=keys, outcome__in=OUTCOMES[state])
            found = found.filter(pk__in=results.values("instance")) if probes else found.none()
        return having(state, found, self.columns(), probes=probed)


class SwitchForm(FilterForm):
    """One column, on the `chosen` instances or on `every` one that the filters match."""

    column = forms.ChoiceField(choices=column_choices)
    to = forms.ChoiceField(choices=[("on", "on"), ("off", "off")])
    every = forms.BooleanField(required=False)
    confirmed = forms.BooleanField(required=False)

    def clean(self) -> dict[str, Any]:
        # Several to a value, since Django limits how many values a request may have.
        ids = " ".join(self.data.getlist("chosen")).split()  # type: ignore[attr-defined]
        self.cleaned_data["chosen"] = [forms.UUIDField().clean(pk) for pk in ids]
        return self.cleaned_data

    def chosen(self, *, probes: bool) -> QuerySet[LlmInstance] | list[LlmInstance]:
        if self.cleaned_data["every"]:
            return self.instances(probes=probes)
        return LlmInstance.objects.filter(pk__in=self.cleaned_data["chosen"]).prefetch_related(
            *CONNECTION
        )
