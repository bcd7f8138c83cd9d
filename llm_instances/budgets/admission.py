"""Let a model call in, or refuse it, by the budgets that cover it."""

import asyncio
import logging
import uuid
from collections.abc import Mapping
from decimal import Decimal
from functools import partial
from weakref import WeakKeyDictionary, WeakSet

from django.db import Error

from capabilities.plan import Request
from llm_instances.budgets import accounts
from llm_instances.budgets.accounts import Hold
from llm_instances.budgets.claims import Claims, all_budgets, claims_on, price_to_hold
from llm_instances.budgets.periods import Period
from llm_instances.budgets.worst_case import worst_usage
from llm_instances.connection import Connection
from turing.core import config_cache, db
from turing.core.problems import Problem

logger = logging.getLogger(__name__)

RENEW_SECONDS = 20

_running: WeakKeyDictionary[asyncio.AbstractEventLoop, WeakSet[Hold]] = WeakKeyDictionary()
_renewers: set["asyncio.Task[None]"] = set()


async def admit(ids: Mapping[str, str], connection: Connection, request: Request) -> Hold | None:
    """`ids` are those of the call's usage row. Raises a `Problem`; None if no budget applies."""
    if not (claims := await _claims(ids)):
        return None
    worst = worst_usage(request)
    usd = price_to_hold(claims, connection, worst, request.plan)
    hold = Hold(claims, usd, worst.input_tokens + worst.output_tokens)
    try:
        refusal = await db.commit_item(accounts.reserve, hold)
    except asyncio.CancelledError:
        db.commit(partial(accounts.release, hold))
        raise
    if refusal:
        raise refusal
    _keep_alive(hold)
    return hold


async def admit_free(ids: Mapping[str, str]) -> None:
    """For a request that costs nothing and leaves no usage row, so only rate limits count it."""
    rates = [
        (budget, subject)
        for budget, subject in await _claims(ids)
        if budget.period == Period.MINUTE and budget.max_requests is not None
    ]
    if rates and (refusal := await db.commit(partial(_count, Hold(rates, Decimal(0), 0)))):
        raise refusal


def _count(hold: Hold) -> Problem | None:
    [refusal] = accounts.reserve([hold])
    accounts.release(hold)
    return refusal


async def _claims(ids: Mapping[str, str]) -> Claims:
    return claims_on(await config_cache.cached("budgets", all_budgets), ids)


def _keep_alive(hold: Hold) -> None:
    loop = asyncio.get_running_loop()
    if loop not in _running:
        _running[loop] = WeakSet()
        _renewers.add(task := loop.create_task(_renew(loop)))
        task.add_done_callback(_renewers.discard)
    _running[loop].add(hold)


async def _renew(loop: asyncio.AbstractEventLoop) -> None:
    try:
        while _running[loop]:
            await asyncio.sleep(RENEW_SECONDS)
            holds: list[uuid.UUID] = [hold.id for hold in _running[loop]]
            try:
                await db.commit(partial(accounts.renew, holds))
            except Error as error:
                logger.warning("Could not renew the budgets' reservations: %s", error)
    finally:
        del _running[loop]
