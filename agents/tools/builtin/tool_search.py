"""Turing's own tool search. `agents.chat.toolbox` sends the model what it finds."""

import asyncio
from collections.abc import Sequence

from agents.tools.base import Context, Executor, Output, Tool
from agents.tools.ranking import best_matches
from capabilities.catalog.turing_tools import TOOL_SEARCH
from capabilities.messages import Json, ToolSpec

USUAL_RESULTS = 5


async def search(arguments: Json, context: Context) -> Output:
    most = context.config.get("maxResults", USUAL_RESULTS)
    found = await asyncio.to_thread(_find, arguments["query"], context.searchable, most)
    if not found:
        return Output("No tool matches. Try other words, in the language of the tools.")
    return Output(f"You can now call: {', '.join(found)}.", found_tools=found)


def _find(query: str, specs: Sequence[ToolSpec], most: int) -> list[str]:
    named = [spec.name for spec in specs if spec.name == query.strip()]
    entries = ((spec.name, _described(spec)) for spec in specs)
    ranked = [specs[place].name for place in best_matches(query, entries, most)]
    return list(dict.fromkeys(named + ranked))[:most]


def _described(spec: ToolSpec) -> str:
    return " ".join([spec.description, *spec.parameters.get("properties", ())])


_SPEC = ToolSpec(
    "search_tools",
    "Find and load more tools. Search before you say that something cannot be done.",
    {
        "type": "object",
        "properties": {
            "query": {"type": "string", "description": "Keywords for the job, or a tool's name."}
        },
        "required": ["query"],
    },
)
EXECUTOR = Executor(TOOL_SEARCH.key, (Tool(_SPEC, search, in_house=True, read_only=True),))
