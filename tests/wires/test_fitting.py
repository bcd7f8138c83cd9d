"""Requests are fitted to each vendor's limits, and each change is told."""

import json
import re
import threading
from base64 import b64decode
from dataclasses import replace
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pypdf import PdfWriter

from capabilities.ask import Sampling, ToolChoice
from capabilities.events import ArgumentsDelta
from capabilities.messages import Echo, File, Message, Text, ToolCall, ToolResult, ToolSpec
from capabilities.strict_schemas import subschemas
from llm_instances.vendors import vendors
from llm_instances.wires.fitting import images, turns
from llm_instances.wires.fitting.media import prepare_media
from llm_instances.wires.names import hashed
from tests.support.calls import WEATHER, connect, request_for, run, sent, user, verdict
from tests.support.dialects import anthropic
from tests.support.images import PIXEL, image, opened

HAIKU, NOVA = "claude-haiku-4-5", "us.amazon.nova-pro-v1:0"
SEEING = frozenset({"image"})
FILTERS = {"type": "object", "properties": {"$top": {"type": "integer"}}}
SEARCH = ToolSpec(
    "search",
    "Finds people.",
    {
        "type": "object",
        "properties": {"filter[name]": {"type": "string"}, "pages": {"items": FILTERS}},
        "required": ["filter[name]"],
    },
)


def assistant(*parts):
    return Message("assistant", [Text(p) if isinstance(p, str) else p for p in parts])


def from_tool(*files):
    result = ToolResult("call_1", "shoot", "Here.", list(files))
    return [user("Look"), assistant(ToolCall("call_1", "shoot")), Message("tool", [result])]


def told(request):
    return [(found.key, found.status) for found in request.losses]


def fitted(connection, request):
    """The neutral request that the wire is given to write."""
    wire, given = connection.endpoint.wire, []
    replace(wire, build=lambda ready: given.append(ready) or wire.build(ready)).encode(request)
    return given[0]


def files(request):
    parts = [part for message in request.messages for part in message.parts]
    parts += [file for part in parts if isinstance(part, ToolResult) for file in part.files]
    return [part for part in parts if isinstance(part, File)]


@pytest.mark.parametrize(
    ("model", "asked", "expected", "key", "status"),
    [
        (("anthropic", HAIKU), {"temperature": 1.3}, {"temperature": 1}, "temperature", "active"),
        (("bedrock", NOVA), {"temperature": 1.3}, {"temperature": 1}, "temperature", "active"),
        (("mistral",), {"temperature": 2}, {"temperature": 1.5}, "temperature", "active"),
        (("mistral",), {"temperature": 0, "top_p": 0.5}, {"temperature": 0}, "top-p", "dropped"),
        (
            ("anthropic",),
            {"stop": ("\n", "END")},
            {"stop": ("END",), "enforced_stop": ("\n",)},
            "stop-sequences",
            "active",
        ),
        (("anthropic",), {"stop": ("\n" * 257,)}, {}, "stop-sequences", "dropped"),
        (
            ("gemini",),
            {"stop": (*"abcdef",)},
            {"stop": (*"abcde",), "enforced_stop": ("f",)},
            "stop-sequences",
            "active",
        ),
        (
            ("kimi",),
            {"stop": ("é" * 17, "a")},
            {"stop": ("a",), "enforced_stop": ("é" * 17,)},
            "stop-sequences",
            "active",
        ),
        (
            ("openai",),
            {"max_output_tokens": 1},
            {"max_output_tokens": 16},
            "max-output-tokens",
            "active",
        ),
    ],
)
def test_a_value_is_brought_within_range_and_told(model, asked, expected, key, status):
    plan = request_for(connect(*model), sampling=Sampling(**asked)).plan
    assert plan.sampling == Sampling(**expected)
    assert [(found.key, found.status) for found in plan.degraded] == [(key, status)]


def test_an_operator_overrides_a_limit():
    connection = connect("anthropic", HAIKU, model_rules={"temperatures": [0, 2]})
    plan = request_for(connection, sampling=Sampling(1.3)).plan
    assert (plan.sampling.temperature, plan.degraded) == (1.3, [])


