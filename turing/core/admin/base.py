"""The `ModelAdmin` that all of Turing's pages start from."""

from typing import Any

from django.db import models
from django.http import HttpRequest, HttpResponse
from unfold import admin as unfold

from turing.core.admin.fields import JsonFormField, SecretFormField
from turing.core.fields import SecretField
from turing.core.masking import MASK


class ModelAdmin(unfold.ModelAdmin):
    """Keeps secrets write-only, and JSON readable."""

    formfield_overrides = {
        SecretField: {"form_class": SecretFormField},
        models.JSONField: {"form_class": JsonFormField},
    }
    view_on_site = False
    warn_unsaved_form = True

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
