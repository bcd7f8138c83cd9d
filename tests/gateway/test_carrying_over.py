"""A client's parameters reach another vendor in that vendor's words, valid by its SDK."""

import json
from base64 import b64encode
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from capabilities.events import TextDelta
from llm_instances.models import InstanceCapability
from llm_instances.steps.stop_sequences import Stopper
from llm_instances.usage.models import UsageRecord
from tests.support import completions_client as chat
from tests.support.chat import dialect
from tests.support.gateway import both_ways, degraded, make_route
from tests.support.images import PIXEL_BASE64
from tests.support.live import make_instance
from tests.support.provider import Answer, sse

MODELS = {
    "gpt": ("openai", "gpt-5.6-terra", "openai-responses"),
    "gpt-chat": ("openai", "gpt-4.1", "openai-chat"),
    "gpt-5-chat": ("openai", "gpt-5.2", "openai-chat"),
    "gpt-audio": ("openai", "gpt-audio", "openai-chat"),
    "gpt-hears": ("openai", "gpt-audio", "openai-responses"),
    "claude": ("anthropic", "claude-sonnet-4-5", "anthropic"),
    "converse": ("bedrock", "us.anthropic.claude-sonnet-4-5", "bedrock-converse"),
    "nova": ("bedrock", "amazon.nova-2-lite-v1:0", "bedrock-converse"),
    "gemini": ("gemini", "gemini-3-flash", "gemini"),
    "gemini-2": ("gemini", "gemini-2.5-flash", "gemini"),
    "gemini-2.0": ("gemini", "gemini-2.0-flash", "gemini"),
    "ollama": ("ollama", "llama3.2", "ollama"),
    "deepseek": ("deepseek", "deepseek-chat", "openai-chat"),
}
CLOSED = {"type": "object", "properties": {"q": {"type": "string"}}, "required": ["q"]}
STRICT = {"type": "function", "function": {"name": "find", "parameters": CLOSED, "strict": True}}
CLAUDES = {"name": "find", "input_schema": CLOSED, "strict": True}
SOUND = b64encode(b"RIFF sound").decode()
FILM = {"type": "video_url", "video_url": {"url": f"data:video/mp4;base64,{SOUND}"}}
HEARD = {"type": "input_audio", "input_audio": {"data": SOUND, "format": "wav"}}
CLIP = {"type": "input_audio", "audio_url": f"data:audio/wav;base64,{SOUND}"}
BRIEFLY = {"prompt_cache_retention": "in_memory", "prompt_cache_key": "mine"}
DIALS = {"seed": 7, "presence_penalty": 0.5, "top_k": 40}


def showing(*parts):
    return {"messages": [{"role": "user", "content": list(parts)}]}


def picture(detail):
    url = f"data:image/png;base64,{PIXEL_BASE64}"
    return {"type": "image_url", "image_url": {"url": url, "detail": detail}}


def config(**fields):
    return {"generationConfig": fields}


def inline(kind, data, **fields):
    return {"contents": [{"parts": [{"inlineData": {"mimeType": kind, "data": data}, **fields}]}]}


def instance(model, provider, gates=()):
    vendor, name, wire = MODELS[model]
    return make_instance(vendor, provider.url, gates, model_name=name, wire=wire)


def send(gateway, door, name, fields):
    if door == "gemini":
        return gateway.gemini(name, {"contents": [{"parts": [{"text": "Hi"}]}]} | fields)
    hello = {"messages": [{"role": "user", "content": "Hi"}]}
    path, least = {
        "chat": ("/chat/completions", hello),
        "messages": ("/messages", hello | {"max_tokens": 100}),
        "responses": ("/responses", {"input": "Hi", "store": False}),
    }[door]
    return gateway.post(path, least | fields | {"model": name})


@pytest.fixture
def exchange(gateway, provider):
    def exchange(door, model, fields, answer=None, gates=()):
        theirs = dialect(MODELS[model][2])
        provider.answer(answer or theirs.says("{}", stream=False))
        reply = send(gateway, door, instance(model, provider, gates).slug, fields)
        assert reply.status_code == 200, reply.text
        if model != "deepseek":
            theirs.check(provider.bodies[-1])
        return reply, provider.bodies[-1]

    return exchange


def at(body, path):
    for step in path.split("."):
        body = body[int(step)] if step.isdecimal() else body.get(step)
    return body


