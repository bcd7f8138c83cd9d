"""The admin's theme and navigation."""

from typing import Any

from django.http import HttpRequest
from django.templatetags.static import static
from django.urls import reverse, reverse_lazy


def _link(title: str, icon: str, link: Any, permission: str = "") -> dict[str, Any]:
    def permitted(request: HttpRequest) -> bool:
        return not permission or request.user.has_perm(permission)

    return {"title": title, "icon": icon, "link": link, "permission": permitted}


def _list(title: str, icon: str, app: str, model: str) -> dict[str, Any]:
    return _link(
        title, icon, reverse_lazy(f"admin:{app}_{model}_changelist"), f"{app}.view_{model}"
    )


def _among_agents(request: HttpRequest) -> bool:
    """Two of an agent's tabs have an entry of their own."""
    inside = request.path.startswith(reverse("admin:agents_agent_changelist"))
    return inside and not request.path.endswith(("/capabilities/", "/playground/"))


def _among_instances(request: HttpRequest) -> bool:
    inside = request.path.startswith(reverse("admin:llm_instances_llminstance_changelist"))
    return inside and not request.path.endswith("/matrix/")


_NAVIGATION = {
    "": [_link("Home", "home", reverse_lazy("admin:index"))],
    "Models": [
        _list("LLM instances", "dns", "llm_instances", "llminstance")
        | {"active": _among_instances},
        _link(
            "Matrix",
            "grid_on",
            reverse_lazy("admin:llm_instances_matrix"),
            "llm_instances.view_llminstance",
        ),
        _list("Usage", "monitoring", "usage", "usagerecord"),
        _list("Budgets", "savings", "budgets", "budget"),
        _list("Usage import", "receipt_long", "billing", "vendoraccount"),
        _list("Probes", "labs", "probes", "probedinstance"),
    ],
    "Agents": [
        _list("Agents", "smart_toy", "agents", "agent") | {"active": _among_agents},
        _link("Tools & Capabilities", "tune", reverse_lazy("capabilities"), "agents.view_agent"),
        _link("Playground", "chat", reverse_lazy("playground"), "agents.chat_with_agent"),
        _list("Conversations", "forum", "agents", "conversation"),
        _list("Knowledge bases", "menu_book", "knowledge", "knowledgebase"),
        _list("HTTP tools", "webhook", "agents", "customtool"),
        _list("MCP servers", "hub", "mcp_servers", "mcpserver"),
        _list("Services", "travel_explore", "services", "service"),
    ],
    "Data and quality": [
        _list("Datasets", "table", "datasets", "dataset"),
        _list("Batches", "stacks", "batches", "batch"),
        _list("Evals", "fact_check", "evals", "eval"),
        _list("Eval runs", "leaderboard", "evals", "evalrun"),
        _list("Distillation", "school", "distillation", "distillation"),
    ],
    "Gateway": [
        _list("Keys", "vpn_key", "gateway", "key"),
        _list("Routes", "alt_route", "gateway", "route"),
    ],
    "Platform": [
        _list("Jobs", "work_history", "core", "job"),
        _list("Audit log", "policy", "core", "auditentry"),
        _link("API tokens", "key", reverse_lazy("admin:core_token_changelist")),
        _link("API reference", "api", "/api/docs"),
        _list("Users", "person", "auth", "user"),
        _list("Roles", "group", "auth", "group"),
    ],
}

UNFOLD = {
    "SITE_TITLE": "Turing",
    "SITE_HEADER": "Turing",
    "SITE_URL": None,
    "SITE_ICON": lambda request: static("turing/icon.svg"),
    "SITE_FAVICONS": [
        {"rel": "icon", "type": "image/svg+xml", "href": lambda request: static("turing/icon.svg")}
    ],
    "DASHBOARD_CALLBACK": "turing.dashboard.page.home",
    "LOGIN": {"form": "turing.core.lockout.LoginForm"},
    "SHOW_VIEW_ON_SITE": False,
    "STYLES": [lambda request: static("turing/base.css")],
    "SCRIPTS": [lambda request: static("turing/base.js")],
    "SIDEBAR": {
        "navigation": [{"title": title, "items": items} for title, items in _NAVIGATION.items()]
    },
}
