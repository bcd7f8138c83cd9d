"""Charging calls to a key."""

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Self

from llm_instances.budgets.accounts import Hold
from llm_instances.budgets.admission import refuse_if_spent
from llm_instances.failover import Fallback
from llm_instances.usage import tags
from llm_instances.usage.ledger import Payer
from llm_instances.usage.meter import Purchase
from llm_instances.wires.rate_limits import Allowances, openai_headers
from turing.core import config_cache
from turing.gateway.models import Key
from turing.gateway.routing import Directory

WARNING_HEADER = "x-gateway-budget-warning"
FALLBACKS_HEADER = "x-gateway-fallbacks"


class KeyPayer(Payer):
    """Charges a gateway key, and keeps the tokens, cost and warning that its client is told."""

    # Slots stay out of `vars`, from which the usage row is made.
    __slots__ = (
        "allowances",
        "cost_usd",
        "input_tokens",
        "is_admitted",
        "model",
        "passed_over",
        "spell_limits",
        "strict",
        "warning",
    )
    allowances: Allowances
    cost_usd: Decimal | None
    input_tokens: int
    is_admitted: bool
    model: str  # the name that was asked for, unless it cannot be a route's
    passed_over: str
    spell_limits: Callable[[Allowances], dict[str, str]]
    strict: bool
    warning: str

    @classmethod
    def of(cls, key: Key, end_user: str | None, model: str, headers: Mapping[str, str]) -> Self:
        payer = cls(source="gateway")
        payer.key_id, payer.team_id, payer.user_id = key.ledger_ids
        if end_user:
            payer.end_user_id = "".join(filter(str.isprintable, end_user[:200]))
        payer.input_tokens, payer.warning = 0, ""
        payer.passed_over, payer.strict = "", key.strict
        payer.is_admitted, payer.cost_usd = False, Decimal(0)
        payer.allowances, payer.spell_limits = {}, openai_headers
        payer.model = "" if key.skips_route(model) else model
        if given := key.tags + tags.of_request(headers):
            payer.tags = tags.stored(given)
        return payer

    def fall_back(self, passed_over: Sequence[Fallback]) -> None:
        super().fall_back(passed_over)
        if passed_over:
            self.passed_over = ", ".join(f"{f.llm_instance_id}={f.cause}" for f in passed_over)

    async def admit(self, purchase: Purchase) -> Hold | None:
        purchase.strict |= self.strict
        self.route = (await config_cache.cached("directory", Directory)).names.route_for(self.model)
        try:
            hold = await super().admit(purchase)
        finally:  # a refusal tells them too
            self.allowances = purchase.allowances
        self.is_admitted = True
        if hold and hold.warning:
            self.warning = hold.warning
        return hold

    async def require_some_left(self) -> None:
        if not self.is_admitted:
            await refuse_if_spent(vars(self))

    async def record(self, purchase: Purchase) -> None:
        await super().record(purchase)
        self.input_tokens += purchase.usage.input_tokens
        so_far, usd = self.cost_usd, purchase.usage.cost_usd
        self.cost_usd = None if so_far is None or usd is None else so_far + usd

    def headers(self) -> dict[str, str]:
        headers = {FALLBACKS_HEADER: self.passed_over} if self.passed_over else {}
        if self.allowances:
            headers |= self.spell_limits(self.allowances)
        if not self.warning:
            return headers
        # It quotes a title, and a header is one line of ASCII.
        quoted = self.warning.replace("“", '"').replace("”", '"')
        return headers | {WARNING_HEADER: "".join(c if " " <= c <= "~" else "?" for c in quoted)}
