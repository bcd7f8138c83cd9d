import re
from pathlib import Path

from django.conf import settings

from agents import files
from agents.chat.contract import MAX_ATTACHMENTS
from agents.mcp_servers import listing
from agents.models import Agent
from llm_instances import calls
from llm_instances.wires import framing
from tests.support.chat import Talk, http_tool
from tests.support.dialects import anthropic
from tests.support.live import make_agent, make_instance
from turing import edge
from turing.core import nesting, outbound
from turing.core.rest.fields import MAX_ITEMS
from turing.gateway import embeddings

PAGE = Path(__file__).parents[2] / "docs" / "limits.md"


def test_the_table_matches_the_code():
    rows = re.findall(r"^\| (.+?) \| ([\d,]+)( MB)?", PAGE.read_text(), re.MULTILINE)
    stated = {what: int(n.replace(",", "")) * (2**20 if mb else 1) for what, n, mb in rows}
    assert stated == {
        "A request's body": settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
        "A pause in a request's body": edge.BODY_SILENCE_SECONDS,
        "The time for a whole body": edge.BODY_SECONDS,
        "JSON nesting": nesting.MAX_DEPTH,
        "Attachments on a chat message": MAX_ATTACHMENTS,
        "One file": files.MAX_FILE_BYTES,
        "Tools in a gateway request or a model call": calls.MAX_TOOLS,
        "HTTP tools, MCP servers or knowledge bases attached to an agent over REST": MAX_ITEMS,
        "Tools of one MCP server": listing.MAX_TOOLS,
        "Inputs to `/v1/embeddings`": embeddings.MOST_INPUTS,
        "One event from a provider, or an unstreamed reply": framing.MAX_EVENT_BYTES,
        "A whole streamed reply from a provider": calls.MAX_REPLY_BYTES,
        "Pages fetched and other tool calls in a turn": Agent().max_tool_calls,
        "One fetched page": outbound.MAX_BYTES,
        "Redirects of a fetched page": outbound.MAX_REDIRECTS,
    }


def test_too_many_tools_reach_no_provider(api, gateway, provider, monkeypatch):
    monkeypatch.setattr(calls, "MAX_TOOLS", 1)
    instance = make_instance(url=provider.url)
    agent = make_agent(instance, tools=[http_tool(provider, name) for name in "ab"])
    assert Talk(api, agent).say()["code"] == "too_many_tools"
    refused = gateway.post("/messages", {"model": instance.slug, "tools": [{}, {}]})
    assert refused.status_code == 400 and "2 tools" in refused.text
    assert not provider.requests


def test_an_endless_reply_is_cut_off_and_not_retried(api, provider, monkeypatch):
    monkeypatch.setattr(calls, "MAX_REPLY_BYTES", 100)
    provider.default = anthropic.says("Hi", stream=True)
    talk = Talk(api, make_agent(make_instance(url=provider.url, max_retries=2)))
    assert "a reply of over" in talk.say()["detail"]
    assert len(provider.requests) == 1
