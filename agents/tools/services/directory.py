"""Which service a tool calls, and what to say when there is none."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from uuid import UUID

from django.db.models import prefetch_related_objects

from agents.models import Agent
from agents.tools.base import TEAM, Context, ToolError
from agents.tools.services.kinds import ServiceKind
from agents.tools.services.models import Service
from capabilities.descriptor import Capability
from capabilities.messages import Json
from capabilities.verdicts import Obstacle, Reason
from llm_instances.usage.ledger import Payer
from turing.core import config_cache
from turing.core.fields import UnreadableSecret

ROUND_SECONDS = 0.5


@dataclass(frozen=True)
class ServiceRequirement:
    """A capability, and the kinds of service that can do its work."""

    capability: Capability
    kinds: tuple[ServiceKind, ...]
    # What the fitting services cannot do of a config. It may raise an `Obstacle` instead.
    caveat: Callable[[list[Service], Json], Obstacle | None] = lambda services, config: None

    def reviewer(self) -> Callable[[Json], Obstacle | None]:
        services = _round.services(self.capability.key)

        def review(config: Json) -> Obstacle | None:
            own = {name: value for name, value in config.items() if name != TEAM}
            return self.caveat(self._usable(services, own.get("service"), config.get(TEAM)), own)

        return review

    async def services(self, context: Context) -> list[Service]:
        """One or more of those that serve the agent's team, oldest first."""
        services = await config_cache.cached("services", _read)
        is_limited = not all(service.all_teams for service in services)
        team_id = await _team_served(context.payer) if is_limited else None
        try:
            return self._usable(services, context.config.get("service"), team_id)
        except Obstacle as obstacle:
            raise ToolError(f"{obstacle.message} {obstacle.fix}") from None

    async def service(self, context: Context) -> Service:
        return (await self.services(context))[0]

    def _usable(self, services: list[Service], slug: str | None, team_id: object) -> list[Service]:
        kinds = {kind.id: kind.label for kind in self.kinds}
        of_any_team = [s for s in services if s.kind in kinds and slug in (None, s.slug)]
        fitting = [s for s in of_any_team if s.serves(team_id)]
        if usable := [
            s for s in fitting if s.enabled and not isinstance(s.api_key, UnreadableSecret)
        ]:
            return usable
        label, wanted = self.capability.label, " or ".join(kinds.values())
        if of_any_team and not fitting:
            raise Obstacle(
                Reason.TEAM_LIMIT,
                f"{label} needs a service for {wanted}, and that is limited to other teams.",
                "An operator can add the agent's team to a service's teams, under Services.",
            )
        if locked := [service for service in fitting if service.enabled]:
            message = f"No encryption key opens the key of the service “{locked[0]}”."
            fix = "An operator can enter it again under Services."
        elif fitting:
            message = f"{label} needs the service “{fitting[0]}”, which is switched off."
            fix = "An operator can enable it under Services."
        elif slug:
            message = f"{label} is set to use “{slug}”, but no service for {wanted} has that slug."
            fix = "Correct or empty Service in the tool's settings."
        else:
            message = f"{label} needs a service, and none is set up for {wanted}."
            fix = "An operator can add one under Services."
        raise Obstacle(Reason.CONFIG_MISSING, message, fix)


class _Round(threading.local):
    """Compiling an agent asks each executor once, in a row, so they share one query.

    Whoever asks a second time has begun the next round.
    """

    def __init__(self) -> None:
        self.asked: set[str] = set()
        self.found: list[Service] = []
        self.ends = 0.0

    def services(self, caller: str) -> list[Service]:
        if caller in self.asked or time.monotonic() > self.ends:
            self.asked, self.found, self.ends = set(), _read(), time.monotonic() + ROUND_SECONDS
        self.asked.add(caller)
        return self.found


def _read() -> list[Service]:
    services = list(Service.objects.order_by("created_at", "id"))
    prefetch_related_objects([service for service in services if not service.all_teams], "teams")
    return services


async def _team_served(payer: Payer) -> UUID | str | None:
    """The agent's team, though another team's key may be calling it. With no agent, the key's."""
    if not payer.agent_id:
        return payer.team_id
    found = Agent.objects.filter(pk=payer.agent_id).values_list("team", flat=True)
    return await config_cache.cached(("agent's team", payer.agent_id), found.first)


_round = _Round()
