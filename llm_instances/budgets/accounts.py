"""Reserve and settle, in the database. Each function here runs inside a transaction."""

import math
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from django.db import connection, transaction
from django.utils import timezone

from llm_instances.budgets import spending
from llm_instances.budgets.holds import Amount
from llm_instances.budgets.holds import Hold as Hold
from llm_instances.budgets.models import LEDGER_FIELDS, Account, Budget, Reservation, Scope, Subject
from llm_instances.budgets.periods import Period, bounds
from llm_instances.wires.rate_limits import Allowance
from turing.core.money import dollars
from turing.core.problems import Problem
from turing.core.times import zoned

LEASE = timedelta(seconds=60)
LOCK = 0x7475_7269
# Of a budget that each subject has for itself. The rest are counted at their next call.
MOST_OPENED = 1000
RESERVED = "budget_reserved"
RETRY_SECONDS = 2
# A cap is not lowered below this just to leave room for other calls.
AMPLE_TOKENS = 4096

# Written out, because the ORM would spend ten times the call's own CPU on compiling them.
_RELEASE = "DELETE FROM budgets_reservation WHERE hold = %s"
_CHARGE = "UPDATE budgets_account SET usd = usd + %s, tokens = tokens + %s WHERE id = %s"
_COUNT = "UPDATE budgets_account SET requests = %s WHERE id = %s"
_HOLD = """
    INSERT INTO budgets_reservation (hold, account_id, usd, tokens, expires_at)
    VALUES (%s, %s, %s, %s, %s)
"""
_READ = """
    SELECT a.id, a.terms, a.resets_at, a.usd, a.tokens, a.requests,
        COALESCE(SUM(r.usd), 0), COALESCE(SUM(r.tokens), 0)
    FROM budgets_account a
    LEFT JOIN budgets_reservation r ON r.account_id = a.id AND r.expires_at > %s
    WHERE a.budget_id = %s AND a.subject = %s AND a.team_id = %s
    GROUP BY a.id
"""

Claim = tuple[Budget, Subject]  # with the subject that it is charged to


class Charge(NamedTuple):
    hold: Hold
    usd: Decimal | None  # None is charged at the worst case
    tokens: int


@dataclass(slots=True)
class Balance:
    """An `Account` as it stands under the lock, with what running calls hold of it."""

    budget: Budget
    pk: int
    terms: str
    resets_at: datetime
    usd: Decimal
    tokens: int
    requests: int
    held_usd: Decimal
    held_tokens: int


def reserve(holds: Sequence[Hold]) -> list[Problem | None]:
    """Take each hold or return its refusal. Raising would fail the transaction's other writes."""
    lock()
    now = timezone.now()
    balances = _balances({claim for hold in holds for claim in hold.claims}, now)
    refusals = []
    for hold in holds:
        own = [balances[claim] for claim in hold.claims]
        refusals.append(_take(own, hold, now))
        hold.allowances |= _allowances(own)
    until = connection.ops.adapt_datetimefield_value(now + LEASE)
    held = [(h.id.hex, pk, h.usd, h.tokens, until) for h in holds for pk in h.account_ids]
    with connection.cursor() as cursor:
        cursor.executemany(_COUNT, [(each.requests, each.pk) for each in balances.values()])
        if held:
            cursor.executemany(_HOLD, held)
    return refusals


def settle(charges: Sequence[Charge]) -> None:
    totals: dict[int, tuple[Decimal, int]] = {}
    for hold, usd, tokens in charges:
        for pk in hold.account_ids:
            spent, used = totals.get(pk, (Decimal(0), 0))
            totals[pk] = spent + (hold.usd if usd is None else usd), used + tokens
    if totals:
        lock()
        with connection.cursor() as cursor:
            cursor.executemany(_RELEASE, [[charge.hold.id.hex] for charge in charges])
            cursor.executemany(_CHARGE, [(*total, pk) for pk, total in totals.items()])


def release(hold: Hold) -> None:
    settle([Charge(hold, Decimal(0), 0)])


def renew(holds: list[uuid.UUID]) -> None:
    lock()
    Reservation.objects.filter(hold__in=holds).update(expires_at=timezone.now() + LEASE)


