"""All that the vendors' SDKs define is handled, or is declined here with a reason.

When an SDK is upgraded, this test names what is new. Beneath a request's top level, the gateway's
`test_conservation` follows each field.
"""

from functools import partial

import pytest
from pydantic.alias_generators import to_camel, to_snake

from capabilities.ask import Sampling, ToolChoice
from capabilities.parameters import PARAMETERS
from capabilities.registry import registry
from llm_instances.vendors import vendors
from llm_instances.wires import wires
from llm_instances.wires.anthropic import reply as messages
from llm_instances.wires.bedrock_converse import reply as converse
from llm_instances.wires.errors import Cause, from_payload
from llm_instances.wires.gemini import reply as gemini
from llm_instances.wires.openai_chat import reply as chat
from llm_instances.wires.openai_responses import reply as responses
from tests.capabilities.test_sdk_tools import FOR_CLIENTS_ONLY, KINDS, kind_sent, sent_for_agents
from tests.support.calls import WEATHER, connect, request_for
from tests.support.sdk_types import bedrock, literals, request_type, tags
from tests.support.sweep import fields_of
from turing.reference.samples import sample_connections, sample_for

HOSTS = {
    "openai-chat": ("openai", "gpt-4.1"),
    "openai-responses": ("openai", "gpt-4.1"),
    "anthropic": ("anthropic", "claude-sonnet-4-5"),
    "gemini": ("gemini", "gemini-2.5-flash"),
    "bedrock-converse": ("bedrock", "amazon.nova-2-lite-v1:0"),
}
PASSES = "It passes through for the vendor's own clients, and has no counterpart for others."
SHARED = "It names what all keys would share at the provider, so the gateway refuses it."
IN_THE_SDK = "The SDK acts on it, or sends it outside the body."
NEVER_ASKED = "It answers only what Turing never asks for. A client that asks gets the bytes."
INPUT = "Only a request holds it."

# By wire and kind: the names that share each reason.
DECLINED = {
    ("openai-chat", "request field"): {
        "audio modalities n": PASSES,
        "functions function_call": "Tools have replaced them, and the gateway's 400 says so.",
    },
    ("openai-responses", "request field"): {
        "access_programs image truncation previous_response_id stream_options": PASSES,
        "prompt": SHARED,
    },
    ("anthropic", "request field"): {
        "billing_policy diagnostics fallback_credit_token resumption": PASSES,
        "server_timeout_minutes service_tier": PASSES,
        "fallbacks": "It reaches another model, past the key's grants. Routes do this job.",
        "thread": SHARED,
        "betas user_profile_id workspace_id": IN_THE_SDK,
    },
    ("gemini", "request field"): {
        "audio_timestamp audio_transcription_config speech_config translation_config": PASSES,
        "enable_affective_dialog enable_enhanced_civic_answers generation_output_config": PASSES,
        "cache_control candidate_count labels model_armor_config": PASSES,
        "model_selection_config routing_config": PASSES,
        "http_options should_return_http_response": IN_THE_SDK,
        "automatic_function_calling automatic_continuation": IN_THE_SDK,
    },
    ("bedrock-converse", "request field"): {
        "model_id": IN_THE_SDK,
        "prompt_variables": "They fill a prompt that AWS stores. An agent holds its own.",
        "additional_model_response_field_paths": "Turing reads no model's own reply fields.",
        "request_metadata project_identifier": "Usage rows say whose a call was.",
    },
    ("bedrock-converse", "tool"): {
        "systemTool": "The SDK names none of these tools, so none can be gated or priced.",
    },
    ("openai-chat", "content block"): {"function_call": NEVER_ASKED},
    ("openai-responses", "content block"): {
        "local_shell_call": NEVER_ASKED,
        "function_call_output computer_call_output custom_tool_call_output": INPUT,
        "local_shell_call_output apply_patch_call_output mcp_approval_response": INPUT,
        "additional_tools configuration_update": INPUT,
    },
    ("anthropic", "content block"): {"fallback": NEVER_ASKED, "container_upload": INPUT},
    ("gemini", "content block"): {
        "fileData audioTranscription": NEVER_ASKED,
        "functionResponse mediaResolution mediaProcessing speechMetadata videoMetadata": INPUT,
        "audioMetadata documentMetadata imageMetadata spreadsheetMetadata": INPUT,
        "thought thoughtSignature": "It marks another part, and goes back in the echo.",
    },
    ("bedrock-converse", "content block"): {
        "image audio video toolResult": NEVER_ASKED,
        "document guardContent cachePoint searchResult toolAddition toolRemoval": INPUT,
    },
    ("openai-chat", "stop reason"): {"function_call": NEVER_ASKED},
    ("gemini", "stop reason"): {
        "FINISH_REASON_UNSPECIFIED OTHER IMAGE_OTHER NO_IMAGE": (
            "It gives no cause to act on. The reply ends, with it as `stopReason`."
        ),
    },
}
# What is no line of a sample request, and where it is written or read.
ELSEWHERE = {
    "openai-chat": {"metadata": "base.Wire.encode", "max_tokens": "openai_chat.request.build"},
    "openai-responses": {"metadata": "base.Wire.encode", "max_tool_calls": "its web search"},
    "gemini": {
        "continuation_token": "gemini.request.build",
        "media_resolution": "gemini.request.file_part",
        "response_format": "gemini.inbound.spelling",
        "store": "gemini.inbound.features",
    },
}


