"""Erase one end user. Two callers may use the same id for different people."""

from typing import Any

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.bulk.datasets.conversations import CONVERSATION
from agents.bulk.datasets.models import Dataset, RowSource
from agents.bulk.forgetting import empty, forget, forget_replayed
from agents.models import Conversation
from agents.models.conversation import Turn
from agents.models.memory import Memory
from agents.models.stored_file import StoredFile
from llm_instances.budgets.models import Account, Budget, EarlierUse, Scope
from llm_instances.usage import guests
from llm_instances.usage.models import Tally, UsageRecord
from llm_instances.usage.tallies.counting import Dimension
from turing.core import teams
from turing.core.problems import Problem, invalid
from turing.gateway.models import CarriedState, SavedResponse


@transaction.atomic
def erase(
    end_user_id: str, *, user_id: int | None = None, key_id: str = "", everywhere: bool = False
) -> dict[str, int]:
    """Delete an end user's data, with workspaces and file contents. Returns counts by kind."""
    if not end_user_id:
        raise invalid({"endUserId": ["It is empty, which would match everyone who has no id."]})
    if sum([user_id is not None, bool(key_id), everywhere]) > 1:
        raise invalid({"body": ["Name a user, or a key, or everywhere: only one of them."]})
    rows: dict[str, QuerySet[Any]] = {
        "files": StoredFile.objects.filter(end_user_id=end_user_id),
        "conversations": Conversation.objects.filter(end_user_id=end_user_id),
        "memories": Memory.objects.filter(end_user_id=end_user_id),
        "sources": RowSource.objects.filter(end_user_id=end_user_id),
        "responses": SavedResponse.objects.filter(end_user_id=end_user_id).only("pk"),
        "carried": CarriedState.objects.filter(end_user_id=end_user_id).only("pk"),
        "usageRows": UsageRecord.objects.filter(end_user_id=end_user_id),
    }
    if user_id is not None:
        rows = {
            name: _keyless(found).filter(user_id=user_id) if _has_user(found) else found.none()
            for name, found in rows.items()
        }
    elif key_id:
        rows = {n: r.filter(key_id=key_id) if _has_key(r) else r.none() for n, r in rows.items()}
    elif not everywhere:
        _require_one_caller(list(rows.values()))

    running = Turn.objects.filter(status=Turn.Status.RUNNING, lease_until__gt=timezone.now())
    if running.filter(conversation__in=rows["conversations"]).exists():
        raise Problem(409, "turn_running", "They have a turn running. Cancel it, or wait for it.")

    counts = {name: found.count() for name, found in rows.items()}
    theirs = Q(subject=end_user_id)
    if (user_id is not None or key_id) and teams.several():
        # Budgets count end users within a team, and another team's person may have this id.
        theirs &= Q(team_id__in=_paying_teams(rows["usageRows"], user_id, key_id))
    # A provider's error may quote the prompt.
    rows.pop("usageRows").update(end_user_id="", error="")
    forget_replayed(rows["conversations"])
    del counts["sources"], counts["carried"]
    counts["datasetRows"] = _empty_copies(rows["conversations"]) + forget(rows.pop("sources"))
    if connection.vendor == "sqlite":
        transaction.on_commit(_empty_write_ahead_log)
    for found in rows.values():
        found.delete()
    if any(counts.values()):
        # An account is counted anew from the ledger, if another caller's person has this id.
        Account.objects.filter(theirs, budget__scope=Scope.END_USER).delete()
    EarlierUse.objects.filter(theirs, scope=Scope.END_USER).delete()
    named = Budget.objects.filter(scope=Scope.END_USER, subject=end_user_id)
    return counts | {"budgetsLeft": named.count()}


def _empty_copies(conversations: QuerySet[Conversation]) -> int:
    """Empty the dataset rows that were made from whole conversations."""
    ids, emptied = [str(pk) for pk in conversations.values_list("pk", flat=True)], 0
    datasets = Dataset.objects.only("columns") if ids else ()
    for dataset in (each for each in datasets if CONVERSATION in each.columns):
        copies = dataset.all_rows.filter(**{f"values__{CONVERSATION}__in": ids})
        emptied += empty(dataset, set(copies.values_list("number", flat=True)))
    return emptied


def _empty_write_ahead_log() -> None:
    """Truncate SQLite's write-ahead log, which holds earlier versions of the erased rows."""
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _has_key(rows: QuerySet[Any]) -> bool:
    return hasattr(rows.model, "key_id")


def _has_user(rows: QuerySet[Any]) -> bool:
    return hasattr(rows.model, "user_id")


def _keyless(rows: QuerySet[Any]) -> QuerySet[Any]:
    """A personal key's calls name its owner too, but their caller is the key."""
    return rows.filter(key_id="") if _has_key(rows) else rows


def _paying_teams(calls: QuerySet[UsageRecord], user_id: int | None, key_id: str) -> set[str]:
    """Where this caller's end users are counted, also for calls whose rows are deleted."""
    months = Tally.objects.filter(dimension=Dimension.MONTH_CHARGES, key_id=key_id)
    months = months if key_id else months.filter(user_id=str(user_id))
    scopes = set(calls.order_by().values_list("team_id", "end_user_scope").distinct())
    charged = set(months.order_by().values_list("team_id", flat=True).distinct())
    if user_id is not None:
        # The tallies do not say where the user was a guest.
        charged = {guests.scope_of(user_id, team) or team for team in charged}
        charged.add(f"{guests.PREFIX}{user_id}")
    return charged | {scope or team for team, scope in scopes}


def _require_one_caller(tables: list[QuerySet[Any]]) -> None:
    users: set[str] = set()
    keys: set[str] = set()
    for rows in (table.order_by().distinct() for table in tables):
        if _has_user(rows):
            users |= {str(pk) for pk in _keyless(rows).values_list("user_id", flat=True) if pk}
        if _has_key(rows):
            keys |= set(rows.exclude(key_id="").values_list("key_id", flat=True))
    if len(users) + len(keys) > 1:
        names = {str(user.pk): user.username for user in User.objects.filter(pk__in=users)}
        callers = [f"the user {names.get(pk, '(deleted)')} ({pk})" for pk in sorted(users)]
        callers += [f"the key {pk}" for pk in sorted(keys)]
        raise Problem(
            409,
            "ambiguous_end_user",
            f"This id is used by {' and '.join(callers)}, perhaps for different people. Name "
            "one user or key, or erase it everywhere.",
        )
