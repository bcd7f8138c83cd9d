"""Try the instance form as it stands, without saving it."""

from dataclasses import replace
from typing import cast
from urllib.parse import urlsplit

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from capabilities.messages import Json
from llm_instances import checks
from llm_instances.admin.form import InstanceForm
from llm_instances.connection import Connection
from llm_instances.wires.errors import ProviderError
from turing.core.admin.base import ModelAdmin
from turing.core.admin.drafts import errors_of, row_to_edit
from turing.core.fields import StoredSecret


@require_POST
def show_url(request: HttpRequest, model_admin: ModelAdmin) -> HttpResponse:
    try:
        # The URL does not depend on the key, and the form may not have one yet.
        key = "" if request.POST.get("provider_account") else "unused"
        context = {"url": checks.chat_url(_draft(request, model_admin, api_key=key))}
    except ValidationError as error:
        context = {"problem": " ".join(error.messages)}
    return render(request, "llm_instances/final_url.html", context)


@require_POST
def list_models(request: HttpRequest, model_admin: ModelAdmin) -> HttpResponse:
    context: Json
    try:
        model = request.POST.get("model_name") or "unchosen"
        context = {"models": checks.list_models(_draft(request, model_admin, model_name=model))}
    except ValidationError as error:
        context = {"problem": " ".join(error.messages)}
    except ProviderError as error:
        context = {"problem": error.message}
    return render(request, "llm_instances/models.html", context)


@require_POST
def try_connection(request: HttpRequest, model_admin: ModelAdmin) -> HttpResponse:
    try:
        result = checks.test_connection(_draft(request, model_admin), cast(User, request.user))
    except ValidationError as error:
        result = {"ok": False, "message": " ".join(error.messages)}
    return render(request, "llm_instances/test_result.html", result)


def _draft(request: HttpRequest, model_admin: ModelAdmin, **instead: str) -> Connection:
    """Build the connection that saving the form would make. Raises `ValidationError`."""
    instance = row_to_edit(model_admin, request, request.POST.get("instance", ""))
    saved = instance and instance.connection()
    data = request.POST.dict() | {"slug": ""} | instead
    form = cast(InstanceForm, model_admin.get_form(request, instance)(data, instance=instance))
    if not form.is_valid():
        raise ValidationError(errors_of(form, form.options))
    connection = form.instance.connection()
    if saved is None:
        return replace(connection, id="")
    # A region or a wire can change the host while the URL field stays the same.
    moved = urlsplit(saved.base_url)[:2] != urlsplit(connection.base_url)[:2]
    if moved and isinstance(form.instance.api_key, StoredSecret):
        raise ValidationError("API key: where it is sent has changed, so enter it again.")
    # How unsaved settings fare says nothing of the instance.
    return connection if connection.endpoint == saved.endpoint else replace(connection, id="")
