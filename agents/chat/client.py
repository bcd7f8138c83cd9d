"""An agent as a model for a client, which brings its own tools, tool choice and output schema."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

from msgspec import json, structs

from agents.chat.compiled import BoundAgent, CompiledAgent
from agents.tools.registry import tool_names
from capabilities.ask import AUTO, Ask, AttachedTools, ToolChoice
from capabilities.messages import Json, Message, Part, ToolCall, ToolSpec
from capabilities.plan import Request
from capabilities.resolver import resolve
from capabilities.resolver.parameters import SCHEMA
from capabilities.verdicts import conflict

TOOLS = "client-tools"
# For each agent: how many kinds of request have their Plans kept, and how large each may be.
KEPT_PLANS, KEPT_BYTES = 32, 32 * 2**10


class ClientTools:
    """The functions that a client runs itself. One whose name the loop has taken gets another."""

    def __init__(self, specs: Sequence[ToolSpec], taken: Collection[str]) -> None:
        used = {*taken, *(spec.name for spec in specs)}
        self.aliases: dict[str, str] = {}
        for name in (spec.name for spec in specs if spec.name in taken):
            alias = name
            while alias in used:
                alias = f"client_{alias}"
            used.add(alias)
            self.aliases[name] = alias
        self.specs = [structs.replace(spec, name=self.shown(spec.name)) for spec in specs]
        # The client's name for each, by the model's.
        self.names = {self.shown(spec.name): spec.name for spec in specs}

    def shown(self, name: str) -> str:
        return self.aliases.get(name, name)

    def choice(self, choice: ToolChoice) -> ToolChoice:
        return replace(choice, name=self.shown(choice.name))

    def message(self, message: Message) -> Message:
        """A message of the client's, with its calls under the names that the model knows."""
        if not (self.aliases and message.calls):
            return message
        return structs.replace(message, parts=[*map(self._part, message.parts)])

    def _part(self, part: Part) -> Part:
        if isinstance(part, ToolCall):
            return structs.replace(part, name=self.shown(part.name))
        return part


class ClientsAgent(CompiledAgent):
    """A compiled agent for one request. The client's tools are offered, and never run here.

    They stay out of `attachments`, so that no name of theirs can satisfy an approval rule.
    """

    def __init__(
        self, own: CompiledAgent, specs: Sequence[ToolSpec], choice: ToolChoice, cap: int | None
    ) -> None:
        vars(self).update(vars(own))
        ask = own.ask
        if cap is not None and cap < (ask.sampling.max_output_tokens or math.inf):
            ask = replace(ask, sampling=replace(ask.sampling, max_output_tokens=cap))
        self.has_own_tools = ask.picks != () or bool(ask.attached)
        if choice.mode == "none" and self.has_own_tools:
            specs = ()  # the choice is about the client's tools alone
        taken = tool_names(ask.picks or ())
        self.tools = ClientTools(specs, taken.union(*(a.tool_names for a in ask.attached)))
        self._choice = self.tools.choice(choice) if specs else AUTO
        if specs:
            ask = self._with_tools(ask)
        if ask is not own.ask:
            self._use(ask)

    def answer_in(self, schema: Json) -> None:
        """Use this value of Structured Outputs in place of the agent's own."""
        self._use(replace(self.ask, options={**self.ask.options, SCHEMA: schema}, may_restate=True))

    def put_tools_away(self) -> None:
        self._use(replace(self.ask, picks=(), attached=(), tool_choice=AUTO))

    def request(
        self, bound: BoundAgent, messages: Sequence[Message], user: str, system: str = ""
    ) -> Request:
        request = super().request(bound, messages, user, system)
        if TOOLS in bound.plan.active:
            theirs = self.tools.specs
            request.tools = [*bound.toolbox.specs_for(messages, len(theirs)), *theirs]
        return request

    def later_choice(self, bound: BoundAgent, messages: Sequence[Message]) -> ToolChoice:
        """The client's choice holds until one of its tools is called, which ends the request."""
        if not self._choice.forces:
            return AUTO
        if self.ask.tool_choice == self._choice:
            return bound.plan.tool_choice
        return resolve(replace(self.ask, tool_choice=self._choice), bound.plan.target).tool_choice

    def _with_tools(self, ask: Ask) -> Ask:
        attached = AttachedTools(TOOLS, "The request's tools", tuple(self.tools.names))
        if ask.tool_choice.mode == "none":
            refusal = conflict(
                "The agent's tool choice is “none”, so the request's tools are withheld.",
                "An author can set the agent's tool choice to “auto”.",
            )
            attached, self._choice = replace(attached, obstacle=refusal), AUTO
        first = self._choice if ask.tool_choice == AUTO else ask.tool_choice
        return replace(ask, attached=(*ask.attached, attached), tool_choice=first)

    def _use(self, ask: Ask) -> None:
        """Ask for this from now on. Clients repeat themselves, so its Plans are kept."""
        self.ask, self._bound_agents = ask, {}
        tools = ask.picks, [(each.key, each.tool_names) for each in ask.attached]
        schema = ask.may_restate and ask.options[SCHEMA]
        signature = json.encode([tools, ask.tool_choice, ask.sampling, schema])
        if len(signature) <= KEPT_BYTES:
            if len(self.for_clients) >= KEPT_PLANS:
                self.for_clients.clear()
            self._bound_agents = self.for_clients.setdefault(signature, {})