def tools(wire):
    if wire == "bedrock-converse":
        cached = {"tools": [WEATHER], "options": {"prompt-caching": True}}
        request = request_for(connect("bedrock", "claude-sonnet-4-6", wire=wire), **cached)
        entries = wires()[wire].encode(request).body["toolConfig"]["tools"]
        return bedrock().shape_for("Tool").members, {kind for entry in entries for kind in entry}
    sent = {kind_sent(tool, wire) for tool, *_ in sent_for_agents(wire)}
    return [kind for where, kind in KINDS if where == wire], sent | FOR_CLIENTS_ONLY.keys()


def request_fields(wire):
    if wire == "bedrock-converse":
        defined = [*map(to_snake, bedrock().operation_model("ConverseStream").input_shape.members)]
    else:
        defined = [*fields_of(request_type(wire))]
    if wire == "gemini":
        from google.genai.types import GenerationConfigDict

        defined += fields_of(GenerationConfigDict)
    ours = capabilities_of(wire)
    paths = [path for capability in ours for path in capability.triggers.fields]
    paths += [parameter.paths.get(wire, "") for parameter in PARAMETERS.values()]
    gated = {to_snake(path.removeprefix("generationConfig.").partition(".")[0]) for path in paths}
    return defined, gated | names_sent(wire) | ELSEWHERE.get(wire, {}).keys()


def capabilities_of(wire):
    target = connect(*HOSTS[wire], wire=wire).target
    return [each for each in registry().values() if wire in each.wires and each.fits(target)]


def names_sent(wire):
    """The fields of an agent's requests: one with every parameter, and one for each capability."""
    vendor, model = HOSTS[wire]
    full = {"sampling": Sampling(0.5, None, 2000, ("END",)), "tool_choice": ToolChoice("required")}
    asked = partial(request_for, connect(vendor, model, wire=wire), system="Hi", stream=True)
    requests = [asked(tools=[WEATHER], **full), asked(sampling=Sampling(top_p=0.5))]
    for sample in (sample_for(each) for each in capabilities_of(wire)):
        working = filter(sample.works, sample_connections(vendors()[vendor], wire))
        requests += [sample.request(connection) for connection in working][:1]
    bodies = [wires()[wire].encode(request).body for request in requests]
    holders = bodies + [body.get("generationConfig", {}) for body in bodies]
    return {to_snake(name) for holder in holders for name in holder}


