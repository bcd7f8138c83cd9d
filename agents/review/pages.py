"""A reviewer's pages: the search, and one conversation."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from agents.admin.conversation import transcript
from agents.models import Agent, Feedback
from agents.models.reviewable import Reviewable
from agents.readings import record_reading
from agents.review import index
from agents.review.models import REVIEW, ReviewedConversation, add_titles, sources
from agents.review.search import Search
from capabilities.registry import OTHER_LABELS, registry
from turing.core.admin.workbench import user_of
from turing.core.visibility import visible

PER_PAGE = 50


def _day(label: str) -> forms.DateField:
    return forms.DateField(label=label, widget=forms.DateInput({"type": "date"}))


def _suggesting(label: str, name: str) -> forms.CharField:
    widget = forms.TextInput({"list": f"{name}-names", "autocomplete": "off"})
    return forms.CharField(label=label, max_length=200, widget=widget)


class SearchForm(forms.Form):
    """`Search`'s filters as a person gives them: whole days, and an agent or key by its title."""

    q = forms.CharField(label="Words", max_length=500, widget=forms.SearchInput)
    source = forms.ChoiceField(label="Agent or key")
    since = _day("Begun on or after")
    until = _day("Begun on or before")
    rating = forms.ChoiceField(choices=[("", "Any"), *Feedback.Rating.choices])
    revision = forms.IntegerField(min_value=1, max_value=2**31 - 1)
    tool = _suggesting("Tool used", "tool")
    error = _suggesting("Error", "error")
    dropped = _suggesting("Dropped capability", "dropped")

    def __init__(self, data: Any, reviewed: list[Reviewable]) -> None:
        super().__init__(data, label_suffix="")
        self.reviewed = {str(row.pk): row for row in reviewed}
        named = sorted(((pk, _name(row)) for pk, row in self.reviewed.items()), key=lambda c: c[1])
        self.fields["source"].choices = [("", "All"), *named]  # type: ignore[attr-defined]
        for field in self.fields.values():
            field.required, field.widget.attrs["class"] = False, "a-input"

    def clean_until(self) -> Any:
        day = self.cleaned_data["until"]
        return day + timedelta(days=1) if day and day < day.max else None

    def search(self, rows: Any) -> Search | None:
        """None if something is wrong, which the form's errors then say."""
        if not self.is_valid():
            return None
        asked = {name: str(value) for name, value in self.cleaned_data.items() if value}
        if pk := asked.pop("source", ""):
            asked["agentId" if isinstance(self.reviewed[pk], Agent) else "keyId"] = pk
        search = Search(asked, rows)
        for name, errors in search.errors.items():
            self.add_error(name, errors)
        return None if self.errors else search


def search(request: HttpRequest) -> HttpResponse:
    user = user_of(request, REVIEW)
    reviewed = sources(user)
    form = SearchForm(request.GET, list(reviewed.values()))
    labels = OTHER_LABELS | {key: each.label for key, each in registry().items()}
    context: dict[str, Any] = {
        "title": "Review",
        "form": form,
        "suggestions": {
            "tool": {},
            "error": {index.TOOL_FAILED: "A tool failed", "provider_error": "The provider failed"},
            "dropped": labels,
        },
    }
    rows = ReviewedConversation.objects.filter(review_id__in=reviewed).select_related("user")
    if found := form.search(rows):
        pages = Paginator(found.qs, PER_PAGE)
        with index.preferred():
            shown = list(page := pages.get_page(request.GET.get("page")))
        found.show(user, shown)
        context |= {"page": page, "rows": [(row, _name(reviewed[row.review_id])) for row in shown]}
    return render(request, "review/search.html", admin.site.each_context(request) | context)


def read(request: HttpRequest, pk: UUID) -> HttpResponse:
    user = user_of(request, REVIEW)
    conversation = get_object_or_404(visible(ReviewedConversation.objects.all(), user), pk=pk)
    record_reading(user, [conversation])
    add_titles([conversation])
    source = sources(user).get(conversation.review_id)  # type: ignore[arg-type]
    context = transcript(request, conversation, inspects=True) | {
        "title": str(conversation),
        "conversation": conversation,
        "source": source and _name(source),
        "files_url": f"/api/review/{pk}/file",
    }
    return render(request, "review/conversation.html", admin.site.each_context(request) | context)


def _name(source: Reviewable) -> str:
    return str(source) if isinstance(source, Agent) else f"{source} (gateway key)"
