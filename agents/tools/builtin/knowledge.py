"""A search tool for each knowledge base that an author attached."""

from functools import partial

from agents.knowledge import search
from agents.knowledge.models import KnowledgeBase
from agents.tools.base import Attachment, Context, Output, Supplier, Tool
from capabilities.ask import AttachedTools
from capabilities.messages import Json, Source, ToolSpec

PARAMETERS = {
    "type": "object",
    "properties": {
        "query": {
            "type": "string",
            "minLength": 1,
            "maxLength": search.LONGEST_QUESTION,
            "description": "A question, or the words that the answer is likely to hold.",
        },
        "limit": {
            "type": "integer",
            "minimum": 1,
            "maximum": search.MOST_RESULTS,
            "description": f"How many passages; {search.USUAL_RESULTS} if left out.",
        },
    },
    "required": ["query"],
}


def attachment(base: KnowledgeBase) -> Attachment:
    key, name = base.known_as
    purpose = f"Search “{base.title}” for passages. Cite those you use as [1]. {base.description}"
    spec = ToolSpec(name, purpose.strip(), PARAMETERS)
    run = partial(look_up, base, search.Models.of(base))
    tool = Tool(spec, run, untrusted=True, in_house=True, origin=str(base.pk), read_only=True)
    attached = AttachedTools(key, f"The knowledge base “{base.title}”", (name,))
    return Attachment(attached, (tool,))


async def look_up(
    base: KnowledgeBase, models: search.Models, arguments: Json, context: Context
) -> Output:
    limit = int(arguments.get("limit", search.USUAL_RESULTS))
    found = await search.search(
        base, models, arguments["query"], limit, context.payer, context.mask
    )
    hits = found.results
    sources = [context.number(Source(hit.url, hit.title, hit.text), passage=True) for hit in hits]
    numbered = [f"[{s.number}] {s.title}\n{s.url}\n{s.text}" for s in sources]
    note = " ".join(found.notes)
    if note and hits:
        # A model that cites natively is sent the sources in place of the text.
        sources.append(Source(title="Note on this search", text=note))
    text = "\n\n".join([*(numbered or ["No passage matches."]), note])
    return Output(text.strip(), sources=sources, empty=not hits)


SUPPLIER = Supplier(
    (
        "knowledge_bases__embedding_instance__gates",
        "knowledge_bases__embedding_instance__provider_account",
        "knowledge_bases__rerank_instance__gates",
        "knowledge_bases__rerank_instance__provider_account",
    ),
    lambda agent: map(attachment, agent.knowledge_bases.all()),
)