def reopen(instance: Budget, **signal: object) -> None:
    """Give a budget that was just saved the accounts of its new terms, and only those.

    They are left without `terms`, so that each is counted again, under the lock, at its next call.
    """
    budget, scope = instance, Scope(instance.scope)
    start, end = bounds(budget.period, timezone.now())
    right = budget.accounts.current().filter(terms=_terms(budget))
    if budget.subject:
        right = right.filter(subject=budget.subject)
    sums: dict[Subject, spending.Use] = {}
    if scope == Scope.END_USER or (scope in LEDGER_FIELDS and not budget.subject):
        sums = spending.of_busiest(scope, start, MOST_OPENED, only=budget.subject)
    elif not right.exists():
        subject = Subject(str(budget.subject))
        sums = {subject: spending.since(start, scope, subject)}
    with transaction.atomic():
        lock()
        budget.accounts.exclude(pk__in=right.order_by().values("pk")).delete()
        opened = [
            Account(budget=budget, subject=pk, team_id=team_id, resets_at=end, **use._asdict())
            for (pk, team_id), use in sums.items()
            if use.requests
        ]
        Account.objects.bulk_create(opened, ignore_conflicts=True)


def share_used(account: Account | Balance) -> float:
    """The share that is used of whichever limit is nearest."""
    budget = account.budget
    pairs = (
        (account.usd, budget.max_usd),
        (account.tokens, budget.max_tokens),
        (account.requests, budget.max_requests),
    )
    return max(float(used / most) if most else 1.0 for used, most in pairs if most is not None)


def lock() -> None:
    # One lock for all budgets: grouped writes take rows in any order, which could deadlock.
    # SQLite has only one writer anyway.
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [LOCK])


def _terms(budget: Budget) -> str:
    return f"{budget.scope} {budget.period} {budget.is_metered:d}"


def _balances(claims: Iterable[Claim], now: datetime) -> dict[Claim, Balance]:
    moment, balances = connection.ops.adapt_datetimefield_value(now), {}
    with connection.cursor() as cursor:
        for budget, subject in claims:
            cursor.execute(_READ, [moment, budget.pk.hex, *subject])
            found = _balance(budget, *row) if (row := cursor.fetchone()) else None
            if not (found and found.terms == _terms(budget) and found.resets_at > now):
                found = _count_anew(budget, subject, now, found)
            balances[budget, subject] = found
    return balances


def _balance(budget: Budget, pk: int, terms: str, resets_at: datetime, *counts: Any) -> Balance:
    usd, tokens, requests, held_usd, held_tokens = counts
    # SQLite keeps no time zones, and money as floats.
    resets_at = resets_at if resets_at.tzinfo else resets_at.replace(tzinfo=UTC)
    usd, held_usd = round(Decimal(usd), 10), round(Decimal(held_usd), 10)
    return Balance(budget, pk, terms, resets_at, usd, tokens, requests, held_usd, int(held_tokens))


def _count_anew(budget: Budget, subject: Subject, now: datetime, old: Balance | None) -> Balance:
    start, end = bounds(budget.period, now)
    # A budget that is set midway counts what the period has already seen.
    is_fresh = budget.period == Period.MINUTE
    use = spending.Use() if is_fresh else spending.since(start, Scope(budget.scope), subject)
    row = Account(budget=budget, subject=subject.id, team_id=subject.team_id, **use._asdict())
    row.pk, row.terms, row.resets_at = old.pk if old else None, _terms(budget), end
    row.save()
    held = (old.held_usd, old.held_tokens) if old else (Decimal(0), 0)
    return Balance(budget, row.pk, row.terms, end, *use, *held)


def _take(accounts: list[Balance], hold: Hold, now: datetime) -> Problem | None:
    """Take the hold from all of the accounts, or from none."""
    hold.account_ids = []
    least = hold.less(hold.leeway.spare)
    for account in accounts:
        if refusal := _refusal(account, least, bool(hold.leeway.spare), now):
            return refusal
    if hold.leeway.spare or hold.unseen.tokens:
        _fit(accounts, hold)
    else:
        hold.usd, hold.tokens = least
    for account in accounts:
        if refusal := _crowded(account, hold):
            return refusal
    for account in accounts:
        account.requests += 1
        if account.budget.is_metered:
            account.held_usd += hold.usd
            account.held_tokens += hold.tokens
            hold.account_ids.append(account.pk)
    hold.warning = next(filter(None, map(_warning, accounts)), "")
    return None


def _allowances(accounts: list[Balance]) -> dict[str, Allowance]:
    """The tightest limit of each unit. An instance's is left out: a route may have others."""
    tightest: dict[str, Allowance] = {}
    for account in accounts:
        budget = account.budget
        for unit, most, used in (
            ("requests", budget.max_requests, account.requests),
            ("tokens", budget.max_tokens, account.tokens + account.held_tokens),
        ):
            if most is not None and budget.scope != Scope.INSTANCE:
                own = Allowance(max(most - int(used), 0), most, account.resets_at)
                tightest[unit] = min(own, tightest.get(unit, own))
    return tightest