def test_the_last_tools_are_withheld_but_never_the_chosen_one():
    connection = connect("openai", "gpt-4.1", wire="openai-chat")
    tools = [ToolSpec(f"t{number}", "", {}) for number in range(130)]
    request = request_for(connection, tools=tools, tool_choice=ToolChoice("named", "t129"))
    names = [tool["function"]["name"] for tool in sent(connection, request).body["tools"]]
    assert names == [f"t{number}" for number in (*range(127), 129)]
    assert {found.key for found in request.plan.dropped} == {"tool:t127", "tool:t128"}


def test_openai_is_not_asked_for_a_bare_list():
    options = {"structured-outputs": {"schema": {"type": "array", "items": {"type": "string"}}}}
    plan = request_for(connect("openai"), options=options).plan
    assert verdict(plan, "structured-outputs").status == "dropped"


@pytest.mark.parametrize("stream", [False, True])
async def test_a_property_gets_an_alias_and_the_tool_its_real_name(upstream, stream):
    name, top = hashed("filter[name]"), hashed("$top")
    written = {name: "Ada", "pages": [{top: 3}]}
    upstream.answer(anthropic.calls(("call_1", "search", written), stream=stream))
    connection = connect("anthropic", url=upstream.url)
    done = await run(connection, request_for(connection, tools=[SEARCH], stream=stream))
    schema = upstream.bodies[0]["tools"][0]["input_schema"]
    assert ([*schema["properties"]], schema["required"]) == ([name, "pages"], [name])
    [call] = done.reply.message.calls
    assert call.arguments == {"filter[name]": "Ada", "pages": [{"$top": 3}]}
    assert not any(isinstance(event, ArgumentsDelta) for event in done.events)
    assert [notice.key for notice in done.reply.notices] == ["tool-schemas"]

    history = [user("Find"), assistant(call), Message("tool", [ToolResult(call.id, "search", "1")])]
    body = sent(connection, request_for(connection, history, tools=[SEARCH])).body
    assert body["messages"][1]["content"][0]["input"] == written


def test_thinking_is_replayed_beside_a_fitted_tool():
    connection = connect("anthropic")
    request = request_for(connection, tools=[SEARCH])
    items = [{"type": "thinking", "thinking": "", "signature": "s"}]
    stamp = connection.endpoint.wire.decoder(request).thinking.stamp(items)
    said = Message("assistant", [], Echo(connection.target.origin, items, stamp))
    request.messages = [user("A"), said, user("B")]
    assert sent(connection, request).body["messages"][1]["content"] == items


def test_openai_gets_a_schema_in_the_forms_that_it_takes():
    word = {"type": "string", "pattern": r"^\p{L}+$"}
    either = [{"properties": {"name": word}}, {"properties": {"ids": {"type": "array"}}}]
    connection = connect("openai")
    request = request_for(connection, tools=[ToolSpec("find", "", {"oneOf": either})])
    schema = sent(connection, request).body["tools"][0]["parameters"]
    assert schema["properties"] == {
        "name": {"type": "string", "description": r"(pattern: ^\p{L}+$)"},
        "ids": {"type": "array", "items": {}},
    }
    assert ("oneOf" in schema, "oneOf" in schema["description"]) == (False, True)
    assert told(request) == [("tool-schemas", "replaced")]


@pytest.mark.parametrize(
    ("model", "messages", "expected"),
    [
        (("bedrock", NOVA), [assistant("Hi"), user("A")], [turns.OPENING, "Hi", "A"]),
        (("anthropic",), [user("A"), assistant("It is")], ["A", "It is", turns.GO_ON]),
        (("anthropic", HAIKU), [user("A"), assistant("It is ")], ["A", "It is"]),
        (("anthropic",), [user(" \n")], [turns.EMPTY]),
        (("gemini",), [user("A"), assistant("B"), user("")], ["A", "B", turns.EMPTY]),
    ],
)
def test_a_history_opens_and_ends_as_the_model_needs(model, messages, expected):
    request = request_for(connection := connect(*model), messages)
    assert [message.text for message in fitted(connection, request).messages] == expected
    assert told(request) == [("messages", "replaced")]


