"""The reference's limits, held to the code's."""

import re

from django.conf import settings

from agents import files
from agents.bulk.datasets import limits as datasets
from agents.chat.contract import MAX_ATTACHMENTS
from agents.models import Agent
from agents.tools.mcp_servers import listing
from llm_instances import calls
from llm_instances.usage import tags
from llm_instances.usage.tallies import periods
from llm_instances.wires import framing
from tests.docs.examples import DOCS
from turing import edge
from turing.core import nesting, outbound
from turing.core.rest.fields import MAX_ITEMS
from turing.gateway import embeddings
from turing.manifest import reading

PAGE = (DOCS / "reference/limits.md").read_text()


def number(text):
    return int(text.replace(",", ""))


def test_the_first_figure_of_a_row_is_the_codes():
    rows = re.findall(r"^\| (.+?) \| ([\d,]+)( MB)?", PAGE, re.MULTILINE)
    stated = {what: number(n) * (2**20 if mb else 1) for what, n, mb in rows}
    actual = {
        "A request's body, compressed and decompressed": settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
        "A pause in a request's body": edge.BODY_SILENCE_SECONDS,
        "The time for a whole body": edge.BODY_SECONDS,
        "JSON nesting": nesting.MAX_DEPTH,
        "Ids or keys in a list": MAX_ITEMS,
        "Attachments on a chat message": MAX_ATTACHMENTS,
        "Tags on a key, and on a request": tags.MOST,
        "Groups in a usage summary": periods.MOST_GROUPS,
        "One file": files.MAX_FILE_BYTES,
        "The files of a conversation": files.MAX_LOADED_BYTES,
        "Tools in a gateway request or a model call": calls.MAX_TOOLS,
        "Inputs to `/v1/embeddings`": embeddings.MOST_INPUTS,
        "One event from a provider, or an unstreamed reply": framing.MAX_EVENT_BYTES,
        "A whole streamed reply from a provider": calls.MAX_REPLY_BYTES,
        "A configuration file, with its aliases written out": reading.MAX_BYTES,
        "A reply from a page, a service or an HTTP tool": outbound.MAX_BYTES,
        "Its redirects": outbound.MAX_REDIRECTS,
        "Tools of one MCP server": listing.MAX_TOOLS,
        "A dataset's file": datasets.MAX_FILE_BYTES,
        "A dataset": datasets.MAX_ROWS,
    }
    assert {what: stated.get(what) for what in actual} == actual


def test_a_turns_limits_are_the_agents():
    rows = re.findall(r"^\| `(max\w+)` \| ([\d,]+) \| ([\d,]+) \|", PAGE, re.MULTILINE)
    assert len(rows) == 5
    for name, default, most in rows:
        field = Agent._meta.get_field(re.sub("([A-Z])", r"_\1", name).lower())
        bounds = [each.limit_value for each in field.validators if each.code == "max_value"]
        assert (field.default, min(bounds)) == (number(default), number(most)), name
