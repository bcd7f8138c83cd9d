"""Retrieve a stored response, list its input, or delete it."""

from functools import partial
from urllib.parse import quote

from django.http import QueryDict

from capabilities.messages import Json
from llm_instances import transport
from llm_instances.budgets.admission import admit_free
from llm_instances.connection import Connection
from llm_instances.models import LlmInstance
from llm_instances.wires.base import Call
from llm_instances.wires.dialect import encode
from llm_instances.wires.errors import ProviderError
from llm_instances.wires.openai_clients import STORE
from llm_instances.wires.openai_responses.inbound.items import as_listed
from turing.core import db
from turing.core.problems import Problem
from turing.core.web.exchange import Exchange
from turing.gateway import access, losses, vetoes
from turing.gateway.losses import Losses
from turing.gateway.models import Key
from turing.gateway.paying import KeyPayer
from turing.gateway.responses import history, store
from turing.gateway.responses.store import Saved

USUAL_PAGE, LARGEST_PAGE = 20, 100


async def retrieve(exchange: Exchange, response_id: str) -> None:
    _, saved = await _find(exchange, response_id)
    if _query(exchange).get("stream", "false").lower() != "false":
        raise _bad_query("stream: a stored response has ended, so ask for it whole.")
    await exchange.respond(200, encode(saved.response()))


async def list_input(exchange: Exchange, response_id: str) -> None:
    """A page of all that the model was given, the items of earlier turns included."""
    key, saved = await _find(exchange, response_id)
    entries: list[history.Entry] = []
    if known := await db.run(partial(history.load, str(key.pk), response_id)):
        entries = known.entries[: len(known.entries) - len(history.made_in(saved.turn))]
    listed: dict[str, Json] = {}
    for item, _, place in entries:
        item_id = place if str(item.get("id")) in listed else str(item.get("id") or place)
        listed[item_id] = as_listed(item, item_id) | {"id": item_id}
    ids, has_more = _page(list(listed), _query(exchange))
    ends = {"first_id": ids[0] if ids else "", "last_id": ids[-1] if ids else ""}
    page = {"object": "list", "data": [listed[id] for id in ids], **ends, "has_more": has_more}
    await exchange.respond(200, encode(page))


async def delete(exchange: Exchange, response_id: str) -> None:
    _, saved = await _find(exchange, response_id)
    await db.commit(partial(store.delete, saved))
    lost = await _delete_at_provider(saved.turn.instance_id, response_id)
    deleted = {"id": response_id, "object": "response.deleted", "deleted": True}
    await exchange.respond(200, encode(deleted), headers=losses.header(lost))


async def _find(exchange: Exchange, response_id: str) -> tuple[Key, Saved]:
    key = await access.authenticate(exchange)
    await admit_free(vars(KeyPayer.of(key, None, "", exchange.headers)))
    if saved := await db.run(partial(store.find, str(key.pk), response_id)):
        return key, saved
    detail = f"This key has no response {response_id[:200]!r}. {await vetoes.why_missing(key)}"
    raise Problem(404, "response_not_found", detail)


def _page(ids: list[str], query: QueryDict) -> tuple[list[str], bool]:
    order, limit = query.get("order", "desc"), query.get("limit", str(USUAL_PAGE))
    if order not in ("asc", "desc"):
        raise _bad_query("order: expected asc or desc.")
    if limit not in map(str, range(1, LARGEST_PAGE + 1)):
        raise _bad_query(f"limit: expected a whole number from 1 to {LARGEST_PAGE}.")
    if order == "desc":
        ids = ids[::-1]
    if after := query.get("after"):
        if after not in ids:
            raise _bad_query("after: this response's input has no item with that id.")
        ids = ids[ids.index(after) + 1 :]
    return ids[: int(limit)], len(ids) > int(limit)


async def _delete_at_provider(instance_id: str, response_id: str) -> Losses:
    """A request that passed through was stored by its provider too, if that one stores any."""
    connection = await db.run(partial(_connection, instance_id)) if instance_id else None
    if not connection or STORE in connection.target.lacks:
        return {}
    call = Call(f"/responses/{quote(response_id, safe='')}", method="DELETE")
    try:
        await transport.fetch(connection, call)
    except ProviderError as error:
        if error.status not in (404, 405):
            return losses.of_names(["provider_deletion"], "The provider may still have its copy.")
    return {}


def _connection(instance_id: str) -> Connection | None:
    instance = LlmInstance.objects.filter(pk=instance_id).first()
    return instance.connection() if instance else None


def _query(exchange: Exchange) -> QueryDict:
    return QueryDict(exchange.scope["query_string"])


def _bad_query(detail: str) -> Problem:
    return Problem(400, "invalid_request", detail)