def test_an_image_goes_under_its_real_type_with_its_own_bytes():
    connection = connect("anthropic")
    request = request_for(connection, [user("See", File("image/jpeg", data=PIXEL))], inputs=SEEING)
    source = sent(connection, request).body["messages"][0]["content"][1]["source"]
    assert (source["media_type"], b64decode(source["data"])) == ("image/png", PIXEL)
    assert told(request) == [("image-input", "replaced")]


async def test_a_tall_image_is_shrunk_once_and_off_the_event_loop(monkeypatch):
    threads, rewrite = [], images.rewritten
    monkeypatch.setattr(
        images, "rewritten", lambda *given: threads.append(threading.get_ident()) or rewrite(*given)
    )
    connection = connect("anthropic")
    for _ in range(2):
        stored = File("image/png", data=image(40, 9000, noise=True))
        request = request_for(connection, from_tool(stored), inputs=SEEING)
        await prepare_media(request)
        [file] = files(fitted(connection, request))
        assert (opened(file.data).size, opened(stored.data).size) == ((35, 8000), (40, 9000))
        assert told(request) == [("image-input", "replaced")]
    assert len(threads) == 1
    assert threads != [threading.get_ident()]


@pytest.mark.parametrize(
    ("vendor", "data", "kind"),
    [
        ("gemini", image(kind="GIF"), "PNG"),
        ("anthropic", image(kind="BMP"), "PNG"),
        ("anthropic", image(kind="TIFF", mode="CMYK"), "PNG"),
        ("anthropic", image(1200, 1200, noise=True, compress_level=0), "JPEG"),
        (
            "openai",
            image(kind="GIF", save_all=True, append_images=[Image.new("RGB", (1, 1), "red")]),
            "PNG",
        ),
    ],
    ids=["gif", "bmp", "cmyk", "heavy", "animated"],
)
def test_an_image_is_converted(vendor, data, kind):
    connection = connect(vendor)
    request = request_for(connection, from_tool(File("image/gif", data=data)), inputs=SEEING)
    [file] = files(fitted(connection, request))
    assert (file.media_type, opened(file.data).format) == (f"image/{kind.lower()}", kind)
    assert opened(file.data).size == opened(data).size


@pytest.mark.parametrize(
    "file",
    [
        File("image/png", data=b"Not found"),
        File("image/png", data=image(50, 50, noise=True)[:2000]),
        File("image/svg+xml", data=b"<svg/>"),
        File("image/png", data=image(14_000, 14_000, mode="1")),
    ],
    ids=["junk", "cut", "svg", "bomb"],
)
def test_a_tools_unreadable_image_is_left_out(file):
    request = request_for(connection := connect("anthropic"), from_tool(file), inputs=SEEING)
    assert files(fitted(connection, request)) == []
    assert told(request) == [("image-input", "dropped")]


def test_many_images_shrink_and_thinking_signed_over_the_large_ones_is_left_out():
    connection, wide = connect("anthropic"), File("image/png", data=image(4000, 2))
    request = request_for(connection, inputs=SEEING)
    items = [{"type": "thinking", "thinking": "", "signature": "s"}, {"type": "text", "text": "Ok"}]
    stamp = connection.endpoint.wire.decoder(request).thinking.stamp(items)
    said = Message("assistant", [], Echo(connection.target.origin, items, stamp))
    for more, width, replayed in ((19, 4000, items), (20, 2000, items[1:])):
        request.messages = [user("A", wide), said, user("B", *[wide] * more)]
        assert {opened(file.data).width for file in files(fitted(connection, request))} == {width}
        assert sent(connection, request).body["messages"][1]["content"] == replayed


