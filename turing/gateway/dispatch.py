"""Choose among a model's instances, and fail over until one starts to answer."""

import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from agents.files import files_in
from llm_instances.calls import ModelCall
from llm_instances.connection import Connection
from llm_instances.failover import LACKING, Failover, Unsuitable
from llm_instances.shortfalls import ignored_format
from llm_instances.usage.spans import of_prompt
from turing.core import tracing
from turing.core.problems import Problem
from turing.gateway import (
    filling,
    held_files,
    losses,
    passthrough,
    provider_ids,
    routing,
    state,
    translation,
)
from turing.gateway.losses import Losses
from turing.gateway.other_hosts import needs_translation
from turing.gateway.planning import InstancePlan, plan_for
from turing.gateway.request import GatewayRequest, reading

FORMATS = ("structured-outputs", "json-object")


async def ranked(incoming: GatewayRequest) -> tuple[Failover, dict[Connection, InstancePlan]]:
    """Queue the model's instances, and plan the request on each."""
    features, home = incoming.features, None
    if held := features.resumes:
        stored = await state.find(incoming.payer.key_id, held)
        home = stored.llm_instance_id if stored else ""
        if stored and held.field == "previous_response_id":
            incoming.stored_tokens = stored.tokens
    failover = await routing.failover_for(features.model, incoming.key, home)
    if held and not failover.connections:
        detail = (
            f"{held.field} names nothing that an instance of {features.model} holds for this "
            "key. Send the whole conversation instead."
        )
        raise Problem(400, f"{held.field.removesuffix('_id')}_not_found", detail)
    if preferred := incoming.preferred_instance_id:
        failover.connections.sort(key=lambda connection: connection.id != preferred)
    failover.keep_to(await incoming.payer.limits())
    if failover.larger:
        failover.rank = partial(_rank, incoming)
    return failover, await _rank(incoming, failover)


async def _rank(incoming: GatewayRequest, failover: Failover) -> dict[Connection, InstancePlan]:
    if incoming.may_name_files:
        named = dict(provider_ids.named_in(incoming.body))
        incoming.held_files = await held_files.keep_to_holders(incoming.key, named, failover)
    with reading:
        plans = {c: await _plan(incoming, c) for c in failover.connections}
    _require_search(incoming, [*plans.values()])
    if len(plans) > 1:
        _prefer_capable(incoming, failover, plans)
    return plans


def _plan(
    incoming: GatewayRequest, connection: Connection, translate: bool = False
) -> Awaitable[InstancePlan]:
    if not translate and (alike := connection.on_other_wires.get(incoming.dialect.wire)):
        return _plan_on_either(incoming, connection, alike)
    admit, team_id = incoming.payer.require_some_left, incoming.payer.team_id
    return plan_for(incoming.dialect, incoming.features, connection, admit, translate, team_id)


async def _plan_on_either(
    incoming: GatewayRequest, usual: Connection, alike: Connection
) -> InstancePlan:
    """Keep to the client's protocol, unless the instance's usual one carries what that cannot."""
    direct = await _plan(incoming, alike)
    if direct.passthrough and not direct.losses:
        return direct
    translated = await _plan(incoming, usual, translate=True)
    # Turing stops a reply on either wire.
    gains_nothing = direct.losses.keys() - {losses.dropped("stop")} <= translated.losses.keys()
    if direct.passthrough and (
        gains_nothing
        or translated.essential_losses + _lost_in_translation(incoming)[0] > direct.essential_losses
    ):
        return direct
    return translated


def _prefer_capable(
    incoming: GatewayRequest, failover: Failover, plans: dict[Connection, InstancePlan]
) -> None:
    """Demote instances that lose more tools, inputs or output formats than others do.

    A strict key excludes those that lose anything at all.
    """
    mixed = len({plan.passthrough for plan in plans.values()}) > 1
    essential, anything = _lost_in_translation(incoming) if mixed else (0, False)
    lacks = {c: p.essential_losses + (0 if p.passthrough else essential) for c, p in plans.items()}
    for connection in sorted(plans, key=lacks.__getitem__):
        if lacks[connection] > min(lacks.values()):
            failover.demote(connection, LACKING, "It would lose a tool, an input or a format.")
    if mixed and incoming.features.choices > 1:
        for connection in [c for c, plan in plans.items() if not plan.passthrough]:
            failover.exclude(connection, LACKING, "It gives fewer choices than were asked for.")
            del plans[connection]
    lossy = [
        c for c, p in plans.items() if losses.real(p.losses) or (anything and not p.passthrough)
    ]
    if incoming.key.strict and len(lossy) < len(plans):
        for connection in lossy:
            failover.exclude(connection, LACKING, "The key is strict, and it would lose something.")


def _lost_in_translation(incoming: GatewayRequest) -> tuple[float, bool]:
    """Return how much that is essential a translation loses, and if it may lose anything."""
    try:
        prompt = incoming.prompt
    except Problem:
        return math.inf, True
    # Only the writing of a request tells whether a model takes these.
    in_doubt = (
        prompt.parameters
        or any(t.strict or t.output_schema or t.grammar for t in incoming.features.tools)
        or any(file.detail for file in files_in(prompt.messages))
    )
    return prompt.essential_losses, bool(prompt.lost or prompt.adjusted or in_doubt)


