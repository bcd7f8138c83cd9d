"""The `/v1` routes."""

from collections.abc import Awaitable, Callable
from functools import partial
from urllib.parse import parse_qs

from capabilities.plugins import discover
from llm_instances.problems import provider_problem
from llm_instances.wires.causes import OVERFLOW_CODE, Cause
from llm_instances.wires.dialect import Dialect, encode
from llm_instances.wires.errors import ProviderError
from llm_instances.wires.gemini.inbound import DIALECT as GEMINI
from llm_instances.wires.gemini.inbound.errors import error_body as google_error
from llm_instances.wires.openai_chat.inbound.frames import error_frame
from llm_instances.wires.openai_responses.inbound import DIALECT as RESPONSES
from turing.core.problems import Problem
from turing.core.web import websocket
from turing.core.web.exchange import Exchange
from turing.core.web.presence import WhileConnected
from turing.core.web.router import FAILURES, AsgiRoute, as_problem
from turing.gateway import (
    access,
    agent_model,
    counting,
    feedback,
    google_embeddings,
    keeping,
    listing,
    vetoes,
)
from turing.gateway.dispatch import dispatch
from turing.gateway.google_stream import GoogleStream
from turing.gateway.media.routes import ROUTES as RELAYED
from turing.gateway.models.key import AGENT_PREFIX
from turing.gateway.request import GatewayRequest
from turing.gateway.responses import socket, stored
from turing.gateway.responses.compaction import CompactionRequest
from turing.gateway.responses.request import ResponsesRequest

GOOGLE = "/(?:v1beta|v1alpha|v1)"


def routes() -> list[AsgiRoute]:
    found = discover(Dialect, "llm_instances.wires", "turing.dialects")
    dialects = {dialect.path: dialect for dialect in found if dialect.path}

    def guess_dialect(exchange: Exchange) -> Dialect:
        """The client's dialect, on a path that belongs to no one dialect."""
        claude = "anthropic-version" in exchange.headers or "/messages" in exchange.scope["path"]
        return dialects["/messages" if claude else "/chat/completions"]

    async def send_error(exchange: Exchange, problem: Problem) -> None:
        if listing.is_google(exchange):
            return await _send_google_error(exchange, problem)
        return await _send_error(guess_dialect(exchange), exchange, problem)

    async def count(exchange: Exchange) -> None:
        await _handle(dialects["/messages"], counting.serve, exchange)

    return [
        *(
            AsgiRoute("POST", f"/v1{path}", partial(_handle, d, _generate), partial(_send_error, d))
            for path, d in dialects.items()
        ),
        *_responses_routes(),
        AsgiRoute("POST", "/v1/messages/count_tokens", count, send_error),
        AsgiRoute("POST", feedback.PATH, feedback.rate, send_error),
        AsgiRoute("DELETE", feedback.PATH, feedback.take_back, send_error),
        *(
            AsgiRoute(method, f"/v1{path}", partial(_relay, serve), send_error)
            for method, path, serve in RELAYED
        ),
        AsgiRoute("POST", f"{GOOGLE}/models/(.+):(\\w+)", _google, _send_google_error),
        AsgiRoute("GET", f"{GOOGLE}/models(?:/(.*[^/]))?", listing.serve, send_error),
        *(
            AsgiRoute(method, f"{GOOGLE}(?:/.*)?", _unknown, send_error)
            for method in ("GET", "POST", "DELETE")
        ),
    ]


def _responses_routes() -> list[AsgiRoute]:
    async def compact(exchange: Exchange) -> None:
        await _handle(RESPONSES, _generate, exchange, CompactionRequest)

    async def take_turn(turn: socket.SocketTurn) -> None:
        serve = _generate if turn.generates else socket.warm_up
        await _handle(RESPONSES, serve, turn, socket.SocketRequest)

    route = partial(AsgiRoute, on_problem=partial(_send_error, RESPONSES))
    return [
        route("POST", "/v1/responses/compact", compact),
        route("GET", "/v1/responses/([^/]+)", stored.retrieve),
        route("DELETE", "/v1/responses/([^/]+)", stored.delete),
        route("GET", "/v1/responses/([^/]+)/input_items", stored.list_input),
        route(websocket.METHOD, "/v1/responses", partial(socket.serve, take_turn)),
    ]


