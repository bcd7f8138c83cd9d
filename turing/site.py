"""The admin site, and its sidebar."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import cache
from typing import Any, NamedTuple

from django.conf import settings
from django.db import transaction
from django.http import HttpRequest
from django.urls import reverse
from unfold.sites import UnfoldAdminSite


class SidebarItem(NamedTuple):
    title: str
    icon: str
    view: str
    permission: str = ""
    # An agent's tab that is marked as this entry, although its address is among the agents'.
    tab: str = ""
    # Shows the entry too, to those who see only their own rows there.
    own_permission: str = ""
    only_if: Callable[[Any], bool] = lambda user: True


def _approves(user: Any) -> bool:
    from agents.models import Agent  # this module is imported before the models are

    return Agent.objects.filter(deciding_team__members=user).exists()


def _changelist(title: str, icon: str, app: str, model: str, own: str = "") -> SidebarItem:
    page = f"admin:{app}_{model}_changelist"
    return SidebarItem(title, icon, page, f"{app}.view_{model}", own_permission=own)


SIDEBAR = {
    "": [SidebarItem("Home", "home", "admin:index")],
    "Models": [
        _changelist("LLM instances", "dns", "llm_instances", "llminstance"),
        _changelist("Provider accounts", "key", "llm_instances", "provideraccount"),
        SidebarItem(
            "Matrix", "grid_on", "admin:llm_instances_matrix", "llm_instances.view_llminstance"
        ),
        _changelist("Usage", "monitoring", "usage", "usagerecord", own="gateway.own_keys"),
        SidebarItem("Chargeback", "request_quote", "chargeback"),
        SidebarItem("Prices", "sell", "prices", "usage.view_pricelist"),
        _changelist("Budgets", "savings", "budgets", "budget"),
        _changelist("Usage import", "receipt_long", "billing", "vendoraccount"),
        _changelist("Probes", "labs", "probes", "probedinstance"),
    ],
    "Gateway": [
        _changelist("Keys", "vpn_key", "gateway", "key", own="gateway.own_keys"),
        _changelist("Routes", "alt_route", "gateway", "route"),
    ],
    "Agents": [
        _changelist("Agents", "smart_toy", "agents", "agent"),
        SidebarItem(
            "Tools & Capabilities", "tune", "capabilities", "agents.view_agent", "/capabilities/"
        ),
        SidebarItem("Playground", "chat", "playground", "agents.chat_with_agent", "/playground/"),
        SidebarItem(
            "Approvals", "approval", "approvals", "agents.view_approvalrequest", only_if=_approves
        ),
        _changelist("Conversations", "forum", "agents", "conversation"),
        SidebarItem("Review", "rate_review", "review", "review.view_reviewedconversation"),
        _changelist("Knowledge bases", "menu_book", "knowledge", "knowledgebase"),
        _changelist("HTTP tools", "webhook", "agents", "customtool"),
        _changelist("MCP servers", "hub", "mcp_servers", "mcpserver"),
        _changelist("Services", "travel_explore", "services", "service"),
    ],
    "Data and quality": [
        _changelist("Datasets", "table", "datasets", "dataset"),
        _changelist("Batches", "stacks", "batches", "batch"),
        _changelist("Evals", "fact_check", "evals", "eval"),
        _changelist("Eval runs", "leaderboard", "evals", "evalrun"),
        _changelist("Replays", "replay", "replays", "replay"),
        _changelist("Distillation", "school", "distillation", "distillation"),
    ],
    "Platform": [
        _changelist("Jobs", "work_history", "core", "job"),
        _changelist("Alerts", "notifications", "alerts", "channel"),
        _changelist("Audit log", "policy", "core", "auditentry"),
        SidebarItem("API tokens", "key", "admin:core_token_changelist"),
        SidebarItem("API reference", "api", "api-docs"),
        _changelist("Users", "person", "auth", "user"),
        SidebarItem("Teams", "groups", "admin:core_team_changelist", "core.change_team"),
        _changelist("Roles", "group", "auth", "group"),
    ],
}


class TuringAdminSite(UnfoldAdminSite):
    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> Any:
        # Django lists every model for each page, and the sidebar stands in for that list.
        return super().get_app_list(request, app_label) if app_label else []

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        if not settings.PASSWORD_LOGIN:
            from turing.core.lockout import passwords_are_off  # it needs the models

            return passwords_are_off(request)
        with transaction.atomic() if request.method == "POST" else nullcontext():
            return super().password_change(request, extra_context)

    def get_sidebar_list(self, request: HttpRequest) -> list[dict[str, Any]]:
        """The sidebar in the theme's format. The theme's own method costs more than most pages."""
        here = _entry_at(request.path)
        return [
            {
                "title": title,
                "items": [
                    {
                        "title": entry.title,
                        "icon": entry.icon,
                        "link": links()[entry],
                        "active": entry is here,
                        "has_permission": True,
                    }
                    for entry in entries
                    if not entry.permission
                    or any(map(request.user.has_perm, (entry.permission, entry.own_permission)))
                    if entry.only_if(request.user)
                ],
            }
            for title, entries in SIDEBAR.items()
        ]


@cache
def links() -> dict[SidebarItem, str]:
    return {entry: reverse(entry.view) for entries in SIDEBAR.values() for entry in entries}


def _entry_at(path: str) -> SidebarItem | None:
    """The sidebar entry with the longest link that `path` lies under, the home page aside."""
    found = None
    for entry, link in sorted(links().items(), key=lambda pair: len(pair[1])):
        if entry.tab and path.endswith(entry.tab):
            return entry
        if path == link or (path.startswith(link) and entry.view != "admin:index"):
            found = entry
    return found
