"""The page itself, with the first steps. Its other panels load by themselves."""

from typing import Any

from django.db.models import Model
from django.http import HttpRequest
from django.urls import NoReverseMatch, reverse

from agents.models import Agent
from capabilities.descriptor import Kind
from capabilities.messages import Json
from capabilities.registry import of_kind
from llm_instances.models import InstanceCapability, LlmInstance
from llm_instances.usage.models import UsageRecord
from llm_instances.vendors import vendors
from llm_instances.vendors.scripted import SCRIPTED
from turing.core.encryption import unreadable_secrets
from turing.core.visibility import usable, visible

STARTERS = {
    "anthropic": "Claude, with web search, code execution and citations.",
    "openai": "GPT, with web search, a code interpreter and images.",
    "gemini": "Gemini, with Google Search and code execution.",
    "ollama": "A model on this machine. It needs no key.",
}
AGENTS_SHOWN = 20


def home(request: HttpRequest, context: dict[str, Any]) -> dict[str, Any]:
    """Add the home page's context. It is the theme's `DASHBOARD_CALLBACK`."""
    may = request.user.has_perm
    context["title"] = "Home"
    if may("llm_instances.view_llminstance"):
        context |= _progress(request.user)
        context["starters"] = [(vendors()[id], about) for id, about in STARTERS.items()]
    elif may("agents.chat_with_agent"):
        context["chat_agents"] = usable(Agent.objects.only("title", "description"), request.user)[
            :AGENTS_SHOWN
        ]
    if may("llm_instances.change_llminstance"):
        context["locked"] = [_name_and_url(row) for row in unreadable_secrets()]
    if may("usage.view_usagerecord"):
        context["has_usage"] = visible(UsageRecord.objects.all(), request.user).exists()
    return context


def _progress(user: object) -> Json:
    """Which of the first steps are done. The demo counts for none of them."""
    real = LlmInstance.objects.exclude(vendor=SCRIPTED.id)
    instance = real.order_by("created_at").first()
    agents = visible(Agent.objects.all(), user)
    agent = agents.filter(instances__in=real).order_by("created_at").first()
    native = [tool.key for tool in of_kind(Kind.TOOL) if tool.is_native_tool]
    gates = InstanceCapability.objects.filter(instance__in=real, enabled=True, key__in=native)
    answers = UsageRecord.objects.filter(source__in=("chat", "gateway"), status="ok")
    return {
        "instance": instance,
        "agent": agent,
        "demo": None if agent else agents.filter(instances__vendor=SCRIPTED.id).first(),
        "gate_open": gates.exists(),
        "chatted": bool(instance) and answers.exclude(vendor=SCRIPTED.id).exists(),
    }


def _name_and_url(row: Model) -> Json:
    if isinstance(row, InstanceCapability):
        url = f"{row.instance.get_absolute_url()}#{row.key}"
        return {"name": f"{row.key} on {row.instance}", "url": url}
    meta = row._meta
    page = f"admin:{meta.app_label}_{meta.model_name}_change"
    try:
        url = reverse(page, args=[row.pk])
    except NoReverseMatch:  # it has no page of its own
        url = ""
    return {"name": f"{row} ({meta.verbose_name})", "url": url}
