"""The models that a key may use: in one shape for OpenAI and Anthropic, and in Google's."""

from agents.chat.compiled import CompiledAgent
from agents.chat.fallback import FallbackChain
from capabilities.messages import Json
from llm_instances.failover import OFF_LIMITS
from llm_instances.team_limits import TeamLimits
from llm_instances.wires.dialect import encode
from turing.core import config_cache
from turing.core.problems import Problem
from turing.core.web.exchange import Exchange
from turing.gateway import access, routing
from turing.gateway.models import Key
from turing.gateway.models.key import AGENT_PREFIX

_METHODS = ("generateContent", "countTokens")


async def serve(exchange: Exchange, name: str | None) -> None:
    key = await access.authenticate(exchange)
    names = [*filter(key.may_use, await config_cache.cached("models", routing.model_names))]
    names += sorted(AGENT_PREFIX + agent.slug for agent in key.agents.all())
    if name and name not in names and await _matches_pattern(key, name):
        names = [name]
    if (limits := await TeamLimits.load()).by_team:
        names = [each for each in names if await _is_within(limits, key, each)]
    if name is None and is_google(exchange):
        await exchange.respond(200, encode({"models": [*map(_google_model, names)]}))
    elif name is None:
        first, last = (names[0], names[-1]) if names else (None, None)
        page = {"object": "list", "has_more": False, "first_id": first, "last_id": last}
        await exchange.respond(200, encode(page | {"data": [_model(n, key) for n in names]}))
    elif name in names:
        model = _google_model(name) if is_google(exchange) else _model(name, key)
        await exchange.respond(200, encode(model))
    else:
        raise Problem(404, "model_not_found", f"This key has no model called {name[:200]!r}.")


async def _matches_pattern(key: Key, name: str) -> bool:
    directory = await config_cache.cached("directory", routing.Directory)
    return directory.names.route_for(name) not in ("", name) and key.may_use(name)


async def _is_within(limits: TeamLimits, key: Key, name: str) -> bool:
    """Whether the teams' limits leave the model an instance to answer on."""
    try:
        if name.startswith(AGENT_PREFIX):
            agent = await CompiledAgent.load(slug=name.removeprefix(AGENT_PREFIX))
            FallbackChain(agent).keep_to(limits.on(key.team_id, agent.id))
        elif own := limits.on(key.team_id):
            (await routing.failover_for(name, key)).keep_to(own)
    except Problem as refusal:
        return refusal.code != OFF_LIMITS
    return True


def is_google(exchange: Exchange) -> bool:
    """Whether the client speaks Gemini's dialect, on a path that others may use too."""
    return "x-goog-api-key" in exchange.headers or not exchange.scope["path"].startswith("/v1/")


def _google_model(name: str) -> Json:
    return {"name": f"models/{name}", "displayName": name, "supportedGenerationMethods": _METHODS}


def _model(name: str, key: Key) -> Json:
    created = key.created_at
    openai = {"object": "model", "created": int(created.timestamp()), "owned_by": "turing"}
    claude = {"type": "model", "display_name": name, "created_at": created, "lifecycle": "active"}
    return {"id": name, **openai, **claude}
