"""Roles are Django groups, so pages and REST check the same permissions."""

from fnmatch import fnmatchcase
from typing import Any

from django.apps import AppConfig
from django.contrib.auth.models import Group, Permission, User

OPERATOR = "operator"
AUTHOR = "author"
CHAT_USER = "chat user"
DEVELOPER = "developer"
VIEWER = "viewer"
REVIEWER = "reviewer"

# The usual permissions on keys and usage are for everyone's. This one is for one's own.
OWN_KEYS = "gateway.own_keys"

# Not `view_agent`: an agent's prompt and tools are its author's business.
_CHAT = (
    "agents.chat_with_agent",
    "agents.*_conversation",
    "agents.*_storedfile",
    "agents.*_approvalrequest",
)

_SEE_SETUP = (
    "agents.view_agent",
    "agents.view_customtool",
    "core.view_team",
    "llm_instances.view_*",
    "mcp_servers.view_*",
    "services.view_*",
    "usage.view_*",
)

# Nothing that holds prompts, answers or documents: no datasets, evals, batches or jobs.
_VIEWER = (
    *_SEE_SETUP,
    "alerts.view_*",
    "billing.view_*",
    "budgets.view_*",
    "core.view_auditentry",
    "gateway.view_*",
    "probes.view_*",
)

_AUTHOR = (
    *_CHAT,
    *_SEE_SETUP,
    "agents.*_agent",
    "batches.*",
    "datasets.*",
    "evals.*",
    "knowledge.*",
    "replays.*",
)

ROLES = {
    OPERATOR: (
        *_AUTHOR,
        *_VIEWER,
        "agents.*",
        "alerts.*",
        "billing.*",
        "budgets.*",
        "distillation.*",
        "probes.*",
        "core.*_job",
        "core.*_team",
        "core.reach_all_teams",
        "gateway.*",
        "llm_instances.*",
        "mcp_servers.*",
        "services.*",
        "usage.change_pricelist",
    ),
    AUTHOR: _AUTHOR,
    CHAT_USER: _CHAT,
    DEVELOPER: (*_CHAT, OWN_KEYS, "core.view_team"),
    VIEWER: _VIEWER,
    # No other role has it, so that reading what people wrote is given to someone on purpose.
    REVIEWER: ("review.*",),
}


def create_roles(app_config: AppConfig, using: str, **kwargs: Any) -> None:
    """Give each role its share of an app's permissions. What an admin added stays."""
    label = app_config.label
    permissions = list(Permission.objects.using(using).filter(content_type__app_label=label))
    # In bulk, which the audit log does not see: its table may not be there yet.
    groups, grants = Group.objects.using(using), Group.permissions.through
    missing = ROLES.keys() - set(groups.values_list("name", flat=True))
    groups.bulk_create(Group(name=name) for name in sorted(missing))
    grants.objects.using(using).bulk_create(
        (
            grants(group=group, permission=permission)
            for group in groups.filter(name__in=ROLES)
            for permission in permissions
            if any(fnmatchcase(f"{label}.{permission.codename}", p) for p in ROLES[group.name])
        ),
        ignore_conflicts=True,
    )


def grant_staff_status(
    instance: User | Group, action: str, pk_set: set[int], **kwargs: Any
) -> None:
    """Set `is_staff` on users who are given a role, so that they can log in to the admin."""
    if action == "post_add" and pk_set:
        users = [instance] if isinstance(instance, User) else User.objects.filter(pk__in=pk_set)
        for user in users:
            if not user.is_staff:
                user.is_staff = True
                user.save(update_fields=["is_staff"])