@pytest.mark.parametrize(
    ("door", "model", "fields", "arrives"),
    [
        (
            "chat",
            "gemini-2.0",
            DIALS,
            {"generationConfig": {"seed": 7, "topK": 40, "presencePenalty": 0.5}},
        ),
        ("chat", "gpt", {"metadata": {"job": "7"}}, {"metadata": {"job": "7"}, "store": False}),
        ("chat", "converse", {"metadata": {"job": "7"}}, {"requestMetadata": {"job": "7"}}),
        ("responses", "gpt-chat", BRIEFLY, BRIEFLY),
        ("chat", "gpt", {"prompt_cache_options": {"mode": "implicit", "ttl": "30m"}}, {}),
        ("chat", "ollama", DIALS, {"options.seed": 7, "options.presence_penalty": 0.5}),
        (
            "gemini",
            "gpt-chat",
            config(seed=0, frequencyPenalty=1),
            {"seed": 0, "frequency_penalty": 1},
        ),
        ("gemini", "claude", config(topK=40.0), {"top_k": 40}),
        ("messages", "converse", {"top_k": 5}, {"additionalModelRequestFields.top_k": 5}),
        ("chat", "gpt", {"verbosity": "low"}, {"text.verbosity": "low"}),
        ("responses", "gpt-5-chat", {"text": {"verbosity": "low"}}, {"verbosity": "low"}),
        (
            "chat",
            "claude",
            {"tools": [STRICT], "parallel_tool_calls": False},
            {
                "tools.0.strict": True,
                "tool_choice": {"type": "auto", "disable_parallel_tool_use": True},
            },
        ),
        (
            "messages",
            "gpt",
            {
                "tools": [CLAUDES],
                "tool_choice": {"type": "auto", "disable_parallel_tool_use": True},
            },
            {"tools.0.strict": True, "parallel_tool_calls": False},
        ),
        ("chat", "converse", {"tools": [STRICT]}, {"toolConfig.tools.0.toolSpec.strict": True}),
        (
            "chat",
            "gemini",
            {"tools": [STRICT]},
            {"toolConfig.functionCallingConfig.mode": "VALIDATED"},
        ),
        (
            "gemini",
            "gpt",
            {
                "tools": [
                    {"functionDeclarations": [{"name": "find", "responseJsonSchema": CLOSED}]}
                ],
                "toolConfig": {"functionCallingConfig": {"mode": "VALIDATED"}},
            },
            {"tools.0.strict": True, "tools.0.output_schema": CLOSED},
        ),
        ("chat", "gpt", showing(picture("original")), {"input.0.content.0.detail": "original"}),
        (
            "chat",
            "gemini",
            showing(picture("low")),
            {"contents.0.parts.0.mediaResolution.level": "MEDIA_RESOLUTION_LOW"},
        ),
        (
            "chat",
            "gemini-2",
            showing(picture("low")),
            {"generationConfig.mediaResolution": "MEDIA_RESOLUTION_LOW"},
        ),
        (
            "gemini",
            "gpt-chat",
            inline("image/png", PIXEL_BASE64) | config(mediaResolution="MEDIA_RESOLUTION_LOW"),
            {"messages.0.content.0.image_url.detail": "low"},
        ),
        (
            "chat",
            "gemini",
            showing(HEARD, FILM),
            {
                "contents.0.parts.0.inlineData": {"mimeType": "audio/wav", "data": SOUND},
                "contents.0.parts.1.inlineData.mimeType": "video/mp4",
            },
        ),
        ("chat", "gpt-hears", showing(HEARD), {"input.0.content.0": CLIP}),
        (
            "responses",
            "gemini",
            {"input": [{"role": "user", "content": [CLIP | {"format": {"type": "audio/wav"}}]}]},
            {"contents.0.parts.0.inlineData": {"mimeType": "audio/wav", "data": SOUND}},
        ),
        ("gemini", "gpt-audio", inline("audio/wav", SOUND), {"messages.0.content.0": HEARD}),
        (
            "gemini",
            "nova",
            inline("video/mp4", SOUND),
            {"messages.0.content.0.video.format": "mp4"},
        ),
        (
            "chat",
            "gemini",
            {"response_format": {"type": "json_object"}},
            {"generationConfig": {"responseMimeType": "application/json"}},
        ),
        ("chat", "ollama", {"response_format": {"type": "json_object"}}, {"format": "json"}),
        (
            "gemini",
            "deepseek",
            config(responseMimeType="application/json"),
            {"response_format.type": "json_object", "messages.0.content": "Answer in JSON."},
        ),
        (
            "gemini",
            "ollama",
            config(
                response_format={
                    "text": {"mime_type": "APPLICATION_JSON", "schema": {"properties": {"a_b": {}}}}
                }
            ),
            {"format.properties": {"a_b": {}}},
        ),
        ("gemini", "nova", {"serviceTier": "flex"}, {"serviceTier.type": "flex"}),
        ("chat", "nova", {"service_tier": "priority"}, {"serviceTier.type": "priority"}),
    ],
)
def test_it_arrives_with_no_loss(exchange, door, model, fields, arrives):
    reply, sent = exchange(door, model, fields)
    assert {path: at(sent, path) for path in arrives} == arrives
    assert degraded(reply) == []


