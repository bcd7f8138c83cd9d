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

    add_fieldsets: Any = ()
    view_on_site = False
    warn_unsaved_form = True

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        # Not in `formfield_overrides`, which a subclass would replace without noticing.
        if isinstance(db_field, SecretField):
            kwargs["form_class"] = SecretFormField
        elif isinstance(db_field, models.JSONField):
            kwargs.setdefault("form_class", JsonFormField)
        return super().formfield_for_dbfield(db_field, request, **kwargs)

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
