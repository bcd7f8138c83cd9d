"""Let a key's application pass on what its user thought of a kept exchange."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal
from uuid import UUID

import msgspec

from agents.models import Feedback, SearchEntry, Turn
from agents.models.feedback import MAX_COMMENT
from turing.core import db
from turing.core.problems import Problem
from turing.core.web.exchange import Exchange, parse
from turing.gateway import access
from turing.gateway.models import Key

PATH = "/v1/exchanges/([^/]+)/feedback"
# An exchange is stored just after its reply has gone, so a program's rating can come first.
PAUSES = (0, 0.1, 0.3, 0.6)


class Said(msgspec.Struct, forbid_unknown_fields=True):
    rating: Literal["up", "down"]
    comment: Annotated[str, msgspec.Meta(max_length=MAX_COMMENT)] | None = None


_said = msgspec.json.Decoder(Said)


async def rate(exchange: Exchange, exchange_id: str) -> None:
    key = await access.authenticate(exchange)
    said = parse(await exchange.body(), _said)
    given = {"rating": said.rating, "comment": (said.comment or "").replace("\0", "")}
    await _change(
        key, exchange_id, lambda turn: Feedback.objects.update_or_create(given, turn=turn)
    )
    await exchange.respond(200, msgspec.json.encode(given))


async def take_back(exchange: Exchange, exchange_id: str) -> None:
    key = await access.authenticate(exchange)
    await _change(key, exchange_id, lambda turn: Feedback.objects.filter(turn=turn).delete())
    await exchange.respond(200, msgspec.json.encode({"deleted": True}))


async def _change(key: Key, exchange_id: str, change: Callable[[Turn], object]) -> None:
    for pause in PAUSES if key.review_id else PAUSES[:1]:
        await asyncio.sleep(pause)
        if await db.commit(partial(_change_if_kept, key, exchange_id, change)):
            return
    raise Problem(
        404,
        "exchange_not_found",
        "This key has no such exchange. A key that is open to review keeps them, and names each "
        "in its reply's X-Gateway-Exchange header.",
    )


def _change_if_kept(key: Key, exchange_id: str, change: Callable[[Turn], object]) -> bool:
    try:
        turns = Turn.objects.filter(
            conversation=UUID(exchange_id), conversation__key_id=str(key.pk)
        )
    except ValueError:
        return False
    if turn := turns.only("conversation").last():
        change(turn)
        SearchEntry.outdate(turn)
    return bool(turn)