@pytest.mark.parametrize(
    ("door", "model", "fields", "lost", "absent"),
    [
        ("chat", "claude", {"seed": 7}, "seed_dropped", "seed"),
        ("chat", "gemini", {"seed": 2**40}, "seed_dropped", "seed"),
        ("gemini", "gpt-chat", config(topK=64), "topK_dropped", "top_k"),
        ("chat", "claude", {"top_k": 5, "reasoning_effort": "low"}, "top_k_dropped", "top_k"),
        ("chat", "claude", showing(picture("low")), "detail_dropped", "low"),
        ("chat", "gemini-2", showing(picture("low"), picture("high")), "detail_dropped", "MEDIA"),
        ("chat", "claude", showing(HEARD), "input_audio_dropped", SOUND),
        ("chat", "ollama", {"tools": [STRICT]}, "strict_dropped", "strict"),
        (
            "messages",
            "gpt-chat",
            {"tools": [CLAUDES | {"input_schema": CLOSED | {"required": []}}]},
            "strict_dropped",
            "strict",
        ),
    ],
)
def test_what_a_model_would_refuse_is_named(exchange, door, model, fields, lost, absent):
    reply, sent = exchange(door, model, fields)
    assert degraded(reply) == [lost] and absent not in json.dumps(sent)


def test_claude_is_sent_no_more_strict_tools_than_it_takes(exchange):
    tools = [STRICT | {"function": STRICT["function"] | {"name": f"t{n}"}} for n in range(22)]
    reply, sent = exchange("chat", "claude", {"tools": tools})
    assert ["strict" in tool for tool in sent["tools"]] == [True] * 20 + [False] * 2
    assert degraded(reply) == ["strict_dropped"]


def test_a_bad_value_is_refused_by_its_name(gateway, provider):
    reply = send(gateway, "gemini", instance("ollama", provider).slug, config(seed="seven"))
    assert reply.status_code == 400 and "generationConfig.seed" in reply.text


def test_a_route_gives_sound_to_a_model_that_hears(gateway, provider):
    provider.answer(dialect("gemini").says("Hi", stream=False))
    name = make_route(instance("claude", provider), instance("gemini", provider))
    assert degraded(send(gateway, "chat", name, showing(HEARD))) == []


def test_a_refusal_of_penalties_is_learnt(gateway, provider):
    refusal = {"error": {"code": 400, "message": "Penalty is not enabled for this model"}}
    provider.answer(Answer(refusal, status=400), dialect("gemini").says("Hi", stream=False))
    reply = send(gateway, "chat", instance("gemini-2.0", provider).slug, DIALS)
    assert (reply.status_code, degraded(reply)) == (200, ["presence_penalty_dropped"])


def test_log_probabilities_come_back_from_gemini(exchange):
    token = {"token": "Hi", "logProbability": -0.5}
    result = {"chosenCandidates": [token], "topCandidates": [{"candidates": [token]}]}
    answer = dialect("gemini").reply({"text": "Hi"}, stream=False, logprobsResult=result)
    reply, sent = exchange("chat", "gemini", {"logprobs": True, "top_logprobs": 1}, answer)
    assert sent["generationConfig"] == {"responseLogprobs": True, "logprobs": 1}
    assert at(reply.json(), "choices.0.logprobs.content.0.top_logprobs.0.logprob") == -0.5


def test_log_probabilities_go_back_to_a_gemini_client(exchange):
    line = dialect("ollama").line("Hi", done=True) | {"logprobs": [{"token": "Hi", "logprob": -1}]}
    reply, sent = exchange("gemini", "ollama", config(responseLogprobs=True), Answer(line))
    chosen = at(reply.json(), "candidates.0.logprobsResult.chosenCandidates")
    assert sent["logprobs"] and chosen == [{"token": "Hi", "logProbability": -1}]


@pytest.mark.parametrize(
    ("door", "model", "fields", "key"),
    [
        ("chat", "gemini", {"logprobs": True}, "logprobs"),
        ("gemini", "gemini", config(responseLogprobs=True), "logprobs"),
        ("chat", "nova", {"service_tier": "priority"}, "bedrock-service-tier"),
        (
            "gemini",
            "gemini",
            config(responseFormat=[{"text": {"schema": CLOSED}}]),
            "structured-outputs",
        ),
    ],
)
def test_a_veto_binds_what_is_carried(gateway, provider, door, model, fields, key):
    provider.answer(*[dialect(MODELS[model][2]).says("Hi", stream=False)] * 2)
    vetoing = instance(model, provider, [key])
    vetoing.gates.update(enabled=False)
    assert len(degraded(send(gateway, door, vetoing.slug, fields))) == 1
    send(gateway, door, vetoing.slug, {})
    assert provider.bodies[0] == provider.bodies[1]


