"""Try a form as it stands, without saving it."""

from typing import Any

from django import forms
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest

from turing.core.admin.base import ModelAdmin


def row_to_edit(pages: ModelAdmin, request: HttpRequest, pk: str) -> Any:
    """The row that a form is for, or None for a new one. The user must be allowed to save it."""
    if not (pages.has_change_permission if pk else pages.has_add_permission)(request):
        raise PermissionDenied
    row = pages.get_object(request, pk) if pk else None
    if pk and row is None:
        raise Http404
    return row


def errors_of(form: forms.BaseForm, *parts: forms.BaseForm) -> list[str]:
    """Each field's errors after its label or, if there are none, those of the form as a whole."""
    fields = (field for each in (form, *parts) for field in each)
    named = [f"{field.label}: {error}" for field in fields for error in field.errors]
    return named or [str(error) for error in form.non_field_errors()]
