"""From model groups, aliases and fallbacks to routes."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import groupby

from capabilities.messages import Json
from llm_instances.connection import WILDCARD
from turing.gateway.models.route import filling, longest_first
from turing.manifest.litellm.deployments import Deployment, Deployments, route_name
from turing.manifest.litellm.source import Setting, Source, Unfit

MAX_WEIGHT, MAX_PRIORITY = 10_000, 1000
# Of one route's fallbacks, with those that they fall back on in turn.
MAX_GROUPS = 20
NOTHING = "No model that was carried has this name."


class Routes:
    def __init__(self, source: Source, deployments: Deployments) -> None:
        self.source, self.deployments = source, deployments
        self.groups = dict(deployments.groups)
        self.patterns = longest_first(name for name in self.groups if WILDCARD in name)
        self.aliases = dict(self._aliases())
        self.groups |= {alias: self.groups[name] for alias, name in self.aliases.items()}
        self.fallbacks = self._lists(source.shared("fallbacks"))
        if defaults := self._names(source.shared("default_fallbacks")):
            self.fallbacks.setdefault(WILDCARD, defaults)
        self.overflows = self._lists(source.shared("context_window_fallbacks"))

    def entries(self) -> Json:
        routes: Json = {name: {"targets": self._targets(name)} for name in self.groups}
        for name in routes:
            if larger := self._after(self.overflows, name):
                self._overflow(routes, name, larger[0])
        for name in routes:
            reached = [*_chain(routes, name)]
            for later in self._after(self.overflows, name)[1:]:
                if later.spelling not in reached:
                    later.leave("A route names one overflow route, which may name the next.")
        return routes

    def _overflow(self, routes: Json, name: str, larger: Setting) -> None:
        if name in _chain(routes, larger.spelling):
            larger.leave("It would make a circle.")
        else:
            routes[name]["overflowRoute"] = larger.spelling

    def _aliases(self) -> Iterator[tuple[str, str]]:
        for listed in ("model_alias_map", "model_group_alias"):
            for alias, given in self.source.shared(listed).fields.items():
                try:
                    name = self.source.text(given["model"] or given)
                    if WILDCARD in route_name(given, alias) or not self._has(name):
                        raise Unfit(given, NOTHING)
                    yield alias, name
                except Unfit as unfit:
                    given.leave(str(unfit))

    def _has(self, name: str) -> bool:
        """Whether one model has this name. If a pattern serves it, it gets a group of its own."""
        if name in self.groups or WILDCARD in name:
            return WILDCARD not in name
        for pattern in self.patterns:
            if part := filling(pattern, name):
                with suppress(Unfit):
                    route_name(self.source.roots[0], name)
                    self.groups[name] = [
                        replace(each, model=each.model.replace(WILDCARD, part))
                        for each in self.groups[pattern]
                    ]
                break
        return name in self.groups

    def _lists(self, setting: Setting) -> dict[str, list[Setting]]:
        """Read `[{name: [other, …]}, …]`, in which * and a bare name stand for every model."""
        found: dict[str, list[Setting]] = {}
        for entry in setting.items or [setting]:
            for name, others in entry.fields.items():
                if name in found:
                    others.leave("An earlier entry is for this name too.")
                elif name == WILDCARD or name in self.groups or self._has(name):
                    found[name] = self._names(others)
                else:
                    others.leave(NOTHING)
        if bare := [e for e in setting.items if isinstance(e.value, str) and self._is_model(e)]:
            found.setdefault(WILDCARD, bare)
        return found

    def _names(self, setting: Setting) -> list[Setting]:
        listed = setting.items or [setting]
        return [each for each in listed if each and not each.fields and self._is_model(each)]

    def _is_model(self, name: Setting) -> bool:
        if not name.items and self._has(name.spelling):
            return name.take().taken
        name.leave(NOTHING)
        return False

    def _after(self, lists: dict[str, list[Setting]], name: str) -> list[Setting]:
        own = next((n for n in (name, self.aliases.get(name), WILDCARD) if n in lists), None)
        return [each for each in (lists[own] if own else ()) if each.spelling != name]

    def _targets(self, name: str) -> list[Json]:
        """Its own instances, and then those of each fallback and of that one's fallbacks."""
        order, waiting = [name], self._after(self.fallbacks, name)
        while waiting:
            if (following := waiting.pop(0)).spelling in order:
                continue
            if len(order) > MAX_GROUPS:
                following.leave(f"A route is given at most {MAX_GROUPS} fallbacks.")
            else:
                order.append(following.spelling)
                # As in LiteLLM, a fallback's own come before the next of the list.
                waiting[:0] = self._after(self.fallbacks, following.spelling)
        targets: Json = {}
        models: dict[str, str] = {}
        tiers = (tier for group in order for tier in _tiers(self.groups[group]))
        for priority, tier in enumerate(tiers):
            for deployment, weight in tier:
                slug, model = deployment.slug, deployment.model
                if models.setdefault(slug, model) != model:  # a route has an instance once
                    slug = self.deployments.with_model(slug, model)
                target = {"llmInstance": slug, "priority": min(priority, MAX_PRIORITY)}
                own = self.deployments.instances[slug]["modelName"]
                if model != (name if WILDCARD in name else own):
                    target["model"] = model
                known = targets.setdefault(slug, target | {"weight": 0})
                if known["priority"] == priority or not known["weight"]:
                    known["weight"] = min(known["weight"] + weight, MAX_WEIGHT)
        usual = {("priority", 0), ("weight", 1)}
        return [dict(item for item in t.items() if item not in usual) for t in targets.values()]


def _chain(routes: Json, name: str | None) -> Iterator[str]:
    while name:
        yield name
        name = routes[name].get("overflowRoute")


def _tiers(group: list[Deployment]) -> Iterator[list[tuple[Deployment, int]]]:
    """A group by `order`, with whole weights. Those that weigh nothing are asked last."""
    for _, alike in groupby(sorted(group, key=lambda d: d.order), lambda d: d.order):
        tier = list(alike)
        by = next((at for at, share in enumerate(tier[0].shares) if share is not None), None)
        shares = [Decimal(1) if by is None else d.shares[by] or Decimal(0) for d in tier]
        is_whole = all(share == int(share) for share in shares) and max(shares) <= MAX_WEIGHT
        scale = 1 if is_whole else 1000 / max(shares)
        pairs = list(zip(tier, shares, strict=True))
        weighed = [(d, max(1, round(share * scale))) for d, share in pairs if share]
        idle = [(d, 1) for d, share in pairs if not share]
        yield from ([(p[0][0], 1)] if len(p) == 1 else p for p in (weighed, idle) if p)