def content_blocks(wire):
    from anthropic.types.beta import BetaContentBlock
    from google.genai.types import Part
    from openai.types.chat import ChatCompletionMessage
    from openai.types.responses import ResponseOutputItem

    defined = {
        "openai-chat": ChatCompletionMessage.model_fields.keys() - {"role"},
        "openai-responses": tags(ResponseOutputItem),
        "anthropic": tags(BetaContentBlock),
        "gemini": [*map(to_camel, Part.model_fields)],
        "bedrock-converse": bedrock().shape_for("ContentBlock").members,
    }[wire]
    return defined, {kind for kind in defined if is_read(wire, kind)}


def is_read(wire, kind):
    """Whether the decoder does anything with a block but say that it has no place for it."""
    decoder = wires()[wire].decoder(request_for(connect(*HOSTS[wire], wire=wire)))
    block, filler = {"type": kind}, {kind: {"filler": "filler"}}
    body = {
        "openai-chat": {"choices": [{"message": filler, "finish_reason": "stop"}]},
        "openai-responses": {"output": [block]},
        "anthropic": {"content": [block]},
        "gemini": {
            "candidates": [{"content": {"parts": [{"executableCode": {"code": "1"}}, filler]}}]
        },
        "bedrock-converse": {"output": {"message": {"content": [filler]}}, "stopReason": ""},
    }[wire]
    try:
        decoder.on_body(body)
    except (LookupError, TypeError, AttributeError):
        return True  # it looked into the block, and missed the fields of a real one
    return f"reply-{kind}" not in [notice.key for notice in decoder.reply.notices]


def stop_reasons(wire):
    from anthropic.types.beta import BetaStopReason
    from google.genai.types import FinishReason
    from openai.types.chat.chat_completion import Choice
    from openai.types.responses.response import IncompleteDetails

    defined, *tables = {
        "openai-chat": (
            literals(Choice.model_fields["finish_reason"].annotation),
            *(chat.CUT_SHORT, chat.FAILURES, ["stop", "tool_calls"]),
        ),
        "openai-responses": (
            literals(IncompleteDetails.model_fields["reason"].annotation),
            responses.CUT_SHORT,
        ),
        "anthropic": (literals(BetaStopReason), messages.FINISHES, messages.FAILURES),
        "gemini": ([reason.value for reason in FinishReason], gemini.FINISHES, gemini.FAILURES),
        "bedrock-converse": (
            bedrock().shape_for("StopReason").enum,
            *(converse.FINISHES, converse.FAILURES),
        ),
    }[wire]
    return defined, {reason for table in tables for reason in table}


def error_codes(wire):
    from anthropic.types.shared import ErrorType
    from google.genai._api_client import _RETRY_HTTP_STATUS_CODES
    from openai.types.beta.beta_response_error import BetaResponseError
    from openai.types.responses import ResponseError

    if wire == "gemini":  # its SDK lists no codes, but only the statuses that it retries
        statuses = _RETRY_HTTP_STATUS_CODES
        return statuses, {each for each in statuses if from_payload({"code": each}).retryable}
    hints = [error.model_fields["code"].annotation for error in (ResponseError, BetaResponseError)]
    defined = {
        "openai-responses": [code for hint in hints for code in literals(hint)],
        "anthropic": literals(ErrorType),
        "bedrock-converse": [shape.name for shape in bedrock().error_shapes],
    }[wire]
    return defined, {c for c in defined if from_payload({"code": c}).cause is not Cause.UNKNOWN}


WALKS = {
    "tool": tools,
    "request field": request_fields,
    "content block": content_blocks,
    "stop reason": stop_reasons,
    "error code": error_codes,
}
# Chat Completions has no built-in tools, and no error codes of its own.
NONE = {("openai-chat", "tool"), ("openai-chat", "error code")}


@pytest.mark.parametrize(
    ("wire", "kind"), [(w, k) for w in HOSTS for k in WALKS if (w, k) not in NONE]
)
def test_all_that_an_sdk_defines_is_handled_or_declined(wire, kind):
    defined, handled = WALKS[kind](wire)
    declined = {name for names in DECLINED.get((wire, kind), ()) for name in names.split()}
    assert len(defined) > 2
    # Equal, so that a reason goes when its subject is handled or has left the SDK.
    assert set(defined) - handled == declined
