"""A key names only its own things in a provider's account."""

import re
import typing

import pytest
from anthropic.types.beta.message_create_params import MessageCreateParamsBase
from openai.types.chat.completion_create_params import CompletionCreateParamsBase
from openai.types.responses.response_create_params import ResponseCreateParamsBase
from typing_extensions import is_typeddict

from llm_instances.models import InstanceCapability
from tests.support.chat import dialect, instance_on
from tests.support.gateway import Gateway, both_ways, degraded
from tests.support.live import make_agent
from tests.support.provider import Answer
from turing.gateway.provider_ids import ID_FIELDS, named_in

PATHS = {
    "anthropic": "/messages",
    "openai-chat": "/chat/completions",
    "openai-responses": "/responses",
}
GATES = {
    "anthropic": ["anthropic-code-execution", "anthropic-skills"],
    "openai-responses": [
        "openai-code-interpreter",
        "openai-file-search",
        "openai-image-generation",
    ],
}
ID = "theirs_1"
CODE = {"type": "code_execution_20250825", "name": "code_execution"}
DOCUMENT = {"type": "document", "source": {"type": "file", "file_id": ID}}
FILE = {"type": "input_file", "file_id": ID}
HELLO = {"role": "user", "content": "Hello"}


def user(*content):
    return [{"role": "user", "content": list(content)}]


def post(gateway, wire, model, path=None, **fields):
    body = (
        {"input": "Hello"}
        if wire == "openai-responses"
        else {"messages": [HELLO], "max_tokens": 99}
    )
    return gateway.post(path or PATHS[wire], {"model": model} | body | fields)


NAMING = [
    ("anthropic", {"messages": user(DOCUMENT)}),
    (
        "anthropic",
        {"messages": user({"type": "tool_result", "tool_use_id": "t", "content": [DOCUMENT]})},
    ),
    ("anthropic", {"messages": user({"type": "container_upload", "file_id": ID}), "tools": [CODE]}),
    ("anthropic", {"container": {"skills": [{"type": "custom", "skill_id": ID}]}, "tools": [CODE]}),
    ("openai-chat", {"messages": user({"type": "file", "file": {"file_id": ID}})}),
    ("openai-chat", {"messages": [HELLO, {"role": "assistant", "audio": {"id": ID}}, HELLO]}),
    ("openai-chat", {"audio": {"format": "wav", "voice": {"id": ID}}}),
    ("openai-chat", {"extra_body": {"google": {"Cached_Content": ID}}}),
    ("openai-responses", {"input": user(FILE)}),
    ("openai-responses", {"input": [HELLO, {"type": "code_interpreter_call", "container_id": ID}]}),
    (
        "openai-responses",
        {"input": [{"type": "function_call_output", "call_id": "c", "output": [FILE]}]},
    ),
    ("openai-responses", {"tools": [{"type": "file_search", "vector_store_ids": [ID]}]}),
    (
        "openai-responses",
        {"tools": [{"type": "image_generation", "input_image_mask": {"file_id": ID}}]},
    ),
    (
        "openai-responses",
        {"tools": [{"type": "code_interpreter", "container": {"type": "auto", "file_ids": [ID]}}]},
    ),
]


@pytest.mark.parametrize(("wire", "fields"), NAMING)
def test_an_id_is_forwarded_only_once_an_operator_allows_it(live, provider, wire, fields):
    provider.default = dialect(wire).says("Hi", stream=False)
    model = instance_on(wire, provider, gates=GATES.get(wire, ())).slug
    refused = post(Gateway.open(live, provider_ids=["other"]), wire, model, **fields)
    assert (refused.status_code, ID in refused.text, provider.requests) == (403, True, [])
    assert post(Gateway.open(live, provider_ids=[ID]), wire, model, **fields).status_code == 200
    assert ID in provider.requests[0].data.decode()


def test_counting_tokens_reads_no_file_either(gateway, provider):
    model = instance_on("anthropic", provider).slug
    refused = post(gateway, "anthropic", model, "/messages/count_tokens", messages=user(DOCUMENT))
    assert (refused.status_code, provider.requests) == (403, [])


def test_a_gates_list_allows_its_ids(gateway, provider):
    provider.default = dialect("openai-responses").says("Hi", stream=False)
    instance = instance_on("openai-responses", provider)
    InstanceCapability.put(instance, "openai-file-search", True, {"vectorStoreIds": ["vs_1"]})
    tools = [{"type": "file_search", "vector_store_ids": ["vs_1", ID]}]
    post(gateway, "openai-responses", instance.slug, tools=tools).raise_for_status()
    assert provider.bodies[0]["tools"][0]["vector_store_ids"] == ["vs_1"]


