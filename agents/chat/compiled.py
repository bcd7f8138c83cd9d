"""A frozen, database-free copy of an agent, and the Plans compiled from it."""

import asyncio
import operator
from collections.abc import Callable, Collection, Sequence
from copy import copy
from dataclasses import dataclass, replace

from asgiref.sync import async_to_sync
from django.db.models import QuerySet, prefetch_related_objects
from django.urls import reverse

from agents.chat.guards import approval, untrusted
from agents.chat.guards.redactor import Redactor
from agents.chat.prompt import PromptVariables, introduce, today
from agents.chat.tool_names import with_unique_names
from agents.chat.toolbox import Toolbox
from agents.models import Agent
from agents.revisions.running import Which, agent_at
from agents.tools.base import Attachment
from agents.tools.registry import attachments_of, executor_statuses, for_team, prefetch_paths
from capabilities.ask import AUTO, Ask, ExecutorStatuses, Sampling, ToolChoice
from capabilities.descriptor import Kind
from capabilities.messages import Json, Message, Text
from capabilities.plan import Plan, Request
from capabilities.registry import of_kind
from capabilities.resolver import resolve
from capabilities.verdicts import Reason, Status, Verdict
from llm_instances.connection import Connection
from llm_instances.models import LlmInstance
from llm_instances.team_limits import FIX, Limits, TeamLimits
from llm_instances.usage.ledger import Payer
from llm_instances.wires.names import digest
from turing.core import config_cache
from turing.core.problems import Problem, invalid

NO_INPUTS: frozenset[str] = frozenset()
IN_SETTINGS = ("temperature", "top-p", "max-output-tokens", "tool-choice")


@dataclass(frozen=True)
class BoundAgent:
    """An agent on one instance."""

    connection: Connection
    plan: Plan
    toolbox: Toolbox
    guarded: Collection[str] = ()  # the names whose calls wait for approval


BoundAgents = dict[tuple[Connection, frozenset[str]], BoundAgent]


