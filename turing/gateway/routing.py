"""From a model's name to the instances that may serve it, in the order to try them."""

import random
import re
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial

from llm_instances.connection import WILDCARD, Connection
from llm_instances.dependants import unreserved
from llm_instances.failover import Failover
from llm_instances.models import CONNECTION
from turing.core import config_cache
from turing.core.problems import Problem
from turing.gateway.models import Key, Route
from turing.gateway.models.route import Names, filling, is_passable

# Clients choose the names that patterns match, so only the latest are kept ready.
MATCHES_KEPT = 256


@dataclass
class Channel:
    connection: Connection
    priority: int = 0
    weight: int = 1
    model: str = ""  # as its route's target gives it


@dataclass
class Served:
    """What answers to one name."""

    channels: list[Channel]
    overflow: str = ""  # a route's name


class Directory:
    """The names, and what answers to those that have been asked for."""

    def __init__(self) -> None:
        self.names = Names.read()
        self.served: dict[tuple[str, bool], Served] = {}
        self._matches: deque[str] = deque()

    async def find(self, model: str, direct: bool) -> Served:
        name = model if direct else self.names.route_for(model) or model
        if WILDCARD in model:
            raise _not_found(model)
        served = await config_cache.cached(("model", name, direct), partial(_load, name, direct))
        if name != model:
            served = Served([_passing(name, model, c) for c in served.channels], served.overflow)
            self._matches.append(model)
            if len(self._matches) > MATCHES_KEPT:
                self.served.pop((self._matches.popleft(), direct), None)
        self.served[model, direct] = served
        return served


async def failover_for(
    model: str, key: Key | None = None, only: str | None = None, overflowed: tuple[str, ...] = ()
) -> Failover:
    """Queue a model's instances by priority, then by a weighted draw.

    `only` is an instance id. A prompt that is too long goes on to the overflow route, if `key` may
    use that and it is not among the names that it has `overflowed`.
    """
    direct = key is not None and key.skips_route(model)
    directory = await config_cache.cached("directory", Directory)
    served = directory.served.get((model, direct)) or await directory.find(model, direct)
    found = served.channels
    if len(found) > 1:
        found = sorted(found, key=lambda each: (each.priority, random.expovariate(each.weight)))

    def remember(wiser: Connection) -> None:
        next(each for each in found if each.connection.id == wiser.id).connection = wiser

    chosen = [each.connection for each in found if only in (None, each.connection.id)]
    name = served.overflow
    if not (name and key and key.may_use(name)) or key.skips_route(name) or name in overflowed:
        return Failover(chosen, remember)
    larger = partial(failover_for, name, key, only, (*overflowed, model))
    # What a provider holds is on one instance, which may be one that an overflow led to.
    return Failover(chosen, remember, None if only else larger) if chosen else await larger()


def model_names(among: Collection[str] | None = None, *, patterns: bool = False) -> list[str]:
    """The names that an enabled instance answers to. `among` allows only instances of these ids."""
    which: dict[str, object] = {"enabled": True} | ({} if among is None else {"pk__in": among})
    behind = {f"targets__instance__{name}": value for name, value in which.items()}
    routed = Route.objects.filter(**behind).values_list("model", flat=True)
    direct = unreserved().filter(**which).values_list("slug", flat=True)
    return sorted({*(name for name in routed if patterns or WILDCARD not in name), *direct})


def _load(model: str, direct: bool) -> Served:
    found, overflow = [], ""
    if model.isprintable():
        related = [f"targets__instance__{name}" for name in CONNECTION]
        routes = Route.objects.select_related("overflow_route").prefetch_related(*related)
        if not direct and (route := routes.filter(model=model).first()):
            overflow = route.overflow_route.model if route.overflow_route else ""
            for target in route.targets.all():
                connection = target.instance.connection()
                if target.model and not route.is_pattern:
                    connection = connection.for_model(target.model)
                found.append(Channel(connection, target.priority, target.weight, target.model))
        else:
            found = [Channel(row.connection()) for row in unreserved().filter(slug=model)]
    if not found:
        raise _not_found(model)
    if enabled := [channel for channel in found if channel.connection.enabled]:
        return Served(enabled, overflow)
    raise Problem(503, "no_instance", f"Every instance behind {model!r} is disabled.")


def _passing(pattern: str, asked: str, channel: Channel) -> Channel:
    """One of a pattern's channels, set to the model that a client has asked for."""
    own, sent = channel.connection, channel.model or pattern
    if WILDCARD not in sent:
        return replace(channel, connection=own.for_model(sent))
    sent = sent.replace(WILDCARD, filling(pattern, asked) or "")
    if not is_passable(sent):
        raise _not_found(asked)
    tool = own.vendor.tool_in_name
    if tool and sent != own.endpoint.model and re.search(tool, sent, re.IGNORECASE):
        detail = (
            f"{sent} runs a tool that no gate can stop, so a pattern does not pass it on. "
            "An operator can add an instance of it."
        )
        raise Problem(403, "model_not_allowed", detail)
    return replace(channel, connection=replace(own.for_model(sent), passes_name=True))


def _not_found(model: str) -> Problem:
    detail = f"No route or instance is called {model[:200]!r}. GET /v1/models lists them."
    return Problem(404, "model_not_found", detail)
