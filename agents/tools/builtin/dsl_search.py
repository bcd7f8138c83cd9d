"""Read the Elasticsearch or OpenSearch indexes that an operator names."""

import msgspec

from agents.tools.base import Context, Executor, Output, Tool, ToolError
from agents.tools.services import dsl, elasticsearch
from agents.tools.services.directory import ServiceRequirement
from agents.tools.services.kinds import ELASTICSEARCH
from agents.tools.services.models import Service
from capabilities.catalog.turing_tools import DSL_SEARCH
from capabilities.messages import Json, Source, ToolSpec
from capabilities.verdicts import Obstacle, Reason

MOST_HITS = 50
MOST_SKIPPED = 1000


def _unnamed(services: list[Service], config: Json) -> Obstacle | None:
    named = {name for service in services for name in service.option("indexes")}
    if not (others := [name for name in config.get("indexes", ()) if name not in named]):
        return None
    obstacle = Obstacle(
        Reason.CONFIG_MISSING,
        f"No operator has named {', '.join(others)}, so {DSL_SEARCH.label} cannot read it.",
        "Correct Indexes in the tool's settings, or have an operator add it under Services.",
    )
    if named.isdisjoint(config["indexes"]):
        raise obstacle
    return obstacle


NEED = ServiceRequirement(DSL_SEARCH, (ELASTICSEARCH,), _unnamed)


async def list_indexes(arguments: Json, context: Context) -> Output:
    return Output("\n".join(await _readable(context)))


async def get_mapping(arguments: Json, context: Context) -> Output:
    index = arguments["index"]
    fields = await elasticsearch.fields(await _cluster(index, context), index)
    return Output("\n".join(map(": ".join, fields.items())) or "It has no fields.")


async def search(arguments: Json, context: Context) -> Output:
    index = arguments["index"]
    body = {name: arguments[name] for name in ("query", "aggs", "sort") if arguments.get(name)}
    body |= {"size": int(arguments.get("size", 10)), "from": int(arguments.get("from", 0))}
    if fields := arguments.get("fields"):
        body["_source"] = fields
    found = await elasticsearch.search(await _cluster(index, context), index, body)
    hits, total = found.hits.get("hits", []), found.hits.get("total")
    result: Json = {"total": total}
    if found.timed_out or found.shards.get("failed"):
        result["warning"] = "These results are partial: time ran out, or some shards failed."
    # Before the hits, so that they outlast the cut of a long result.
    if found.aggregations:
        result["aggregations"] = found.aggregations
    result["hits"] = hits
    return Output(
        msgspec.json.encode(result).decode(),
        sources=[Source(title=f"{hit.get('_index')}/{hit.get('_id')}") for hit in hits],
        empty=not (hits or (total.get("value") if isinstance(total, dict) else total)),
    )


async def _readable(context: Context) -> dict[str, Service]:
    """Map the readable indexes by name. Where two clusters share one, the older wins."""
    readable: dict[str, Service] = {}
    for service in await NEED.services(context):
        for name in service.option("indexes"):
            if name in context.config.get("indexes", [name]):
                readable.setdefault(name, service)
    return readable


async def _cluster(index: str, context: Context) -> Service:
    """Find an index's cluster. Only the operator's exact spelling ever reaches a path."""
    readable = await _readable(context)
    if index not in readable:
        names = ", ".join(readable) or "none"
        raise ToolError(f"{index[:100]!r} is not one of this agent's indexes, which are: {names}.")
    return readable[index]


def _spec(name: str, description: str, **properties: Json) -> ToolSpec:
    parameters = {
        "type": "object",
        "properties": {"index": {"type": "string", "description": "As listed."}, **properties},
        "required": ["index"],
        "additionalProperties": False,
    }
    return ToolSpec(name, description, parameters)


LIST = ToolSpec(
    "list_indexes",
    "List the search indexes that you can query.",
    {"type": "object", "properties": {}},
)
MAPPING = _spec("get_index_mapping", "List the fields of a search index, with their types.")
SEARCH = _spec(
    "search_index",
    "Search an index with Elasticsearch's query DSL, without scripts. Read its mapping first.",
    query={"type": "object", "description": f"Made of {', '.join(dsl.QUERIES)}."},
    aggs={"type": "object", "description": "Aggregations by name."},
    sort={"type": "array", "items": {"type": ["object", "string"]}},
    fields={"type": "array", "items": {"type": "string"}, "description": "Return only these."},
    size={"type": "integer", "minimum": 0, "maximum": MOST_HITS},
    **{"from": {"type": "integer", "minimum": 0, "maximum": MOST_SKIPPED}},
)

EXECUTOR = Executor(
    DSL_SEARCH.key,
    (
        Tool(LIST, list_indexes, read_only=True),
        Tool(MAPPING, get_mapping, untrusted=True, read_only=True),
        Tool(SEARCH, search, untrusted=True, read_only=True),
    ),
    reviewer=NEED.reviewer,
)
