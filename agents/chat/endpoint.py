"""POST /api/agent/{id}/chat"""

import msgspec
from django.http import QueryDict

from agents.chat import pins, sse
from agents.chat.compiled import CompiledAgent
from agents.chat.contract import ChatReply, ChatRequest, Degraded
from agents.chat.reply import ChatEvent
from agents.chat.store import encode
from agents.chat.turns import Chat
from llm_instances.usage import tags
from llm_instances.usage.ledger import cost_header
from turing.core import teams
from turing.core.problems import not_found
from turing.core.rest.naming import refuse_unknown
from turing.core.web.exchange import Exchange, parse
from turing.core.web.identity import authenticate, token_of
from turing.core.web.presence import WhileConnected
from turing.core.web.router import FAILURES, AsgiRoute, as_problem

_decoder = msgspec.json.Decoder(ChatRequest)


async def serve(exchange: Exchange, agent_id: str) -> None:
    user = await authenticate(exchange, "agents.chat_with_agent", agent_id)
    if query := exchange.scope.get("query_string"):
        refuse_unknown(QueryDict(query))
    compiled = await CompiledAgent.load(pk=agent_id)
    if not (compiled.agent.is_open_to(teams.team_ids(user)) or teams.reaches_all(user)):
        raise not_found("agent")
    request = parse(await exchange.body(), _decoder)
    request.tags = tags.of_request(exchange.headers, request.tags)
    if request.draft or request.revision or request.resumes:
        compiled = await pins.for_chat(compiled, request, user, await token_of(exchange))
    await compiled.refresh()
    chat = Chat(compiled, user.pk, request, exchange.headers.get("idempotency-key", ""))
    token = await token_of(exchange) if request.attachments else None
    if reply := await chat.open(token.agent_ids if token else None):
        await _repeat(exchange, reply, stream=request.stream)
    else:
        # To cut off a call that a person has approved would leave its outcome unknown.
        with WhileConnected(exchange, cancels=not request.approvals):
            await (_stream if request.stream else _answer)(exchange, chat)


async def _answer(exchange: Exchange, chat: Chat) -> None:
    reply = await chat.run()
    await exchange.respond(200, encode(reply), headers=cost_header(reply.usage.cost_usd))


async def _stream(exchange: Exchange, chat: Chat) -> None:
    """The headers wait for the first output or heartbeat, so that a refusal has its status."""

    async def write(events: list[ChatEvent]) -> None:
        data = sse.frames(events)
        if not exchange.started and all(isinstance(event, Degraded) for event in events):
            exchange.opening += data
        elif data:
            await exchange.write(data)

    turn, exchange.stream_headers = chat.turn, dict
    exchange.opening = _start(
        turn.conversation_id, turn.pk, chat.chain.connections[0].id, chat.opening.reviewed
    )
    if exchange.headers.get("prefer") == "wait=0":
        await exchange.write(b"")
    try:
        last = sse.ending(await chat.run(write))
    except FAILURES as error:
        if not exchange.started:
            raise
        problem = as_problem(error).document
        last = sse.frame("error", problem | {"type": "error"})
    await exchange.end(last)


async def _repeat(exchange: Exchange, reply: ChatReply, *, stream: bool) -> None:
    headers = {"idempotent-replayed": "true"}
    if not stream:
        headers |= cost_header(reply.usage.cost_usd)
        return await exchange.respond(200, encode(reply), headers=headers)
    await exchange.open_stream(headers)
    start = _start(reply.conversation_id, reply.turn_id, reply.llm_instance_id, reply.reviewed)
    return await exchange.end(start + sse.frames(sse.retold(reply)) + sse.ending(reply))


def _start(conversation_id: object, turn_id: object, instance_id: str, reviewed: bool) -> bytes:
    return sse.frame(
        "start",
        {
            "conversationId": conversation_id,
            "turnId": turn_id,
            "llmInstanceId": instance_id,
            "reviewed": reviewed,
        },
    )


ROUTE = AsgiRoute("POST", r"/api/agent/([^/]+)/chat", serve)