def test_the_latest_images_are_kept():
    shown = [File("image/png", f"{number}.png", PIXEL) for number in range(10)]
    request = request_for(connection := connect("mistral"), [user("See", *shown)], inputs=SEEING)
    assert files(fitted(connection, request)) == shown[2:]
    assert told(request) == [("image-input", "dropped")]


def test_a_pdf_of_too_many_pages_goes_as_text():
    writer = PdfWriter()
    for _ in range(60):
        writer.add_blank_page(10, 10)
    writer.write(buffer := BytesIO())
    pdf = File("application/pdf", "a.pdf", buffer.getvalue(), text="Its words")
    connection, options = connect("anthropic", HAIKU), {"native-pdf": True}
    request = request_for(connection, [user("Read", pdf, pdf)], inputs={"pdf"}, options=options)
    ready = fitted(connection, request)
    assert (files(ready), "Its words" in ready.messages[0].text) == ([pdf], True)
    assert told(request) == [("pdf-input", "replaced")]


MODELS = [(vendor,) for vendor in vendors() if vendor != "scripted"]
MODELS += [("anthropic", HAIKU), ("bedrock", NOVA), ("bedrock", "cohere.command-r-v1:0")]
PICTURES = [image(*size, kind) for size in ((3, 2), (90, 2)) for kind in ("PNG", "GIF", "BMP")]
SMALL = {"maxImageSide": 50, "maxImages": 4, "manyImages": [2, 10], "maxImageBytes": 900}
words = st.text(" \nab[é", max_size=20)
pictures = st.builds(File, st.just("image/jpeg"), data=st.sampled_from(PICTURES))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.sampled_from(MODELS),
    st.builds(
        Sampling,
        st.floats(0, 2),
        st.none() | st.floats(0, 1),
        st.integers(1, 40),
        st.lists(words, max_size=8).map(tuple),
    ),
    st.lists(
        words.map(assistant) | st.builds(lambda t, f: user(t, *f), words, st.lists(pictures)),
        min_size=1,
        max_size=4,
    ),
    st.lists(words, max_size=3),
)
def test_a_fitted_request_satisfies_the_data(model, sampling, messages, names):
    connection = connect(*model, url="http://127.0.0.1:9", model_rules=SMALL)
    inner = {"properties": {name: {} for name in names}}
    tool = ToolSpec("t", "", {"anyOf": [inner], "properties": {"list": {"items": inner}}})
    request = request_for(
        connection, messages, tools=[tool, WEATHER], sampling=sampling, inputs=SEEING
    )
    before = repr(request.messages), json.dumps(tool.parameters)
    ready, can, sampling = (
        fitted(connection, request),
        connection.target.abilities,
        request.plan.sampling,
    )
    assert before == (repr(request.messages), json.dumps(tool.parameters))

    for value, bounds in ((sampling.temperature, can.temperatures), (sampling.top_p, can.top_ps)):
        assert value is None or bounds is None or bounds[0] <= value <= bounds[1]
    assert sampling.max_output_tokens >= can.min_output_tokens
    assert len(sampling.stop) <= (can.max_stop_sequences or 8)
    assert all(stop if can.blank_text else stop.strip() for stop in sampling.stop)

    assert ready.messages[0].role == "user" or not can.opens_with_user
    assert ready.messages[-1].role == "user" or can.prefill != "never"
    assert can.blank_text or all(
        m.text.strip() or m.parts[1:] or not m.text for m in ready.messages
    )

    for schema in (each.parameters for each in ready.tools):
        assert "anyOf" not in schema or "top_level_unions" not in can.schemas_lack
        for name in (name for node in subschemas(schema) for name in node.get("properties", ())):
            assert re.fullmatch(can.property_name_pattern or "(?s).*", name)

    shown = files(ready)
    assert len(shown) <= 4
    for file in shown if can.image_types else ():
        picture = opened(file.data)
        assert file.media_type == picture.get_format_mimetype() in can.image_types
        assert picture.width <= (10 if len(shown) > 2 else 50)
        assert len(file.data) <= 900
    assert shown == files(request) or "image-input" in {
        found.key for found in (*request.losses, *request.plan.degraded)
    }
