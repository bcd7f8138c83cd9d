"""`agent/SLUG` as a model: the agent's whole loop, behind any client."""

import uuid

from agents.chat import pins
from agents.chat.client import TOOLS, ClientsAgent
from agents.chat.compiled import CompiledAgent
from agents.chat.contract import ChatReply
from agents.chat.fallback import FallbackChain
from agents.chat.guards.placeholders import in_json
from agents.chat.unsaved import UnsavedTurn
from capabilities.config import switched_off
from capabilities.events import Event, Finish, TextDelta
from capabilities.losses import unplaced
from capabilities.messages import Citation, File, Json, Text
from capabilities.resolver.parameters import SCHEMA
from capabilities.verdicts import Status
from llm_instances.wires.dialect import Feature, RequestedFeatures, encode
from turing.core import config_cache, heavy
from turing.core.problems import not_found
from turing.gateway import losses, provider_ids
from turing.gateway.carrying import Carrier
from turing.gateway.looping import LoopReply
from turing.gateway.losses import Losses
from turing.gateway.models.key import AGENT_PREFIX
from turing.gateway.request import GatewayRequest
from turing.gateway.translation import read_pdfs

CAP, CHOICE, ANY_OBJECT = "max-output-tokens", "tool-choice", "json-object"
RESTATE = "[Now give that answer as JSON that fits the schema. Keep its marks, such as [1].]"


async def serve(incoming: GatewayRequest) -> None:
    features, prompt, payer = incoming.features, incoming.prompt, incoming.payer
    compiled = await CompiledAgent.load(slug=features.model.removeprefix(AGENT_PREFIX))
    if not compiled.agent.is_open_to([incoming.key.team_id]):
        raise not_found("agent")
    if pin := incoming.exchange.headers.get(pins.HEADER):
        compiled = await pins.by_header(compiled, pin)
    lost = overridden(incoming)
    losses.accept(incoming.key, lost)
    await provider_ids.check_messages(incoming.key, prompt.messages)
    await read_pdfs(prompt.messages)
    payer.agent_id = compiled.id
    with config_cache.under_way():
        await compiled.refresh()
        own = await compiled.for_payer(payer)
        cap = features.sampling.max_output_tokens
        agent = ClientsAgent(own, features.tools, features.tool_choice, cap)
        schema = _schema(features, own)
        kind = TypedReply if schema and (agent.has_own_tools or features.tools) else LoopReply
        carrier = Carrier(incoming, compiled.id)
        answer = kind(incoming, agent.tools, carrier, lost, honoured(features))
        messages = await answer.history(prompt.messages)
        # The turn goes on, in the same sandbox and on the same screen.
        payer.turn_id = carrier.latest.turn_id if carrier.latest else str(uuid.uuid4())
        turn = UnsavedTurn(
            FallbackChain(agent),
            messages,
            payer,
            stream=features.stream,
            listener=answer.listen,
            system=prompt.system,
            handed_back=agent.tools.names,
        )
        if carrier.latest and messages[-1].role == "tool":
            turn.loop.earlier_tokens = carrier.latest.tokens
        if schema:
            await _apply_schema(incoming, agent, turn, schema)
        reply = await turn.run()
        if schema and reply.finish_reason == Finish.STOP and _defers_schema(turn):
            agent.put_tools_away()
            turn.transcript.answer(Text(RESTATE))
            reply = await turn.run()
    await incoming.end(await answer.end(turn, reply))


class TypedReply(LoopReply):
    """Holds back the text, because what a model says before it calls a tool is no part of JSON."""

    def show(self, event: Event) -> Event | None:
        if isinstance(event, File):
            self.writer.losses.add(unplaced("file", "an answer in JSON"))
        return None if isinstance(event, TextDelta | Citation | File) else super().show(event)

    async def end(self, turn: UnsavedTurn, reply: ChatReply) -> bytes:
        last = turn.made[-1] if turn.made else None
        text = last.answer if last and not last.calls else ""
        offset = len(reply.text) - len(text)
        cited = [
            c.shifted(-offset) for c in reply.citations if c.start is None or c.start >= offset
        ]
        reply.text = text
        await self.write([TextDelta(text), *cited] if text else [])
        return await super().end(turn, reply)


def _defers_schema(turn: UnsavedTurn) -> bool:
    verdicts = turn.loop.caller.bound.plan.verdicts
    return any(v.key == SCHEMA and v.status is Status.REPLACED for v in verdicts)


def honoured(features: RequestedFeatures) -> dict[str, Feature]:
    """What the agent takes from the request beside its output cap, by the key of its verdict."""
    asked = features.wanted
    found = {SCHEMA: asked.get(SCHEMA) or asked.get(ANY_OBJECT)}
    if features.tools:
        found |= {TOOLS: Feature("tools"), CHOICE: asked.get(CHOICE)}
    return {key: feature for key, feature in found.items() if feature}


def overridden(incoming: GatewayRequest) -> Losses:
    """All else that the request holds beyond its conversation."""
    features, prompt = incoming.features, incoming.prompt
    taken = {CAP, ANY_OBJECT, *honoured(features)}
    ignored = [
        *(wanted.name for key, wanted in features.wanted.items() if key not in taken),
        *(wanted.name for wanted in features.refused),
        *(given.name for given in prompt.parameters.values()),
        *(["metadata"] if prompt.labels else []),
        *(["anthropic_beta"] if features.betas else []),
        *([features.resumes.field] if features.resumes else []),
    ]
    why = "The agent's own settings apply instead."
    lost = losses.of_names(ignored, why)
    return lost | losses.of_prompt(prompt, why, lost)


def _schema(features: RequestedFeatures, own: CompiledAgent) -> Json | None:
    """The request's value of Structured Outputs. Any object may as well be the agent's own."""
    schema: Json | None = None
    if asked := features.wanted.get(SCHEMA):
        schema = (asked.on_other_vendor or {}).get(SCHEMA, asked.value)
    elif asked := features.wanted.get(ANY_OBJECT):
        agents = own.ask.options.get(SCHEMA)
        is_set = isinstance(agents, dict) and agents.get("schema") and not switched_off(agents)
        schema = agents if is_set else (asked.on_other_vendor or {}).get(SCHEMA)
    return schema


async def _apply_schema(
    incoming: GatewayRequest, agent: ClientsAgent, turn: UnsavedTurn, schema: Json
) -> None:
    caller = turn.loop.caller

    def plan() -> None:
        masked = in_json(caller.redactor.for_outsiders, schema) if caller.redactor else schema
        agent.answer_in(masked)
        for connection in caller.chain.connections:
            agent.bind(connection, caller.inputs)

    if heavy.is_heavy(encode(schema)):
        await incoming.payer.require_some_left()
        await heavy.run(plan)
    else:
        plan()
