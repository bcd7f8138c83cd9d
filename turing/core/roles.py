"""Roles are Django groups, so pages and REST check the same permissions."""

from fnmatch import fnmatchcase
from typing import Any

from django.apps import AppConfig
from django.contrib.auth.models import Group, Permission

OPERATOR = "operator"
AUTHOR = "author"

_CHAT = ("agents.chat_with_agent", "agents.*_conversation", "agents.*_storedfile")

_AUTHOR = (
    *_CHAT,
    "agents.*_agent",
    "agents.view_*",
    "batches.*",
    "datasets.*",
    "evals.*",
    "knowledge.*",
    "llm_instances.view_*",
    "mcp_servers.view_*",
    "services.view_*",
    "usage.view_*",
)

ROLES = {
    OPERATOR: (
        *_AUTHOR,
        "agents.*",
        "billing.*",
        "budgets.*",
        "distillation.*",
        "probes.*",
        "core.*_job",
        "gateway.*",
        "llm_instances.*",
        "mcp_servers.*",
        "services.*",
    ),
    AUTHOR: _AUTHOR,
}


def create_roles(app_config: AppConfig, using: str, **kwargs: Any) -> None:
    """Give each role its share of an app's permissions. What an admin added stays."""
    label = app_config.label
    permissions = list(Permission.objects.using(using).filter(content_type__app_label=label))
    for name, patterns in ROLES.items():
        group, _ = Group.objects.using(using).get_or_create(name=name)
        group.permissions.add(
            *(
                permission
                for permission in permissions
                if any(fnmatchcase(f"{label}.{permission.codename}", p) for p in patterns)
            )
        )