class CompiledAgent:
    def __init__(
        self,
        agent: Agent,
        known_statuses: ExecutorStatuses | None = None,
        instances: Sequence[LlmInstance] | None = None,
        connect: Callable[[LlmInstance], Connection] = LlmInstance.connection,
    ) -> None:
        """Compile the agent as it is in memory, on `instances` if given in place of its own."""
        self.agent = agent
        self.id = str(agent.pk)
        self.revision = agent.revision  # None for the draft's row, which is only to be looked at
        self.team_id = str(agent.team_id)
        self.variables = PromptVariables(agent.system_prompt)
        instances = agent.bound_instances() if instances is None else instances
        self.connections = [connect(instance) for instance in instances]
        self.executor_statuses = known_statuses or executor_statuses()
        self._set_attachments(attachments_of(agent))

    @staticmethod
    def agents() -> QuerySet[Agent]:
        """Agents with all that compiling reads."""
        return Agent.objects.select_related("approval_team").prefetch_related(*prefetch_paths())

    @classmethod
    def read(cls, revision: Which = None, **lookup: object) -> "CompiledAgent":
        """Compile a revision to run it: by default the one that clients get. Raises a `Problem`."""
        agent = agent_at(revision, use=True, **lookup)
        prefetch_related_objects([agent], "audience")
        return cls(agent)

    @classmethod
    async def load(cls, revision: Which = None, **lookup: str) -> "CompiledAgent":
        """`read`, from the cache."""
        key = ("agent", revision, *lookup.items())
        return await config_cache.cached(key, lambda: cls.read(revision, **lookup))

    async def refresh(self) -> None:
        """List again the tools that can change under us. Until then, they count as unknown."""
        if live := [found.refreshed() for found in self._supplied if found.latest]:
            latest = iter(await asyncio.gather(*live))
            supplied = [next(latest) if found.latest else found for found in self._supplied]
            if any(map(operator.is_not, supplied, self._supplied)):
                self._set_attachments(supplied)

    def refreshed(self) -> "CompiledAgent":
        """`refresh`, for a view that is not async."""
        if any(found.latest for found in self._supplied):
            async_to_sync(self.refresh)()
        return self

    async def for_payer(self, payer: Payer) -> "CompiledAgent":
        """Return the agent with the tools that this payer gets, if they can differ."""
        if not self.is_personal:
            return self
        own, supplied = copy(self), self._supplied
        listed = iter(await asyncio.gather(*(a.personal(payer) for a in supplied if a.personal)))
        own._set_attachments([next(listed) if found.personal else found for found in supplied])
        return own

    def for_user(self, user_id: int | None) -> "CompiledAgent":
        """The agent as a user's chat would find it now, for a view that is not async."""
        payer = Payer(source="chat", team_id=self.team_id, user_id=str(user_id))
        return async_to_sync(self.for_payer)(payer) if self.refreshed().is_personal else self

    def connection(self, instance_id: str) -> Connection:
        for connection in self.connections:
            if connection.id == instance_id:
                return connection
        raise invalid({"llmInstanceId": ["The agent is not bound to this instance."]})

    def candidates(self, instance_id: str | None) -> list[Connection]:
        """List the connections that may answer, in order. Naming one rules out the others."""
        chosen = [self.connection(instance_id)] if instance_id else self.connections
        if enabled := [connection for connection in chosen if connection.enabled]:
            return enabled
        names = ", ".join(f"“{connection.title}”" for connection in chosen)
        detail = f"Disabled: {names}. An operator can enable it." if names else "Bind one to it."
        raise Problem(409, "no_instance", f"The agent has no instance to answer with. {detail}")

    def bind(self, connection: Connection, inputs: frozenset[str] = NO_INPUTS) -> BoundAgent:
        if (connection, inputs) not in self._bound_agents:
            self._bound_agents[connection, inputs] = self._bind(connection, inputs)
        return self._bound_agents[connection, inputs]

    def remember(self, wiser: Connection) -> None:
        """Keep what a refusal taught us, so that later turns do not meet it again."""
        self.connections = [wiser if c.id == wiser.id else c for c in self.connections]

    def request(
        self, bound: BoundAgent, messages: Sequence[Message], user: str, system: str = ""
    ) -> Request:
        wary = untrusted.INSTRUCTION if bound.toolbox.has_untrusted else ""
        instructions = self.agent.system_prompt, system, wary, bound.toolbox.search_hint
        return Request(
            plan=bound.plan,
            messages=[untrusted.as_shown(message, bound.plan) for message in messages],
            system="\n\n".join(filter(None, instructions)),
            tools=bound.toolbox.specs_for(messages),
            tool_choice=bound.plan.tool_choice,
            user=user,
            cache_key=f"turing-{digest(self.id)}",
        )

    def later_choice(self, bound: BoundAgent, messages: Sequence[Message]) -> ToolChoice:
        """What a forced choice becomes after a turn's first call, or the model could never stop."""
        return AUTO

    def preview(
        self,
        instance_id: str | None = None,
        message: str = "Hello",
        *,
        stream: bool = False,
        user_id: int | None = None,
    ) -> Json:
        """The Plan, and the request that a first message would make. It calls no model."""
        limits = TeamLimits.read().on(self.team_id, user_id=user_id)
        asked = [self.connection(instance_id)] if instance_id else self.candidates(None)
        connection = next((each for each in asked if limits.allow(each.id)), asked[0])
        bound = self.bind(connection)
        request = self.request(bound, [Message("user", [Text(message)])], "hash-of-the-end-user")
        request.stream = stream
        if self.variables.names:
            introduce(request, self.variables.note(today()))
        if self.agent.redact:
            Redactor(self.agent, "preview").mask(request)
        return {
            "llmInstanceId": connection.id,
            "capabilities": (*self._off_limits(asked, limits), *bound.plan.verdicts),
            "tools": [*bound.plan.native_tool_names, *(spec.name for spec in request.tools)],
            "request": connection.preview(connection.endpoint.wire.encode(request)),
        }

    def _off_limits(self, connections: list[Connection], limits: Limits) -> list[Verdict]:
        page = self.agent.get_absolute_url()
        return [
            Verdict(f"instance:{each.slug}", Status.DROPPED, Reason.TEAM_LIMIT, why, FIX, page)
            for each in connections
            if (why := limits.why_not(each.id, each.title))
        ]

    def _bind(self, connection: Connection, inputs: frozenset[str]) -> BoundAgent:
        ask = replace(self.ask, inputs=inputs)
        plan, guarded = resolve(ask, connection.target), self.agent.approval_tools
        if guarded and (strays := approval.unmatched(guarded, plan, self.attachments)):
            guarded = approval.every_tool(self.attachments)
            # Until a server has been asked for its tools, a name may be one of them.
            if not any(a.latest and not (a.tools or a.attached.obstacle) for a in self.attachments):
                plan = resolve(approval.withhold(ask, guarded), connection.target)
                plan = approval.with_unmatched(plan, strays, self.agent.get_absolute_url())
        return BoundAgent(connection, plan, Toolbox(plan, self.attachments), guarded)

    def _set_attachments(self, supplied: list[Attachment]) -> None:
        self._supplied = supplied
        self.is_personal = any(found.personal for found in supplied)
        self.attachments = list(with_unique_names(supplied, self.agent.native_capabilities or ()))
        self.ask = approval.withhold(self._ask(), self.agent.approval_tools)
        self._bound_agents: BoundAgents = {}
        self.for_clients: dict[bytes, BoundAgents] = {}  # see `ClientsAgent`

    def _ask(self) -> Ask:
        agent = self.agent
        picks = agent.native_capabilities
        return Ask(
            picks=None if picks is None else tuple(picks),
            options=agent.request_options_json,
            configs=agent.capability_config_json,
            attached=tuple(attachment.attached for attachment in self.attachments),
            tool_choice=_tool_choice(agent.tool_choice),
            sampling=Sampling(agent.temperature, agent.top_p, agent.max_output_tokens),
            translate=len({(c.vendor.id, c.target.family) for c in self.connections}) > 1,
            redacts=agent.redact,
            executors=for_team(self.executor_statuses, self.team_id),
            page=f"/capabilities?agent={agent.pk}",
            pages=self._pages(),
        )

    def _pages(self) -> dict[str, str]:
        """Where each thing that is not in the picker is set."""
        agent = self.agent
        options = reverse("admin:agents_agent_options", args=[agent.pk])
        settings = [*IN_SETTINGS, *(found.attached.key for found in self.attachments)]
        return (
            dict.fromkeys(settings, agent.get_absolute_url())
            | {o.key: f"{options}#choice-{o.key}" for o in of_kind(Kind.REQUEST_OPTION)}
            | {"pdf-input": f"{options}#choice-native-pdf"}
        )


def _tool_choice(text: str) -> ToolChoice:
    match text:
        case "auto" | "none" | "required":
            return ToolChoice(text)
    return ToolChoice("named", text)
