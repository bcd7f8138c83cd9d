"""The `ModelAdmin` that all of Turing's pages start from."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db import DEFAULT_DB_ALIAS, models
from django.db.models import Model, ProtectedError, RestrictedError
from django.db.models.deletion import Collector
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.text import capfirst
from unfold import admin as unfold
from unfold.mixins import DatasetModelAdminMixin
from unfold.templatetags import unfold_list

from turing.core.admin.cells import link
from turing.core.admin.fields import JsonFormField, SecretFormField
from turing.core.admin.saving import CarefulSaving
from turing.core.admin.teams import WithinTeams
from turing.core.fields import SecretField
from turing.core.in_use import dependants, refuse_if_held
from turing.core.masking import MASK

DEPENDANTS_SHOWN = 50

_result_headers: Any = unfold_list.result_headers


def _headers_once(changelist: Any) -> Any:
    if "headers" not in vars(changelist):
        changelist.headers = list(_result_headers(changelist))
    return changelist.headers


# The theme works out a list's headers again for each row, which is half of the page's cost.
unfold_list.result_headers = _headers_once


class _WithoutThemeDatasets(DatasetModelAdminMixin):
    """Skips the theme's datasets feature, which drops any form with a `dataset` field."""

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        following: Any = super(DatasetModelAdminMixin, self)
        return following.changeform_view(request, *args, **kwargs)


class ModelAdmin(WithinTeams, CarefulSaving, unfold.ModelAdmin, _WithoutThemeDatasets):  # type: ignore[misc]
    """The theme's `ModelAdmin`, with write-only secrets, readable JSON and careful saves."""

    add_fieldsets: Any = ()
    change_form_before_template: Any = "admin/includes/submission.html"
    delete_text = ""
    list_per_page = 50
    view_on_site = False
    warn_unsaved_form = True

    def action_checkbox(self, obj: models.Model) -> SafeString:
        """The theme's row checkbox, drawn without rendering a template for each row."""
        return format_html(
            '<input type="checkbox" name="_selected_action" value="{}" class="{}" aria-label="{}">',
            obj.pk,
            unfold.checkbox.attrs["class"],
            "Select record",
        )

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        # Not in `formfield_overrides`, which a subclass would replace without noticing.
        if isinstance(db_field, SecretField):
            kwargs["form_class"] = SecretFormField
        elif isinstance(db_field, models.JSONField):
            kwargs.setdefault("form_class", JsonFormField)
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def history_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        # Django looks the row up first, and would tell someone with no right to it that it is gone.
        if not self.has_view_or_change_permission(request):
            raise PermissionDenied
        return super().history_view(request, *args, **kwargs)

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Also allow filtering by a many-to-many id, as in a link to an instance's agents."""
        linked = (f"{field.name}__id__exact" for field in self.opts.many_to_many)
        return lookup in linked or super().lookup_allowed(lookup, value, request)

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        page = super().get_changelist_instance(request)
        if not (page.get_filters_params() or page.query):
            # Or the theme would offer to "show all" of a list that does.
            page.full_result_count = page.result_count
        self.prepare_rows(list(page.result_list), request)
        return page

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        if row := super().get_object(request, object_id, from_field):
            self.prepare_rows([row], request)
        return row

    def prepare_rows(self, rows: list[Any], request: HttpRequest) -> None:
        """Hook: attach data that no queryset can fetch to all of a page's rows at once."""

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        return deleted_objects(list(objs), request)

    def render_delete_form(self, request: HttpRequest, context: dict[str, Any]) -> Any:
        return super().render_delete_form(request, context | {"delete_text": self.delete_text})

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        # A read-only field is drawn from the object, and not through its form field.
        shown = context["adminform"].form.instance
        for field in shown._meta.fields:
            if isinstance(field, SecretField) and getattr(shown, field.attname):
                vars(shown)[field.attname] = MASK
        response: HttpResponse = super().render_change_form(request, context, *args, **kwargs)
        return response


class ReadOnlyAdmin(ModelAdmin):
    """For records that nobody may add, change or delete, a superuser included."""

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        return super().render_change_form(
            request, context | {"show_history": False}, *args, **kwargs
        )

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


def deleted_objects(objs: list[Model], request: HttpRequest) -> Any:
    """Django's `get_deleted_objects`, but related rows are only counted: they may be private."""
    named = [str(row) for row in objs]
    collector = Collector(DEFAULT_DB_ALIAS)
    try:
        collector.collect(objs)
        for row in objs:
            refuse_if_held(row)
    except (ProtectedError, RestrictedError) as refusal:
        return named, {}, set(), _in_use_by(refusal.args[1], request)
    counts, lacking = Counter[Any](), set()
    loaded = [(model, rows, len(rows)) for model, rows in collector.data.items()]
    unread = [(rows.model, rows, rows.count()) for rows in collector.fast_deletes]
    for model, rows, count in (*loaded, *unread):
        if count and not model._meta.auto_created:
            counts[model._meta.verbose_name_plural] += count
        if admin.site.is_registered(model):
            pages = admin.site.get_model_admin(model)
            if not all(pages.has_delete_permission(request, row) for row in rows):
                lacking.add(model._meta.verbose_name_plural)
    return named, dict(counts), lacking, []


def _in_use_by(protecting: Iterable[Model], request: Any) -> list[str]:
    found = dependants(protecting, request.user)
    shown = [_named(capfirst(name), row, request) for name, row in found[:DEPENDANTS_SHOWN]]
    rest = len(found) - len(shown)
    return [*shown, f"and {rest:,} more"] if rest else shown


def _named(name: str, row: Model | None, request: HttpRequest) -> str:
    if row is None:
        return name
    pages = admin.site.is_registered(type(row)) and admin.site.get_model_admin(type(row))
    if not (pages and pages.has_view_permission(request, row)):
        return name
    page = f"admin:{row._meta.app_label}_{row._meta.model_name}_change"
    return link(reverse(page, args=[row.pk]), name)
