"""Each field of the SDKs' request types arrives, or is named as lost, or is refused."""

import asyncio
import json
import re
from base64 import b64encode
from types import SimpleNamespace
from typing import TypedDict
from unittest.mock import AsyncMock

import msgspec
import pytest
from pydantic.alias_generators import to_snake

from capabilities.registry import registry
from llm_instances.wires.anthropic.inbound import DIALECT as MESSAGES
from llm_instances.wires.gemini.inbound import DIALECT as GEMINI
from llm_instances.wires.openai_chat.inbound import DIALECT as CHAT
from llm_instances.wires.openai_responses.inbound import DIALECT as RESPONSES
from tests.support import gemini_client
from tests.support.calls import connect
from tests.support.sdk_types import names_in_request
from tests.support.sweep import CALL_ID, REFUSED, TOOL, UNKNOWN, Outcome, Sweep, fields_of
from turing.core.problems import Problem
from turing.gateway import agent_model, embeddings, losses, passthrough, state, translation
from turing.gateway.models import Key
from turing.gateway.other_hosts import needs_translation
from turing.gateway.planning import plan_for
from turing.gateway.request import GatewayRequest, reading

# What has no effect on the answer, by a pattern for its path.
EXEMPT = {
    r"^model\b": "It chooses the instance.",
    r"^(user|safety_identifier|metadata\.user_id)$": "It is on the usage row, and goes as a hash.",
    r"^stream_options\.include_|display=|eager_input": "Turing writes the client's stream itself.",
    r"^include=(reasoning.encrypted|web_search_call.action)": "Turing keeps or sends it unasked.",
    r"^service_tier=(auto|default|standard_only)": "It is the usual tier.",
    r"^prompt_cache_key": "It switches caching on, and Claude finds its cache with no key.",
    r"\[(reasoning|(redacted_)?thinking)\]": "Turing replays a provider's own copy of it.",
    r"(\[assistant\].*\.citations|\.annotations|\]\.logprobs)": "They annotate an earlier reply.",
    r"\]\.(id|(status|phase)=.*)$": "It labels an earlier item.",
    r"\[image_generation_call\]\.(?!result)": "It says how an earlier image was made.",
    r"\.media_type=": "It labels a file, whose content arrives under its real type.",
    r"^tool_choice=auto": "It is the usual choice.",
    r"^reasoning\.(generate_)?summary": "Other vendors show their reasoning unasked.",
    r"json_schema\]?\.strict": "Other vendors always keep to a schema, and the answer is checked.",
    r"\[clear_thinking_\d+\]\.": "It is sent only while there is thinking to clear.",
    r"include_thoughts=": "Turing writes the thoughts into the reply, or leaves them out.",
    r"^service_tier=(standard|unspecified)$|\.mode=AUTO|UNSPECIFIED$|=BLOCKING": "It is usual.",
    r"\.mode=VALIDATED$": "It makes the functions strict, and there may be none.",
    r"\.thought_signature$": "Turing replays a provider's own copy of it.",
    r"\.allowed_function_names$": "It leaves the other functions out, and here there are none.",
    r"\.include_server_side": "Other vendors mix their tools with functions unasked.",
    r"\.function_response\.id$": "It finds the result's call, whose id arrives.",
    r"\.mime_type$": "It labels a file, whose content arrives under its real type.",
    r"\.property_ordering$": "It becomes the order of the properties.",
}

