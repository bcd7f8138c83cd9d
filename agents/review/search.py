"""A reviewer's search, for the page and for REST."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django_filters import filters

from agents.knowledge.words import terms_asked
from agents.models import Feedback
from agents.readings import record_reading
from agents.review import index
from agents.review.models import ReviewedConversation, add_titles
from turing.core.rest.filters import ChoiceFilter, FilterSet, IdFilter, TimeFilter

# What a turn may have several of. Each takes a name, or true for any, or false for none.
KINDS = ("tool", "error", "dropped")


def _has_words(text: str) -> None:
    if not terms_asked(text):
        raise forms.ValidationError("Only words and numbers can be searched for.")


def _of_a_turn(kind: Any, **options: Any) -> Any:
    """A filter that `Search` applies together with the others, so that one turn meets them all."""
    return kind(method=lambda rows, name, value: rows, **options)


def _named(help_text: str) -> Any:
    help_text += " Or true for any, or false for conversations with none."
    return _of_a_turn(filters.CharFilter, max_length=200, help_text=help_text)


class Search(FilterSet):
    q = _of_a_turn(
        filters.CharFilter,
        max_length=500,
        validators=[_has_words],
        help_text="Words in a turn's message, answer, tool calls, comment or error, in any order.",
    )
    agent_id = IdFilter()
    key_id = IdFilter()
    since = TimeFilter("created_at", "gte", help_text="Begun at or after this time.")
    until = TimeFilter("created_at", "lt", help_text="Begun before this time.")
    rating = _of_a_turn(
        ChoiceFilter, field_name="turns__feedback__rating", choices=Feedback.Rating.choices
    )
    revision = _of_a_turn(filters.NumberFilter, min_value=1, max_digits=10, decimal_places=0)
    tool = _named("A tool's name, or a provider tool's function, such as web_search.")
    error = _named("An error's code, or tool_failed.")
    dropped = _named("A capability's key.")

    class Meta:
        model = ReviewedConversation
        fields = ["end_user_id"]

    def __init__(self, data: Any = None, queryset: Any = None, **options: Any) -> None:
        super().__init__(data, queryset, **options)  # type: ignore[no-untyped-call]

    @cached_property
    def asked(self) -> dict[str, Any]:
        return {name: value for name, value in self.form.cleaned_data.items() if value}

    def filter_queryset(self, queryset: Any) -> QuerySet[ReviewedConversation]:
        found: QuerySet[ReviewedConversation] = super().filter_queryset(queryset)  # type: ignore[no-untyped-call]
        terms = list(self._terms())
        lacking = [kind for kind in KINDS if self.asked.get(kind, "").lower() == "false"]
        if terms or lacking:
            index.catch_up()
        if terms:
            found = found.filter(pk__in=index.conversations_with(terms))
        for kind in lacking:
            found = found.exclude(pk__in=index.conversations_with([index.fact(kind)]))
        return found

    def show(self, user: User, page: Sequence[ReviewedConversation]) -> None:
        """Audit a page of results, and give each its `ratings` and its `matching_turn_ids`."""
        record_reading(user, page, "search", filters=sorted(self.asked))
        add_titles(page)
        by_id = {row.pk: row for row in page}
        for row in page:
            row.ratings, row.matching_turn_ids = dict.fromkeys(Feedback.Rating.values, 0), []
        rated = Feedback.objects.filter(turn__conversation__in=by_id)
        for pk, rating in rated.values_list("turn__conversation", "rating"):
            by_id[pk].ratings[rating] += 1
        if terms := list(self._terms()):
            entries = index.matching(terms).filter(conversation__in=by_id).order_by("pk")
            for pk, turn_id in entries.values_list("conversation", "turn"):
                by_id[pk].matching_turn_ids.append(turn_id)

    def _terms(self) -> Iterator[str]:
        asked = self.asked
        yield from terms_asked(asked.get("q", ""))
        if "rating" in asked:
            yield index.fact("rating", asked["rating"])
        if "revision" in asked:
            yield index.fact("revision", int(asked["revision"]))
        for kind in KINDS:
            if (value := asked.get(kind, "false").lower()) != "false":
                yield index.fact(kind, "" if value == "true" else value)
