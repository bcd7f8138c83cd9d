"""Mantle and Foundry are asked as Anthropic's own clients for them ask."""

import anthropic
import pytest

from llm_instances import transport
from llm_instances.wires.base import Call
from tests.support.calls import connect, request_for, run
from tests.support.chat import dialect
from tests.support.provider import Answer

CLAUDE = dialect("anthropic")
HELLO = [{"role": "user", "content": "Hello"}]
AWS = {"region": "eu-west-1", "accessKeyId": "AKIDEXAMPLE"}
SIGNED = {"aws_region": "eu-west-1", "aws_access_key": "AKIDEXAMPLE", "aws_secret_key": "secret"}
MANTLE = anthropic.AsyncAnthropicBedrockMantle


def gist(seen):
    login = seen.headers.get("authorization", "").partition(",")[0]  # less the signature
    return seen.path, login, seen.headers.get("x-api-key"), seen.json["model"]


@pytest.mark.parametrize(
    ("vendor", "options", "client", "login"),
    [
        ("bedrock-mantle", {"region": "eu-west-1"}, MANTLE, {"api_key": "secret"}),
        ("bedrock-mantle", AWS, MANTLE, SIGNED),
        ("foundry", {}, anthropic.AsyncAnthropicFoundry, {"api_key": "secret"}),
    ],
)
async def test_a_stream_and_a_count_go_where_the_sdks_do(upstream, vendor, options, client, login):
    connection = connect(vendor, url=upstream.url, key="secret", options=options)
    upstream.answer(*[CLAUDE.says("Hi", stream=True), Answer({"input_tokens": 8})] * 2)
    request, wire = request_for(connection, stream=True), connection.endpoint.wire
    assert (await run(connection, request)).reply.message.text == "Hi"
    await transport.fetch(connection, wire.counting(wire.encode(request)))
    CLAUDE.check(upstream.bodies[0])

    asked = {"model": connection.endpoint.model, "messages": HELLO}
    async with client(base_url=f"{upstream.url}/anthropic", **login) as sdk:
        assert [
            event async for event in await sdk.messages.create(**asked, max_tokens=9, stream=True)
        ]
        await sdk.messages.count_tokens(**asked)
    assert list(map(gist, upstream.requests[:2])) == list(map(gist, upstream.requests[2:]))


@pytest.mark.parametrize("path", ["", "/anthropic/", "/anthropic/v1/messages", "/api/projects/p"])
def test_foundry_takes_any_url_that_the_portal_shows(path):
    connection = connect("foundry", url=f"https://r.example{path}")
    assert connection.base_url == "https://r.example/anthropic/v1"


def test_foundry_never_sends_an_entra_secret():
    connection = connect("foundry", url="https://r.example", options={"login": "entra"})
    assert connection.endpoint.api_key not in str(connection.address(Call("/messages", {})))


@pytest.mark.parametrize(
    ("model", "host", "counter"),
    [
        ("claude-opus-4-7", "bedrock-runtime", "bedrock-mantle.eu-west-1.api.aws/anthropic/v1/"),
        ("claude-sonnet-4-6", "bedrock-runtime", "bedrock-runtime.eu-west-1."),
        ("claude-opus-4-7", "bedrock-runtime-fips", "bedrock-runtime-fips.eu-west-1."),
    ],
)
def test_bedrock_has_newer_models_counted_on_mantle_in_its_own_region(model, host, counter):
    connection = connect(
        "bedrock", f"eu.anthropic.{model}", f"https://{host}.eu-west-1.amazonaws.com"
    )
    http = connection.address(Call("/messages/count_tokens", {"messages": HELLO}))  # never sent
    assert http.url.startswith(f"https://{counter}")
    assert counter.startswith(connection.vendor.signing_name(http))
    assert http.body.get("model") == (f"anthropic.{model}" if "mantle" in counter else None)