# One thing under the names that different SDKs have for it.
SYNONYMS = [
    {"stop", "stop_sequences"},
    {"parallel_tool_calls", "disable_parallel_tool_use"},
    {"detail", "media_resolution"},
    {"logprobs", "response_logprobs"},
    {"output_schema", "response_json_schema"},
    {"response_format", "response_mime_type", "text_format"},
    {"input_audio", "inline_data", "audio"},
]
# Why a field is lost although the target's SDK has one of its name, by a pattern for its path.
NAMESAKES = {
    r"file_id|\[file\]|^container|compaction|^context_management": "One vendor holds it.",
    r"^tools\[file_search|\.environment": "It names a store or a container that one vendor holds.",
    r"^tools\[(web_|code_|tool_search).*\.(strict|description)": "There only a function has it.",
    r"\[developer\]\.tools\[\w+_search": "A hosted tool in a message would get round its gate.",
    r"defer_loading": "Here no search would find it. `test_hosted_elsewhere` has one.",
    r"^tool_choice\[(?!function|custom|allowed)": "The request has no such tool to force.",
    r"\[assistant\]|\[system\]\.(content.*citations|output_config)|^system.*citations"
    r"|\.citations\[": "The target has it, but not at this place in a conversation.",
    r"\]\.name$|^background|^image\.|^reasoning\.mode|^cache_control": "It means something else.",
    r"^store": "Only OpenAI keeps a request for its client to read back.",
    r"\.ttl=12h": "The target's cache has no such lifetime.",
    r"(^top_|\.)logprobs$": "Here it comes without the switch that it is a setting of.",
    r"^generation_config\.media_resolution|parts\.media_resolution": "Here it has no image.",
    r"\.response_mime_type$": "The sample is no type that an answer can have.",
    r"^input.*\[input_audio\]": "The sample is a file's id or no data URL.",
    r"^response_format\[json_schema\]$": "The sample names a schema, and holds none.",
    r"^service_tier=(scale|fast|ultrafast)": "The target has no such tier.",
}
# What a target could take, and Turing does not carry.
GAPS = {
    r"^(audio|modalities)|\.response_format$": "The neutral reply has no sound or film.",
    r"^prompt_cache_options\.(mode=explicit|prewarm)|prompt_cache_breakpoint$": (
        "The neutral form has no place for a cache marker, so each wire places its own."
    ),
    r"tool_(addition|removal)": "The neutral form has one list of tools for a whole conversation.",
    r"^tools\[shell|^(tools\.)?mcp_servers|caller": (
        "A hosted shell, a provider's MCP client and calls from code stay on their own vendor."
    ),
}
# And where the swept model lacks what its vendor's SDK has. `test_carrying_over` sends these to
# models that have them.
MODELS_LACK = {
    "gpt-5.2": r"output_schema|function_declarations\.response|input_audio",
    "gpt-4.1": r"verbosity|input_audio|^metadata",  # Chat labels only what it stores
    "claude-sonnet-4-5": r"^service_tier|json_object|^metadata",  # no JSON mode, and no labels
    "us.anthropic.claude-sonnet-4-5-20250929-v1:0": r"input_audio|json_object",
    "gemini-2.5-flash": r"json_object|^text\.format|_penalty",  # the first two beside tools
    "qwen3.5": r"json_object|^text\.format",  # beside tools
}

