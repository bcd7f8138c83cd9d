"""Switch a gate from a page, after asking."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from capabilities.descriptor import Capability
from llm_instances.dependants import Loss
from llm_instances.models import InstanceCapability, LlmInstance

if TYPE_CHECKING:
    from llm_instances.admin.instances import LlmInstanceAdmin

LOSSES_SHOWN = 200


def ask(request: HttpRequest, title: str, lost: Sequence[Loss], **context: Any) -> HttpResponse:
    """A dialog in place of the expected answer. It posts to the same URL again, `confirmed`."""
    context |= {"title": title, "losses": lost[:LOSSES_SHOWN], "count": len(lost)}
    response = render(request, "llm_instances/confirm.html", context)
    response["HX-Retarget"], response["HX-Reswap"] = "#confirm", "innerHTML"
    response["HX-Reselect"] = "dialog"
    return response


def switch(
    request: HttpRequest,
    pages: "LlmInstanceAdmin",
    instance: LlmInstance,
    capability: Capability,
    *,
    enabled: bool,
) -> None:
    InstanceCapability.put(instance, capability.key, enabled)
    state = "on" if enabled else "off"
    pages.log_change(request, instance, f"Switched {state} {capability.label} ({capability.key}).")