@both_ways
@pytest.mark.parametrize("model", ["gpt", "gpt-5-chat"])
def test_turing_stops_a_reply_where_the_wire_cannot(gateway, provider, model, stream):
    text, theirs = "One, two. Observation: three, four.", dialect(MODELS[model][2])
    provider.answer(theirs.says(text, stream=stream, usage=(10, 77)))
    name = instance(model, provider).slug
    said = chat.ask(gateway.openai(), name, stop=["Observation:"], stream=stream)
    assert (said.text, said.degraded) == ("One, two. ", ["stop_adjusted"])
    assert "stop" not in provider.bodies[0]
    assert UsageRecord.objects.get().output_tokens == 77


def test_a_stop_is_found_across_the_reads_of_a_slow_stream(gateway, provider):
    chunk = dialect("openai-chat").chunk
    pieces = [chunk({"content": text}) for text in ("One. ", "Two. EN", "D Three.", " Four.")]
    slowly = [step for piece in pieces for step in (piece, 0.03)]
    provider.answer(sse(*slowly, chunk({}, "stop"), "data: [DONE]\n\n"))
    name = instance("gpt-5-chat", provider).slug
    assert chat.ask(gateway.openai(), name, stop=["END"], stream=True).text == "One. Two. "


def test_a_call_after_the_stop_is_not_made(exchange):
    answer = dialect("openai-responses").calls(("c1", "find", {}), stream=False, text="A END B")
    reply, _ = exchange("messages", "gpt", {"stop_sequences": ["END"], "tools": [CLAUDES]}, answer)
    said = reply.json()
    assert (said["stop_reason"], said["stop_sequence"]) == ("stop_sequence", "END")
    assert [block.get("text") for block in said["content"]] == ["A "]


@given(
    st.text("abc", max_size=12),
    st.lists(st.text("abc", min_size=1, max_size=4), min_size=1, max_size=3),
    st.sets(st.integers(0, 12)),
)
def test_a_stop_is_found_however_the_text_is_split(text, stops, cuts):
    written = (text[:end] for end in range(len(text) + 1))
    stopped = next((so_far for so_far in written if so_far.endswith(tuple(stops))), None)
    expected = min((stopped.removesuffix(stop) for stop in stops), key=len) if stopped else text
    stopper = Stopper(stops)
    deltas = [TextDelta(text[a:b]) for a, b in pairwise(sorted({0, 12, *cuts}))]
    passed = [*stopper.events(deltas), *stopper.release(len(stopper.held))]
    assert "".join(event.delta for event in passed) == expected


@pytest.mark.parametrize("door", ["chat", "responses"])
def test_a_named_tool_choice_is_no_loss(exchange, door):
    function = {"name": "find"}
    tool = {"type": "function", **({"function": function} if door == "chat" else function)}
    answer = dialect("anthropic").calls(("c1", "find", {}), stream=False)
    reply, sent = exchange(door, "claude", {"tools": [tool], "tool_choice": tool}, answer)
    assert (sent["tool_choice"], degraded(reply)) == ({"type": "tool", "name": "find"}, [])


@pytest.mark.parametrize("is_vetoed", [False, True])
@pytest.mark.parametrize(
    ("door", "model", "fields", "gate"),
    [
        ("chat", "claude", {"user": "ada"}, "anthropic-user-id"),
        ("messages", "gpt", {"metadata": {"user_id": "ada"}}, "safety-identifier"),
    ],
)
def test_the_end_user_arrives_as_a_hash(gateway, provider, door, model, fields, gate, is_vetoed):
    theirs, made = dialect(MODELS[model][2]), instance(model, provider)
    provider.answer(theirs.says("Hi", stream=False))
    InstanceCapability.put(made, gate, not is_vetoed, None)
    assert degraded(send(gateway, door, made.slug, fields)) == []
    theirs.check(sent := provider.bodies[0])
    told = sent.get("safety_identifier") or sent.get("metadata", {}).get("user_id", "")
    assert len(told) == (0 if is_vetoed else 32)


@pytest.mark.parametrize("model", ["gemini", "deepseek"])
def test_a_penalty_that_would_be_refused_or_ignored_is_told_of(exchange, model):
    fields = config(presencePenalty=1) if model == "deepseek" else {"presence_penalty": 1}
    reply, sent = exchange("gemini" if model == "deepseek" else "chat", model, fields)
    assert "enalty" in degraded(reply)[0]
    assert "enalty" not in str(sent)
