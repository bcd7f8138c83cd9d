"""From a model's name to the instances that may serve it, in the order to try them."""

import random
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from llm_instances.connection import Connection
from llm_instances.dependants import unreserved
from llm_instances.failover import Failover
from turing.core import config_cache
from turing.core.problems import Problem
from turing.gateway.models import Route


@dataclass
class Channel:
    connection: Connection
    priority: int = 0
    weight: int = 1


async def failover_for(model: str, only: str | None = None, *, direct: bool = False) -> Failover:
    """Queue a model's instances by priority, then by a weighted draw.

    `only` is an instance id. With `direct`, the name is an instance's even if a route has it too.
    """
    found = await config_cache.cached(("model", model, direct), partial(_load, model, direct))
    if len(found) > 1:
        found = sorted(found, key=lambda each: (each.priority, random.expovariate(each.weight)))

    def remember(wiser: Connection) -> None:
        next(each for each in found if each.connection.id == wiser.id).connection = wiser

    chosen = [each.connection for each in found if only in (None, each.connection.id)]
    return Failover(chosen, remember)


def model_names(among: Collection[str] | None = None) -> list[str]:
    """The names that an enabled instance answers to. `among` allows only instances of these ids."""
    which: dict[str, object] = {"enabled": True} | ({} if among is None else {"pk__in": among})
    behind = {f"targets__instance__{name}": value for name, value in which.items()}
    routed = Route.objects.filter(**behind).values_list("model", flat=True)
    direct = unreserved().filter(**which).values_list("slug", flat=True)
    return sorted({*routed, *direct})


def _load(model: str, direct: bool) -> list[Channel]:
    found = []
    if model.isprintable():
        routes = Route.objects.prefetch_related(
            "targets__instance__gates", "targets__instance__provider_account"
        )
        if not direct and (route := routes.filter(model=model).first()):
            targets = route.targets.all()
            found = [Channel(t.instance.connection(), t.priority, t.weight) for t in targets]
        else:
            found = [Channel(row.connection()) for row in unreserved().filter(slug=model)]
    if not found:
        detail = f"No route or instance is called {model[:200]!r}. GET /v1/models lists them."
        raise Problem(404, "model_not_found", detail)
    if enabled := [channel for channel in found if channel.connection.enabled]:
        return enabled
    raise Problem(503, "no_instance", f"Every instance behind {model!r} is disabled.")