async def _handle(
    dialect: Dialect,
    serve: Callable[[GatewayRequest], Awaitable[None]],
    exchange: Exchange,
    kind: type[ResponsesRequest] = ResponsesRequest,
    /,
    **in_path: object,
) -> None:
    key = await access.authenticate(exchange)
    incoming: GatewayRequest
    if dialect is RESPONSES:
        incoming = await kind.open(exchange, key, await exchange.body(), **in_path)
    else:
        incoming = GatewayRequest(exchange, dialect, key, await exchange.body(), **in_path)
    try:
        access.require_model(key, incoming.features.model)
        # Now, since a reply that is paid for must not depend on a read from the database.
        incoming.closed_instances = await vetoes.instances()
        with WhileConnected(exchange):
            await serve(incoming)
    except FAILURES as error:
        problem = _problem(error)
        if not exchange.started:
            problem.headers |= incoming.payer.headers()
            raise problem from None
        fail = incoming.fail or incoming.dialect.writer(incoming.body, incoming.features).fail
        await exchange.end(fail(problem.status, problem.code, problem.detail))
    finally:
        incoming.close()


def _generate(incoming: GatewayRequest) -> Awaitable[None]:
    is_agent = incoming.features.model.startswith(AGENT_PREFIX)
    serve = agent_model.serve if is_agent else dispatch
    return keeping.serve(incoming, serve, _problem) if incoming.key.review_id else serve(incoming)


async def _relay(serve: Callable[..., Awaitable[None]], exchange: Exchange, *in_path: str) -> None:
    key = await access.authenticate(exchange)
    try:
        await serve(exchange, key, *in_path)
    except ProviderError as error:
        problem = _problem(error)
        # Sound or a file has no way to tell of a failure, but for breaking off.
        if not (exchange.started and exchange.is_event_stream):
            raise problem from None
        await exchange.end(error_frame(problem.status, problem.code, problem.detail))


async def _google(exchange: Exchange, model: str, method: str) -> None:
    """One of the methods that Google's API has on a model."""
    if method in ("generateContent", "countTokens"):
        serve = counting.serve if method == "countTokens" else _generate
        await _handle(GEMINI, serve, exchange, model=model, stream=False)
    elif method == "streamGenerateContent":
        query = parse_qs(exchange.scope["query_string"].decode("latin-1"))
        exchange.wrap_send(partial(GoogleStream, as_array=query.get("alt") != ["sse"]))
        await _handle(GEMINI, _generate, exchange, model=model, stream=True)
    elif method in ("embedContent", "batchEmbedContents"):
        embed = partial(google_embeddings.serve, is_batch=method != "embedContent")
        await _relay(embed, exchange, model)
    else:
        await _unknown(exchange)


async def _unknown(exchange: Exchange) -> None:
    raise Problem(
        404,
        "unknown_url",
        "The gateway serves POST /v1/messages, /v1/messages/count_tokens, /v1/chat/completions, "
        "/v1/responses and /v1/embeddings, and GET /v1/models. It also serves stored responses, "
        "compaction, images, audio, moderations and files at OpenAI's paths. Under /v1beta/models "
        "it serves Gemini's generateContent, streamGenerateContent, countTokens, embedContent and "
        "batchEmbedContents.",
    )


def _problem(error: BaseException) -> Problem:
    problem = provider_problem(error) if isinstance(error, ProviderError) else as_problem(error)
    if isinstance(error, ProviderError) and error.status == 529:
        problem.status = 529  # Anthropic's clients know "overloaded" by this number
    if problem.members.get("cause") == Cause.CONTEXT_OVERFLOW:
        problem.status, problem.code = 400, OVERFLOW_CODE
    return problem


async def _send_error(dialect: Dialect, exchange: Exchange, problem: Problem) -> None:
    body = encode(dialect.error(problem.status, problem.code, problem.detail))
    await exchange.respond(problem.status, body, headers=problem.headers)


async def _send_google_error(exchange: Exchange, problem: Problem) -> None:
    status = 503 if problem.status == 529 else problem.status
    delay = problem.headers.get("retry-after", "")
    body = encode(google_error(status, problem.code, problem.detail, delay))
    await exchange.respond(status, body, headers=problem.headers)
