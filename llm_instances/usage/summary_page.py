"""The Chargeback page: the summary, with a form to shape it."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone

from capabilities.messages import Json
from llm_instances.budgets.periods import Period, bounds
from llm_instances.usage.filters import UsageFilter
from llm_instances.usage.summary import GROUPINGS, SEES_OTHERS, summarize, titles_for
from llm_instances.usage.tallies.periods import LAST_DAY
from turing.core import teams
from turing.core.admin.widgets import FastSelect
from turing.core.admin.workbench import user_of
from turing.core.problems import Problem

ROWS_A_PAGE = 100
_MENUS = ("team", "key", "agent", "instance")
_DATE = forms.DateInput({"type": "date"}, "%Y-%m-%d")


class SummaryForm(forms.Form):
    """Its filters have the names of `UsageFilter`'s, any other of which a link may add."""

    by = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    since = forms.DateField(label="From", required=False, widget=_DATE)
    through = forms.DateField(required=False, widget=_DATE)

    def __init__(self, data: Any, user: User) -> None:
        super().__init__(data)
        hidden = () if teams.several() else ("team",)
        offered = [(name, name.capitalize()) for name in GROUPINGS if name not in hidden]
        self.fields["by"].choices = offered  # type: ignore[attr-defined]
        for name in _MENUS:
            field = GROUPINGS[name].field
            things = {} if name in hidden else titles_for(user, name)
            if chosen := data.get(field):
                things.setdefault(chosen, chosen)
            if things:
                menu = FastSelect(choices=[("", "All"), *things.items()])
                self.fields[field] = forms.CharField(
                    label=name.capitalize(), required=False, widget=menu
                )
        for name in UsageFilter.get_filters().keys() - self.fields.keys() - {"model", "tag"}:
            if data.get(name):
                self.fields[name] = forms.CharField(required=False)
        self.fields |= {name: forms.CharField(required=False) for name in ("model", "tag")}

    def filters(self) -> dict[str, str]:
        """As REST takes them."""
        given = {name: value for name, value in self.cleaned_data.items() if value and name != "by"}
        if through := given.pop("through", None):
            given["until"] = min(through, LAST_DAY) + timedelta(1)
        return {name: str(value) for name, value in given.items()}


def show(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    form = SummaryForm(request.GET if request.GET.keys() - {"page"} else _this_month(), user)
    context = admin.site.each_context(request) | {"title": "Chargeback", "form": form}
    context["only_own"] = not user.has_perm(SEES_OTHERS)
    if form.is_valid():
        try:
            context |= _table(user, form, request.GET.get("page"))
        except Problem as problem:
            context["problem"] = problem.detail
    return render(request, "admin/usage/summary.html", context)


def _this_month() -> Json:
    start, end = bounds(Period.MONTH, timezone.now())
    by = ["team" if teams.several() else "model"]
    return {"by": by, "since": start.date(), "through": end.date() - timedelta(1)}


def _table(user: User, form: SummaryForm, number: str | None) -> Json:
    by, filters = list(dict.fromkeys(form.cleaned_data["by"])), form.filters()
    summary = summarize(user, by, UsageFilter.chosen(filters))
    page = Paginator(summary.groups, ROWS_A_PAGE).get_page(number)
    names = {name: summary.names(name) for name in by if GROUPINGS[name].model}

    def labels(key: tuple[Any, ...]) -> Iterator[str]:
        for name, value in zip(by, key, strict=True):
            if value and name in names:
                yield names[name].get(value, f"Deleted or hidden ({value:.8})")
            else:
                yield str(value)

    query = filters | ({"groupBy": ",".join(by)} if by else {}) | {"format": "csv"}
    return {
        "summary": summary,
        "page": page,
        "rows": [(list(labels(key)), used) for key, used in page] if by else [],
        "csv_url": f"{reverse('usagerecord-summary')}?{urlencode(query)}",
    }