def _refusal(account: Balance, least: Amount, is_lowered: bool, now: datetime) -> Problem | None:
    """Refuse a call that would not fit even if no other were running."""
    budget = account.budget
    for most, used, needed, spell in (
        (budget.max_requests, account.requests, 1, _calls),
        (budget.max_tokens, account.tokens, least.tokens, _tokens),
        (budget.max_usd, account.usd, least.usd, _dollars),
    ):
        if most is not None and used + needed > most:
            left = max(most - used, 0)
            detail = f"The limit of {budget} has {spell(left)} left"
            if left:
                when = "even with a short answer" if is_lowered else "at its output cap"
                detail += f", and this call could take {spell(needed)} {when}"
            return _exhausted(account, detail, now)
    return None


def _fit(accounts: list[Balance], hold: Hold) -> None:
    """Size the hold to what is unspent, by taking tokens off its output cap.

    A cap that has to be lowered takes half of what is free, so that other calls can run beside it.
    """
    leeway, cut, crowding = hold.leeway, 0, 0
    usd_left, tokens_left = [], []
    for account in accounts:
        budget = account.budget
        if budget.max_tokens is not None:
            tokens_left.append(budget.max_tokens - account.tokens)
        if budget.max_usd is not None:
            usd_left.append(budget.max_usd - account.usd)
        if (over := _excess(account, hold, Amount())) > cut:
            cut, hold.lowered_by = over, str(budget)
        held = Amount(account.held_usd, account.held_tokens)
        crowding = max(crowding, _excess(account, hold, held))
    if cut:
        share = max((leeway.cap - crowding) // 2, AMPLE_TOKENS)
        cut = min(max(cut, leeway.cap - share), leeway.spare)
    hold.lowered_cap = leeway.cap - cut if cut else 0
    usd, tokens = hold.less(cut)
    hold.usd = min([usd + hold.unseen.usd, *usd_left])
    hold.tokens = min([tokens + hold.unseen.tokens, *tokens_left])


def _excess(account: Balance, hold: Hold, held: Amount) -> int:
    """How many tokens of the output cap do not fit, beside what is spent and `held`."""
    budget, price, over = account.budget, hold.leeway.usd_per_token, 0
    if budget.max_tokens is not None:
        over = account.tokens + held.tokens + hold.asked.tokens - budget.max_tokens
    if budget.max_usd is not None and price:
        lacking = account.usd + held.usd + hold.asked.usd - budget.max_usd
        over = max(over, math.ceil(lacking / price))
    return over


def _crowded(account: Balance, hold: Hold) -> Problem | None:
    """Turn a call away for now: running calls hold what it needs, and will give most of it back."""
    budget = account.budget
    for most, used, held, needed, spell in (
        (budget.max_tokens, account.tokens, account.held_tokens, hold.tokens, _tokens),
        (budget.max_usd, account.usd, account.held_usd, hold.usd, _dollars),
    ):
        if most is not None and needed and used + held + needed > most:
            detail = (
                f"The limit of {budget} has {spell(most - used)} left, but running calls have "
                f"reserved {spell(held)}, and this call could take {spell(needed)}. "
                "Try again shortly, or ask for less output."
            )
            headers = {"retry-after": str(RETRY_SECONDS), "x-should-retry": "true"}
            return Problem(429, RESERVED, detail, headers=headers, scope=budget.scope)
    return None


def _calls(count: Any) -> str:
    return f"{count:,} more calls"


def _tokens(count: Any) -> str:
    return f"{count:,} tokens"


def _dollars(amount: Any) -> str:
    return dollars(amount, 4)


def _exhausted(account: Balance, detail: str, now: datetime) -> Problem:
    is_rate = account.budget.period == Period.MINUTE
    resets_at = timezone.localtime(account.resets_at).isoformat(timespec="seconds")
    wait = str(math.ceil((account.resets_at - now).total_seconds()))
    return Problem(
        429,
        "rate_limit_exceeded" if is_rate else "budget_exceeded",
        f"{detail}. It resets at {zoned(account.resets_at)}, or an operator can raise it.",
        # The vendors' clients retry a 429 unless they are told not to.
        headers={"retry-after": wait} | ({} if is_rate else {"x-should-retry": "false"}),
        resetsAt=resets_at,
        scope=account.budget.scope,
    )


def _warning(account: Balance) -> str:
    budget = account.budget
    if budget.period == Period.MINUTE:
        return ""
    percent = int(100 * share_used(account))
    if percent < budget.warn_at_percent:
        return ""
    return f"{percent}% of the limit of {budget} is used."
