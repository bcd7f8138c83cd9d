"""What teams add to every model's pages: whose rows are shown, and the fields that say whose."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.utils import flatten_fieldsets
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from unfold.widgets import UnfoldBooleanSwitchWidget

from turing.core import teams, ties
from turing.core.admin.widgets import SearchSelectMultiple, TitledChoiceField, titles
from turing.core.models import Team
from turing.core.models.team import TeamLimited, TeamOwned
from turing.core.visibility import may_write, usable, visible

TOGETHER = "move_together"


def narrow_choices(form: forms.BaseForm, user: Any) -> None:
    """Make each of a form's pickers offer, and accept, only what this user may see."""
    called = getattr(getattr(form, "instance", None), "calls", ())
    for name, field in form.fields.items():
        if hasattr(field, "narrow_to"):
            field.narrow_to(user)
        elif isinstance(field, forms.ModelChoiceField) and field.queryset is not None:
            # A list of teams opens a thing to others, so it offers every team.
            opens = field.queryset.model is Team and name != "team"
            narrow = usable if name in called else visible
            field.queryset = field.queryset if opens else narrow(field.queryset, user)


def team_field(user: Any) -> forms.Field:
    """Asks whose a new thing is."""
    own = visible(Team.objects.all(), user)
    initial = teams.home_team_id(user)
    return TitledChoiceField(own, initial=initial, empty_label="Choose one")


class TeamListFilter(admin.SimpleListFilter):
    title = parameter_name = "team"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return titles(visible(Team.objects.all(), request.user))

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        if self.value() and self.value() not in dict(self.lookup_choices):
            raise IncorrectLookupParameters
        return queryset.filter(team=self.value()) if self.value() else queryset


class WithinTeams(admin.ModelAdmin):  # type: ignore[type-arg]
    """The teams' half of Turing's `ModelAdmin`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Around the subclass's own methods, which need not call `super`.
        vars(self)["get_queryset"] = partial(_only_visible, self.get_queryset)
        vars(self)["get_fieldsets"] = partial(self._with_team_fields, self.get_fieldsets)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return super().has_add_permission(request) and may_write(self.model, request.user)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_change_permission(request, obj) and may_write(self.model, request.user)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_delete_permission(request, obj) and may_write(self.model, request.user)

    def _with_team_fields(
        self, get_fieldsets: Callable[..., Any], request: HttpRequest, obj: Any = None
    ) -> Any:
        fieldsets = get_fieldsets(request, obj)
        shown = flatten_fieldsets(fieldsets)
        names = [name for name in self._team_fields(request, obj) if name not in shown]
        return [*fieldsets, ("Teams", {"fields": names})] if names else fieldsets

    def _team_fields(self, request: HttpRequest, obj: Any) -> list[str]:
        if not (issubclass(self.model, TeamOwned | TeamLimited) and _team_titles(request)):
            return []
        if issubclass(self.model, TeamLimited):
            return ["all_teams", "teams"]
        if obj is None:
            names = [] if self.model.team_follows else ["team"]
        else:
            names = ["team", *[TOGETHER] * self.has_change_permission(request, obj)]
        return names + ["open_to_all", "audience"] * hasattr(self.model, "audience")

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        plain = getattr(self.model, "help_without_teams", {}).get(db_field.name)
        if plain and not _team_titles(request):
            kwargs["help_text"] = plain
        if db_field.related_model is not Team:
            return super().formfield_for_dbfield(db_field, request, **kwargs)
        if db_field.many_to_many:
            return db_field.formfield(widget=SearchSelectMultiple)
        return team_field(request.user)

    def get_form(self, request: HttpRequest, obj: Any = None, *args: Any, **kwargs: Any) -> Any:
        if "fields" not in kwargs:
            kwargs["fields"] = flatten_fieldsets(self.get_fieldsets(request, obj))
        if movable := TOGETHER in (kwargs["fields"] or ()):
            kwargs["fields"] = [name for name in kwargs["fields"] if name != TOGETHER]
        base: Any = super().get_form(request, obj, *args, **kwargs)

        class Form(base):  # type: ignore[misc]
            def __init__(self, *args: Any, **kwargs: Any) -> None:
                super().__init__(*args, **kwargs)
                if movable:
                    self.fields[TOGETHER] = forms.BooleanField(
                        required=False,
                        help_text=ties.TOGETHER_HELP,
                        widget=UnfoldBooleanSwitchWidget,
                    )
                narrow_choices(self, request.user)

            def full_clean(self) -> None:
                super().full_clean()
                chosen = getattr(self, "cleaned_data", {})
                if chosen.get("all_teams") and chosen.get("teams"):
                    self.add_error("teams", "Choose some, or allow them all, but not both.")
                if self.is_bound and (refusal := vars(request).get("crosses_teams")):
                    self.add_error(None, refusal)

        return Form

    def save_related(self, request: Any, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        moved = change and "team" in form.changed_data
        together = bool(form.cleaned_data.get(TOGETHER))
        ties.settle(form.instance, request.user, moved=moved, together=together)

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        posted = request.POST
        try:
            return super().changeform_view(request, *args, **kwargs)
        except ties.CrossesTeams as refusal:
            # The save is undone. Draw the form again, with the cause.
            vars(request)["crosses_teams"], request.POST = refusal, posted
            return super().changeform_view(request, *args, **kwargs)

    def get_list_display(self, request: HttpRequest) -> Any:
        columns = super().get_list_display(request)
        if not (issubclass(self.model, TeamOwned) and (named := _team_titles(request))):
            return columns

        @admin.display(description="Team", ordering="team__title")
        def team_title(row: TeamOwned) -> str:
            return named.get(str(row.team_id), "")

        return [*columns, team_title]

    def get_list_filter(self, request: HttpRequest) -> Any:
        filters = super().get_list_filter(request)
        owned = issubclass(self.model, TeamOwned) and _team_titles(request)
        return [TeamListFilter, *filters] if owned else filters


def _only_visible(get_queryset: Callable[..., QuerySet[Any]], request: HttpRequest) -> Any:
    return visible(get_queryset(request), request.user)


def _team_titles(request: HttpRequest) -> dict[str, str]:
    """By id, read once for a request. Empty while the default team is the only one."""
    if "team_titles" not in vars(request):
        named = dict(titles(Team.objects.all()))
        vars(request)["team_titles"] = named if len(named) > 1 else {}
    found: dict[str, str] = vars(request)["team_titles"]
    return found
