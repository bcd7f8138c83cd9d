"""Let a paid call in, or refuse it, by the budgets that cover it."""

import asyncio
import logging
import random
import time
import uuid
from collections import defaultdict
from collections.abc import Mapping
from decimal import Decimal
from functools import partial
from weakref import WeakKeyDictionary, WeakSet

from django.db import Error, transaction
from msgspec.structs import replace

from capabilities.events import Usage
from llm_instances import failover
from llm_instances.budgets import accounts
from llm_instances.budgets.holds import NO_LEEWAY, Amount, Hold, Leeway
from llm_instances.budgets.models import LEDGER_FIELDS, Budget, Scope, Subject, name_subjects
from llm_instances.budgets.periods import Period
from llm_instances.usage.meter import Cost, Purchase
from turing.core import config_cache, db
from turing.core.problems import Problem

logger = logging.getLogger(__name__)

RENEW_SECONDS = 20
# For running calls to give back what they reserved. It ends before a stream's first heartbeat.
WAIT_SECONDS = 10.0
POLL_SECONDS = 0.25

Budgets = dict[tuple[str, str], list[Budget]]  # by scope and subject
Claims = list[accounts.Claim]

_running: WeakKeyDictionary[asyncio.AbstractEventLoop, WeakSet[Hold]] = WeakKeyDictionary()
_renewers: set["asyncio.Task[None]"] = set()


def all_budgets() -> Budgets:
    found = defaultdict(list)
    name_subjects(budgets := list(Budget.objects.all()))
    for budget in budgets:
        found[budget.scope, budget.subject].append(budget)
    return dict(found)


def claims_on(budgets: Budgets, ids: Mapping[str, str]) -> Claims:
    """The budgets that cover a call. `ids` are those of its usage row."""
    if not budgets:
        return []
    subjects = [(scope, ids[name]) for scope, name in LEDGER_FIELDS.items() if ids.get(name)]
    return [(budget, Subject()) for budget in budgets.get((Scope.INSTALL, ""), ())] + [
        (budget, Subject.of(scope, subject, ids.get("team_id", ""), ids.get("end_user_scope", "")))
        for scope, subject in subjects
        for budget in (*budgets.get((scope, subject), ()), *budgets.get((scope, ""), ()))
    ]


def hold_for(claims: Claims, purchase: Purchase) -> Hold:
    """The hold of a call's worst case. Raises a `Problem` if a budget needs a price it lacks."""
    worst = purchase.worst_usage()
    most = _price(claims, purchase, worst)
    if most.why_unknown and (strict := [b for b in _in_dollars(claims) if not b.allow_unpriced]):
        detail = purchase.explain_unpriced(str(strict[0]))
        raise Problem(403, "price_unknown", f"{detail} {most.why_unknown}")
    tokens = purchase.worst_tokens(worst)
    hold = Hold(claims, most.known, tokens, is_priced=not most.why_unknown)
    if unseen := purchase.unseen_input():
        larger = replace(worst, input_tokens=worst.input_tokens + unseen)
        dollars = _price(claims, purchase, larger).known - most.known
        hold.unseen = Amount(dollars, purchase.worst_tokens(larger) - tokens)
    return hold


def _leeway(hold: Hold, purchase: Purchase) -> Leeway:
    worst = purchase.worst_usage()
    cap = worst.output_tokens
    if purchase.strict or not (least := purchase.least_output()) or least >= cap:
        return NO_LEEWAY
    short = _price(hold.claims, purchase, replace(worst, output_tokens=least))
    return Leeway(cap, cap - least, (hold.asked.usd - short.known) / (cap - least))


def _price(claims: Claims, purchase: Purchase, usage: Usage) -> Cost:
    return purchase.worst_price(usage) if _in_dollars(claims) else Cost()


def _in_dollars(claims: Claims) -> list[Budget]:
    return [budget for budget, _ in claims if budget.max_usd is not None]


async def reserve(ids: Mapping[str, str], purchase: Purchase) -> Hold | None:
    """Hold a call's worst case, or raise a `Problem`. None if no budget covers it."""
    if not (claims := await _claims(ids)):
        return None
    if is_metered := any(budget.is_metered for budget, _ in claims):
        await purchase.measure()
    hold, deadline = hold_for(claims, purchase), time.monotonic() + WAIT_SECONDS
    purchase.allowances = hold.allowances
    while refusal := await _try(hold):
        # Most calls fit whole, so a shorter answer is priced only now.
        if is_metered and not hold.leeway.spare:
            hold.leeway = _leeway(hold, purchase)
            if hold.leeway.spare:
                continue
        moves_on = failover.cause_of(refusal) == failover.FULL and failover.has_next.get()
        if refusal.code != accounts.RESERVED or moves_on or time.monotonic() >= deadline:
            raise refusal
        await asyncio.sleep(POLL_SECONDS * random.uniform(0.2, 1))
    _keep_alive(hold)
    return hold


async def _try(hold: Hold) -> Problem | None:
    try:
        return await db.commit_item(accounts.reserve, hold)
    except asyncio.CancelledError:
        db.commit(partial(accounts.release, hold))
        raise


async def admit_free(ids: Mapping[str, str]) -> None:
    """Count a request against the rate limits alone: it costs nothing and leaves no usage row."""
    rates = [
        (budget, subject)
        for budget, subject in await _claims(ids)
        if budget.period == Period.MINUTE and budget.max_requests is not None
    ]
    if rates and (refusal := await db.commit(partial(_count, Hold(rates, Decimal(0), 0)))):
        raise refusal


async def refuse_if_spent(ids: Mapping[str, str]) -> None:
    """Raise what even a call of no cost would get. It counts nothing."""
    claims = await _claims(ids)
    if claims and (refusal := await db.commit(partial(_if_spent, Hold(claims, Decimal(0), 0)))):
        raise refusal


@transaction.atomic
def _if_spent(hold: Hold) -> Problem | None:
    [refusal] = accounts.reserve([hold])
    transaction.set_rollback(True)
    return refusal if refusal and refusal.code != accounts.RESERVED else None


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