@both_ways
def test_a_file_is_open_to_the_key_whose_call_made_it(live, gateway, provider, stream):
    claude = dialect("anthropic")
    made = [{"type": "code_execution_output", "file_id": ID}]
    result = {"type": "code_execution_result", "stdout": "", "stderr": "", "return_code": 0}
    call = {"type": "server_tool_use", "id": "s", "name": "code_execution", "input": {}}
    block = {"type": "code_execution_tool_result", "tool_use_id": "s"}
    provider.answer(
        claude.reply(call, block | {"content": result | {"content": made}}, stream=stream)
    )
    provider.default = claude.says("Hi", stream=False)
    model = instance_on("anthropic", provider, gates=GATES["anthropic"]).slug
    post(gateway, "anthropic", model, tools=[CODE], stream=stream).raise_for_status()
    again = [
        post(each, "anthropic", model, messages=user(DOCUMENT))
        for each in (gateway, Gateway.open(live))
    ]
    assert [reply.status_code for reply in again] == [200, 403]


def test_audio_is_open_to_the_key_that_it_was_spoken_to(live, gateway, provider):
    said = {"role": "assistant", "audio": {"id": ID, "transcript": "Hi", "data": "AAAA"}}
    provider.default = Answer({"choices": [{"index": 0, "message": said, "finish_reason": "stop"}]})
    model = instance_on("openai-chat", provider).slug
    post(
        gateway, "openai-chat", model, audio={"voice": "alloy", "format": "wav"}
    ).raise_for_status()
    history = [HELLO, {"role": "assistant", "audio": {"id": ID}}, HELLO]
    again = [
        post(each, "openai-chat", model, messages=history) for each in (gateway, Gateway.open(live))
    ]
    assert [reply.status_code for reply in again] == [200, 403]


def test_a_hint_about_anothers_message_is_dropped(live, gateway, provider):
    provider.default = dialect("anthropic").says("Hi", stream=False)
    model = instance_on("anthropic", provider).slug
    first = post(gateway, "anthropic", model, diagnostics={"previous_message_id": None}).json()
    hint = {"previous_message_id": first["id"]}
    again = [
        post(each, "anthropic", model, diagnostics=hint) for each in (gateway, Gateway.open(live))
    ]
    assert [*map(degraded, again)] == [[], ["previous_message_id_dropped"]]
    assert [body["diagnostics"] for body in provider.bodies[1:]] == [hint, dict.fromkeys(hint)]


@pytest.mark.parametrize(
    "url", ["gs://hr/pay.png", "https://generativelanguage.googleapis.com/v1beta/files/a"]
)
@pytest.mark.parametrize("served", ["gemini", "openai-chat", "agent"])
def test_an_address_that_the_provider_opens_as_us_is_an_id(live, provider, url, served):
    wire = served.replace("agent", "gemini")
    provider.default = dialect(wire).says("Hi", stream=False)
    agent = make_agent(instance := instance_on(wire, provider))
    model = "agent/helper" if served == "agent" else instance.slug
    image = user({"type": "image_url", "image_url": {"url": url}})
    for allowed, status in ([], 403), ([f"{url[:-1]}*"], 200):
        (gateway := Gateway.open(live, provider_ids=allowed)).key.agents.add(agent)
        assert post(gateway, "openai-chat", model, messages=image).status_code == status
    assert len(provider.requests) == 1


def test_a_clients_own_data_is_not_taken_for_an_id():
    data = {"file_id": ID}
    call = {"type": "tool_use", "id": "t", "name": "open", "input": data}
    tool = {"name": "open", "input_schema": {"default": data}, "input_examples": [data]}
    assert not [*named_in({"messages": user(call), "tools": [tool], "metadata": data})]


# Fields that look like ids, and why a key may send them.
HARMLESS = {
    "pairs items within one request": "approval_request_id call_id caller_id download_id tab_id "
    "tool_call_id tool_id tool_use_id",
    "the client's own, or public": "connector_id user_id",
    "dropped, with a loss": "comparison_response_id continuation_id previous_message_id",
}


def fields_of(kind, seen):
    if is_typeddict(kind) and kind not in seen:
        seen.add(kind)
        for name, inner in typing.get_type_hints(kind).items():
            yield name
            yield from fields_of(inner, seen)
    for inner in typing.get_args(kind):
        yield from fields_of(inner, seen)


@pytest.mark.parametrize(
    "request_type", [MessageCreateParamsBase, CompletionCreateParamsBase, ResponseCreateParamsBase]
)
def test_every_id_in_the_sdks_is_checked_or_harmless(request_type):
    ids = {name for name in fields_of(request_type, set()) if re.search(r"_ids?$", name)}
    assert "file_id" in ids
    assert ids - ID_FIELDS - set(" ".join(HARMLESS.values()).split()) == set()
