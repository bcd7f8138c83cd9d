"""Who spent what: the summary that REST, its CSV and the page all show."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

from django.apps import apps
from django.contrib.auth.models import User
from django.db.models import Q

from capabilities.messages import Json
from llm_instances.usage import tags
from llm_instances.usage.tallies.counting import Key
from llm_instances.usage.tallies.periods import DAY, Sums, sums
from turing.core import teams
from turing.core.admin.widgets import titles
from turing.core.auth import permission_to
from turing.core.visibility import usable, visible


class Grouping(NamedTuple):
    column: str
    field: str  # in a reply
    # What its ids name. By label, because some sit above this app.
    model: str = ""


GROUPINGS = {
    "team": Grouping("team_id", "teamId", "core.Team"),
    "key": Grouping("key_id", "keyId", "gateway.Key"),
    "user": Grouping("user_id", "userId", "auth.User"),
    "agent": Grouping("agent_id", "agentId", "agents.Agent"),
    "instance": Grouping("llm_instance_id", "llmInstanceId", "llm_instances.LlmInstance"),
    "route": Grouping("route", "route"),
    "model": Grouping("model", "model"),
    "tag": Grouping("tags", "tag"),
    "day": Grouping(DAY, "day"),
}
# The fields of `Sums`, in a reply.
FIGURES = ("calls", "unpricedCalls", "inputTokens", "outputTokens", "cachedInputTokens", "costUsd")
SEES_OTHERS = "usage.view_usagerecord"


@dataclass
class Summary:
    user: User
    by: Sequence[str]
    groups: list[tuple[Key, Sums]]  # by day, and then the dearest first
    total: Sums  # each call once, however many tags it has

    def as_json(self) -> Json:
        names = [*(GROUPINGS[name].field for name in self.by), *FIGURES]
        rows = ([*(each or None for each in key), *used] for key, used in self.groups)
        return {
            "results": [dict(zip(names, row, strict=True)) for row in rows],
            "total": dict(zip(FIGURES, self.total, strict=True)),
        }

    def as_table(self) -> tuple[list[str], Iterator[list[object]]]:
        """A header and rows for a spreadsheet, with a name after each id."""
        names = {name: self.names(name) for name in self.by if GROUPINGS[name].model}
        header = []
        for name in self.by:
            header += [GROUPINGS[name].field, *[name] * (name in names)]

        def cells(key: Key) -> Iterator[object]:
            for name, value in zip(self.by, key, strict=True):
                yield value
                if name in names:
                    yield names[name].get(value, "")

        return [*header, *FIGURES], ([*cells(key), *used] for key, used in self.groups)

    def names(self, name: str) -> dict[str, str]:
        """By id, the titles in one of its columns. What is deleted or hidden has none."""
        at = self.by.index(name)
        return titles_for(self.user, name, {key[at] for key, _ in self.groups})


def titles_for(user: User, name: str, ids: set[str] | None = None) -> dict[str, str]:
    """The things of a grouping that this user may see. People are named only by their `ids`."""
    rows = apps.get_model(GROUPINGS[name].model).objects.all()
    if name == "user":
        return {pk: title for pk, title in titles(rows) if pk in (ids or ())}
    if name == "agent" and user.has_perm("agents.chat_with_agent"):
        return dict(titles(usable(rows, user)))
    may_list = user.has_perm(permission_to("view", rows.model))
    if name in ("agent", "instance") and not may_list:
        return {}
    return dict(titles(visible(rows, user)))


def summarize(user: User, by: Sequence[str], filters: Mapping[str, Any]) -> Summary:
    """Group the calls that this user may see. `filters` are `UsageFilter.chosen`."""
    given = dict(filters)
    since, until, tag = (given.pop(name, None) for name in ("since", "until", "tags"))
    where = {column: Q(**{column: value}) for column, value in given.items()}
    if tag:
        where["tags"] = tags.having(tag)
    for column, condition in _bounds(user).items():
        where[column] = where.get(column, Q()) & condition

    found = sums([GROUPINGS[name].column for name in by], where, since, until)
    total = reduce(Sums.plus, found.values(), Sums())
    if "tag" in by:
        found = _by_each_tag(found, by.index("tag"))
    days = slice(by.index("day"), by.index("day") + 1) if "day" in by else slice(0)
    groups = [(key, _rounded(used)) for key, used in found.items()]
    groups.sort(key=lambda group: (group[0][days], -group[1].cost_usd, group[0]))
    return Summary(user, by, groups, _rounded(total))


def _bounds(user: User) -> dict[str, Q]:
    if not user.has_perm(SEES_OTHERS):
        return {"user_id": Q(user_id=str(user.pk))}
    if teams.sees_everything(user):
        return {}
    return {"team_id": Q(team_id__in=sorted(map(str, teams.team_ids(user))))}


def _by_each_tag(found: dict[Key, Sums], at: int) -> dict[Key, Sums]:
    """From groups by a call's whole set of tags, to groups by one tag or by none."""
    each: dict[Key, Sums] = {}
    for key, used in found.items():
        for tag in key[at].split(","):
            own = (*key[:at], tag, *key[at + 1 :])
            each[own] = each[own].plus(used) if own in each else used
    return each


def _rounded(used: Sums) -> Sums:
    # SQLite adds them up as floats.
    return Sums(*used[:-1], round(used.cost_usd, 10))
