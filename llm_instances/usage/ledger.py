"""Charge paid calls to someone: hold them to the budgets, and write their usage rows."""

import hashlib
import hmac
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from weakref import WeakKeyDictionary

import msgspec
from django.conf import settings
from django.utils import timezone

from capabilities.messages import Json
from capabilities.plan import Plan
from llm_instances.budgets.accounts import Hold
from llm_instances.budgets.admission import reserve
from llm_instances.failover import Fallback
from llm_instances.team_limits import NO_LIMITS, Limits, TeamLimits
from llm_instances.usage import list_prices, running
from llm_instances.usage.backlog import PendingRow
from llm_instances.usage.entries import LedgerEntry, insert
from llm_instances.usage.meter import Cost, Purchase
from llm_instances.usage.models import PlanRecord
from llm_instances.usage.spans import trace_call
from turing.core import backlog, tracing

COST_HEADER = "x-turing-cost-usd"

_stored_plans: WeakKeyDictionary[Plan, str] = WeakKeyDictionary()


@dataclass(kw_only=True)
class Payer:
    """Whom a call is charged to. It is the `Meter` of every call that is not a test's."""

    source: str
    team_id: str = ""  # empty for an operator's test of what all teams share
    agent_id: str = ""
    revision: int | None = None  # the agent's
    key_id: str = ""
    user_id: str = ""
    end_user_id: str = ""
    end_user_scope: str = ""  # see `guests`
    conversation_id: str = ""
    turn_id: str = ""
    job_id: str = ""
    route: str = ""
    tags: str = ""  # as `tags.stored` gives them
    fallbacks: list[Json] | None = None

    def fall_back(self, passed_over: Sequence[Fallback]) -> None:
        """Say on the rows from now on who was passed over. A `detail` may quote the prompt."""
        rows = [
            {"llmInstanceId": each.llm_instance_id, "cause": each.cause} for each in passed_over
        ]
        self.fallbacks = rows or None

    @property
    def pseudonym(self) -> str:
        """Stands for the person, to a provider that must not learn who that is."""
        person = f"{self.user_id}:{self.key_id}:{self.end_user_id}"
        return hmac.digest(settings.SECRET_KEY.encode(), person.encode(), "sha256").hex()[:32]

    async def limits(self) -> Limits:
        """The teams' limits on the instances that it may call, as they are now."""
        if not self.team_id:
            return NO_LIMITS
        return (await TeamLimits.load()).on(self.team_id, self.agent_id, self.user_id)

    async def admit(self, purchase: Purchase) -> Hold | None:
        if purchase.llm_instance_id:
            (await self.limits()).require(purchase.llm_instance_id, purchase.instance_title)
        backlog.require_room()
        if purchase.uses_list_prices:
            await list_prices.load()
        hold = await reserve(vars(self) | {"llm_instance_id": purchase.llm_instance_id}, purchase)
        if hold and hold.account_ids:
            purchase.note = running.Note(hold.id, partial(self._if_killed, purchase))
        return hold

    def _if_killed(self, purchase: Purchase, seconds: float) -> PendingRow | None:
        killed = purchase.if_killed(seconds)
        return PendingRow.of(self._entry(killed)) if killed else None

    def _entry(self, purchase: Purchase) -> LedgerEntry:
        plan, plan_id, new_plan = purchase.plan, None, None
        if plan and not (plan_id := _stored_plans.get(plan)):
            new_plan = plan_record(plan)
            plan_id = new_plan.digest
        return LedgerEntry(self.row(purchase, plan_id), new_plan, purchase.hold)

    async def record(self, purchase: Purchase) -> None:
        if purchase.note:
            purchase.note.withdraw()
        entry = self._entry(purchase)
        try:
            stored = await backlog.write(insert, entry, lambda: PendingRow.of(entry))
            if stored and purchase.plan and entry.plan:
                _stored_plans[purchase.plan] = entry.plan.digest
        finally:
            if tracing.exporter:
                trace_call(purchase, entry.row)

    def row(self, purchase: Purchase, plan_id: str | None) -> Json:
        """Price the purchase, and give the fields of its `UsageRecord`."""
        usage, calls = purchase.usage, purchase.native_calls
        cost = purchase.price() if purchase.billable else Cost()
        usage.cost_usd = cost.usd
        return dict(
            **vars(self),
            created_at=timezone.now(),
            llm_instance_id=purchase.llm_instance_id,
            plan_id=plan_id,
            vendor=purchase.vendor,
            model=_plain(purchase.model)[:300],
            status=purchase.status,
            error=_plain(purchase.error),
            cause=purchase.cause,
            finish_reason=purchase.finish_reason,
            latency_ms=round(purchase.seconds * 1000),
            first_token_ms=purchase.first_token_ms,
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cached_input_tokens=usage.cached_input_tokens,
            cache_write_tokens=usage.cache_write_tokens,
            reasoning_tokens=usage.reasoning_tokens,
            web_searches=usage.web_searches,
            native_calls={_plain(name): n for name, n in calls.items()} if calls else {},
            service_tier=_plain(usage.service_tier)[:30],
            estimated=usage.estimated,
            cost_usd=usage.cost_usd,
            why_unpriced=_plain(cost.why_unknown),
            budgeted_usd=_budgeted(cost, purchase.hold) if cost.why_unknown else None,
        )


def cost_header(usd: Decimal | None) -> dict[str, str]:
    """What an unstreamed reply cost. It has no such header if any part of that is unknown."""
    return {} if usd is None else {COST_HEADER: f"{round(usd, 10).normalize():f}"}


def _budgeted(cost: Cost, hold: Hold | None) -> Decimal:
    """An unknown cost counts as its known part or, if it came as a surprise, as the worst case."""
    return max(cost.known, hold.usd) if hold and hold.is_priced else cost.known


def plan_record(plan: Plan) -> PlanRecord:
    digest = hashlib.sha256(msgspec.json.encode(plan.verdicts)).hexdigest()[:32]
    return PlanRecord(digest, msgspec.to_builtins(plan.verdicts))


def _plain(text: str) -> str:
    # PostgreSQL refuses NUL, and a provider's text must not cost us the row.
    return text.replace("\0", "")