async def dispatch(incoming: GatewayRequest) -> None:
    failover, plans = await ranked(incoming)
    begun: filling.Begun = {}

    async def attempt(connection: Connection) -> bytes:
        # One that has just learned a limit has no plan yet.
        planned = plans.get(connection) or await _plan(incoming, connection)
        return await _Attempt(incoming, connection, planned, failover.retries, begun).run()

    last = await failover.run(attempt, incoming.payer.fall_back, lambda: incoming.has_output)
    await incoming.end(last)


@dataclass
class _Attempt:
    incoming: GatewayRequest
    connection: Connection
    planned: InstancePlan
    retries: int
    begun: filling.Begun

    async def run(self) -> bytes:
        """All but the reply's last bytes have been written when this returns them."""
        incoming, planned = self.incoming, self.planned
        wire = planned.plan.target.wire
        self.connection = self.connection.on_other_wires.get(wire, self.connection)
        if planned.passthrough and await needs_translation(incoming, planned.plan):
            self.planned = await _plan(incoming, self.connection, translate=True)
        if self.planned.fills_in:
            return await self._fill_in()
        return await (self._pass_through() if self.planned.passthrough else self._translate())

    async def _pass_through(self) -> bytes:
        incoming, key_id = self.incoming, self.incoming.payer.key_id
        outgoing, history, lost = await passthrough.prepare(
            incoming, self.planned, self.connection.id
        )
        call = passthrough.Passthrough(incoming, self.connection, self.planned, outgoing)
        self._begin(lambda: call, lost)
        reply = await call.run()
        for key in FORMATS:
            asked = incoming.features.wanted.get(key)
            if asked and losses.dropped(asked.name) not in lost:
                reply.notices += ignored_format(key, reply)
        self._accept_reply()
        await state.save(incoming, history, [call.relay.as_seen(reply.message)])
        if held_id := incoming.dialect.held(outgoing.body or {}, reply):
            call.made_ids.add(held_id)
        if call.made_ids:
            tokens = reply.usage.input_tokens + reply.usage.output_tokens
            await state.own(key_id, call.made_ids, self.connection.id, tokens)
        return call.ending()

    async def _translate(self) -> bytes:
        incoming = self.incoming
        request, lost = await translation.prepare(incoming, self.planned)
        answer = translation.Translation(incoming, self.connection, request)
        self._begin(lambda: answer.call, lost)
        reply = await answer.run()
        self._accept_reply()
        reply.notices += answer.writer.losses  # only steps on the way: the answer is whole
        if veto := await state.save(incoming, incoming.prompt.messages, answer.made):
            why = f"The model will not get back the reasoning behind these calls. {veto}"
            lost[losses.STATE_DROPPED] = why
        return answer.writer.end(reply)

    async def _fill_in(self) -> bytes:
        request, lost = await translation.prepare(self.incoming, self.planned)
        self._expect(lost.copy)
        return await filling.FilledReply(self.incoming, self.connection, request, lost).run(
            self.retries, self.begun
        )

    def _accept_reply(self) -> None:
        """A strict key refuses a reply that lacks something, though it is paid for."""
        if self.incoming.key.strict:
            losses.accept(self.incoming.key, self.incoming.losses())

    def _begin(self, current: Callable[[], ModelCall], lost: Losses) -> None:
        def so_far() -> Losses:
            notices = current().decoder.reply.notices
            return (
                lost | losses.of_verdicts(notices, self.incoming.features.wanted)
                if notices
                else lost
            )

        self._expect(so_far, current)
        current().retries = self.retries
        if tracing.exporter:
            self._describe(current(), lost)

    def _expect(
        self, so_far: Callable[[], Losses], call: Callable[[], ModelCall] | None = None
    ) -> None:
        """Make this the instance that answers, if the client can be told of what it loses."""
        told = self.incoming.told
        if told is not None and self.incoming.instance_id and so_far().keys() - told.keys():
            raise Unsuitable("It would lose more than the headers, which a heartbeat sent, say.")
        losses.accept(self.incoming.key, so_far())
        self.incoming.losses, self.incoming.instance_id = so_far, self.connection.id
        self.incoming.call = call

    def _describe(self, call: ModelCall, lost: Losses) -> None:
        """Give the call's span what only the gateway knows."""
        tracing.note({"turing.gateway.degraded": list(lost)[: losses.MAX_ENTRIES]})
        if tracing.captures_content and self.planned.passthrough:
            with suppress(Problem), reading:  # what we cannot read, the provider still may
                sent = self.incoming.dialect.prompt(call.outgoing.body or {})
                tracing.note(of_prompt(sent.system, sent.messages, self.connection.secrets))


def _require_search(incoming: GatewayRequest, plans: list[InstancePlan]) -> None:
    """A Claude client on Claude expects its search, so there an answer without one is refused."""
    gone = losses.SEARCH_DROPPED
    expected = incoming.dialect.needs_its_search and incoming.features.tool_choice.mode != "none"
    if expected and all(o.passthrough and gone in o.losses for o in plans):
        raise Problem(
            400,
            losses.SEARCH_UNAVAILABLE,
            f"{losses.SEARCH_UNAVAILABLE}: {plans[0].losses[gone]}",
            headers={losses.HEADER: losses.SEARCH_UNAVAILABLE},
        )