# Each wire, and each vendor that reshapes a body: its vendor, model and wire.
TARGETS = [
    ("openai", "gpt-5.2", "openai-responses"),
    ("openai", "gpt-4.1", "openai-chat"),
    ("anthropic", "", "anthropic"),
    ("anthropic", "claude-sonnet-4-5", "anthropic"),
    ("bedrock", "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "bedrock-converse"),
    ("bedrock", "", "anthropic"),
    ("vertex", "claude-opus-4-6", "anthropic"),
    ("gemini", "gemini-2.5-flash", "gemini"),
    ("ollama", "", "ollama"),
    ("ollama", "", "openai-chat"),
    ("mistral", "", "openai-chat"),
    ("deepseek", "", "openai-chat"),
    ("kimi", "", "openai-chat"),
    ("openrouter", "", "openai-chat"),
    ("perplexity", "", "openai-responses"),
    ("perplexity", "sonar-pro", "openai-chat"),
]
DIALECTS = ["chat", "messages", "responses", "gemini"]
USER = {"role": "user", "content": "Hello"}
PARAMETERS = {"type": "object", "properties": {}}


def in_chat(body):
    """Put the one message that is being tried in a conversation where it makes sense."""
    [tried] = body["messages"]
    call = {"id": CALL_ID, "type": "function", "function": {"name": TOOL, "arguments": "{}"}}
    asks = [{"role": "assistant", "tool_calls": [call]}] * (tried["role"] == "tool")
    answers = [{"role": "tool", "tool_call_id": CALL_ID, "content": "."}] * ("tool_calls" in tried)
    opening = [USER] * (tried["role"] not in ("system", "developer"))
    return body | {"messages": [*opening, *asks, tried, *answers, USER]}


def in_messages(body):
    [tried] = body["messages"]
    kinds = [block["type"] for block in tried.get("content", "") if isinstance(block, dict)]
    call = {"type": "tool_use", "id": CALL_ID, "name": TOOL, "input": {}}
    result = {"type": "tool_result", "tool_use_id": CALL_ID}
    asks = [{"role": "assistant", "content": [call]}] * ("tool_result" in kinds)
    last = {"role": "user", "content": [result]} if "tool_use" in kinds else USER
    return body | {"messages": [USER, *asks, tried, last]}


def in_responses(body):
    if isinstance(body["input"], str):
        return body
    [tried] = body["input"]
    kind = tried.get("type", "")
    call = {"type": "function_call", "call_id": CALL_ID, "name": TOOL, "arguments": "{}"}
    output = {"type": "function_call_output", "call_id": CALL_ID, "output": "."}
    asks = [call] * kind.endswith("_output")
    answers = [output] * (kind.endswith("_call") and "call_id" in tried and "computer" not in kind)
    opening = [USER] * (tried.get("role") not in ("system", "developer"))
    return body | {"input": [*opening, *asks, tried, *answers, USER]}


def in_gemini(body):
    [tried] = body["contents"]
    [part] = tried.get("parts", [{}])
    call = {"role": "model", "parts": [{"function_call": {"name": TOOL}}]}
    answer = {"parts": [{"function_response": {"name": TOOL}}]}
    turns = [call] * ("function_response" in part) + [tried]
    if "function_call" in part:
        turns = [tried | {"role": "model"}, answer]
    return body | {"contents": [gemini_client.HELLO, *turns]}


def google_request():
    """The SDK's config as it is sent: part at the top of the body, and the rest under one name."""
    from google.genai import types

    config = fields_of(types.GenerateContentConfigDict)
    top = "safety_settings tool_config labels cached_content service_tier store cache_control"
    generation = fields_of(types.GenerationConfigDict) | {"image_config": types.ImageConfigDict}
    fields = {name: config[name] for name in [*top.split(), "continuation_token"]}
    fields |= {"contents": list[types.ContentDict], "tools": list[types.ToolDict]}
    fields["generation_config"] = TypedDict("Generation", generation, total=False)
    return TypedDict("Request", fields | {"system_instruction": types.ContentDict}, total=False)


def request_type(name):
    """A dialect, its SDK's type, the least body, and what completes a conversation."""
    if name == "gemini":
        tool = {"function_declarations": [{"name": TOOL}]}
        base = {"contents": [gemini_client.HELLO], "tools": [tool]}
        return GEMINI, google_request(), base, in_gemini
    if name == "chat":
        from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming

        tool = {"type": "function", "function": {"name": TOOL, "parameters": PARAMETERS}}
        return CHAT, CompletionCreateParamsStreaming, {"messages": [USER], "tools": [tool]}, in_chat
    if name == "responses":
        from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

        tool = {"type": "function", "name": TOOL, "parameters": PARAMETERS}
        base = {"input": "Hello", "tools": [tool]}
        return RESPONSES, ResponseCreateParamsStreaming, base, in_responses
    from anthropic.types.beta.message_create_params import MessageCreateParamsStreaming

    tool = {"name": TOOL, "input_schema": PARAMETERS}
    base = {"messages": [USER], "tools": [tool], "max_tokens": 4000}
    return MESSAGES, MessageCreateParamsStreaming, base, in_messages


async def to_instance(incoming, connection):
    with reading:
        planned = await plan_for(incoming.dialect, incoming.features, connection, AsyncMock())
        if planned.passthrough and incoming.features.sampling.stop:
            translate = await needs_translation(incoming, planned.plan)
            asked = (incoming.dialect, incoming.features, connection, AsyncMock(), translate)
            planned = await plan_for(*asked)
    if planned.passthrough:
        outgoing, _, lost = await passthrough.prepare(incoming, planned)
        call = passthrough.Passthrough(incoming, connection, planned, outgoing)
    else:
        request, lost = await translation.prepare(incoming, planned)
        call = translation.Translation(incoming, connection, request).call
    http, steps = connection.address(call.outgoing), [type(step).__name__ for step in call.steps]
    told = lost | losses.of_verdicts(call.reply.notices, incoming.features.wanted)
    return Outcome.of([http.url, http.headers, http.body, steps], told)


async def to_agent(incoming, connection):
    prompt, features = incoming.prompt, incoming.features
    cap, tools = features.sampling.max_output_tokens, features.tools
    taken = {key: feature.value for key, feature in agent_model.honoured(features).items()}
    choice = features.tool_choice if tools else None
    given = msgspec.to_builtins([prompt.system, prompt.messages, cap, tools, choice, taken])
    return Outcome.of(given, agent_model.overridden(incoming))


@pytest.fixture(autouse=True)
def without_storage(monkeypatch):
    async def nothing(*args):
        return {}

    monkeypatch.setattr(state, "recall", nothing)
    monkeypatch.setattr(state, "not_owned", nothing)
    monkeypatch.setattr(Key, "skips_route", lambda key, model: False)
    # The samples are no real PDFs.
    monkeypatch.setattr(translation, "extract_text", lambda _, data: (b64encode(data).decode(), ""))


def swept(name, door, connection=None):
    dialect, shape, base, complete = request_type(name)
    key = Key(title="Sweep")

    async def send(body):
        raw = json.dumps(complete(body)).encode()
        try:
            incoming = GatewayRequest(SimpleNamespace(headers={}, outlet=None), dialect, key, raw)
            return await door(incoming, connection)
        except Problem as problem:
            assert problem.status == 400
            return REFUSED

    if not connection or connection.target.abilities.tools == "none":
        del base["tools"]  # or their loss would be no news
    sweep = Sweep(send, "|".join(EXEMPT))
    asyncio.run(sweep.walk(shape, base | {"model": "swept", "stream": True}))
    return sweep


def could_take(sweep, wire):
    """The paths that are reported dropped under a name that the target's SDK has too."""
    theirs = names_in_request(wire)
    theirs = theirs.union(*(names for names in SYNONYMS if names & theirs))
    return sorted(
        path
        for path, told in sweep.told.items()
        for value in told
        if value.endswith("_dropped") and to_snake(value.removesuffix("_dropped")) in theirs
    )


def assert_conserved(sweep):
    assert sorted(sweep.silent) == []
    assert UNKNOWN in sweep.arrived | sweep.named
    # Refusing everything would lose nothing either.
    assert len(sweep.refused) < len(sweep.arrived | sweep.named)


@pytest.mark.parametrize(("vendor", "model", "wire"), TARGETS)
@pytest.mark.parametrize("name", DIALECTS)
def test_nothing_vanishes_on_the_way_to_an_instance(name, vendor, model, wire):
    options = {"project": "swept"} if vendor == "vertex" else None
    connection = connect(vendor, model, wire=wire, options=options, gates=list(registry()))
    assert_conserved(sweep := swept(name, to_instance, connection))
    lacks = MODELS_LACK.get(connection.endpoint.model)
    # The SDKs describe their own vendors, and what passes through is not Turing's to carry.
    if lacks and wire != request_type(name)[0].wire and (vendor, wire) != ("ollama", "openai-chat"):
        excused = "|".join([*NAMESAKES, *GAPS, lacks])
        assert [path for path in could_take(sweep, wire) if not re.search(excused, path)] == []


@pytest.mark.parametrize("name", DIALECTS)
def test_nothing_vanishes_on_the_way_to_an_agent(name):
    assert_conserved(swept(name, to_agent))


@pytest.mark.parametrize("vendor", ["openai", "gemini", "ollama"])
def test_nothing_vanishes_from_a_request_for_embeddings(vendor):
    from openai.types import EmbeddingCreateParams

    protocol = connect(vendor).endpoint.wire.embeddings

    async def send(body):
        raw = json.dumps(body).encode()
        asked = msgspec.json.decode(raw, type=embeddings.Embedding)
        call = protocol.build("swept", asked.inputs(), asked.dimensions)
        # Turing spells the vectors itself.
        return Outcome.of([call.body, asked.encoding_format], embeddings.unread(raw))

    sweep = Sweep(send, "|".join(EXEMPT))
    asyncio.run(sweep.walk(EmbeddingCreateParams, {"model": "swept", "input": "Hello"}))
    assert_conserved(sweep)
