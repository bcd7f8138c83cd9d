"""What one call asks of the budgets, and what it is given."""

import random
import uuid
from dataclasses import dataclass, field
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple

from llm_instances.wires.rate_limits import Allowance

if TYPE_CHECKING:
    from llm_instances.budgets.models import Budget, Subject


class Amount(NamedTuple):
    usd: Decimal = Decimal(0)
    tokens: int = 0


class Leeway(NamedTuple):
    """How far a call's output cap may be lowered, and what each token less saves."""

    cap: int = 0
    spare: int = 0
    usd_per_token: Decimal = Decimal(0)


NOTHING, NO_LEEWAY = Amount(), Leeway()


def _new_id() -> uuid.UUID:
    # It need not be secret, and `uuid4` makes a system call.
    return uuid.UUID(int=random.getrandbits(128))


@dataclass(eq=False)
class Hold:
    """One call's claim on each budget that covers it."""

    claims: "list[tuple[Budget, Subject]]"  # with the subject that it is charged to
    usd: Decimal
    tokens: int
    id: uuid.UUID = field(default_factory=_new_id)
    account_ids: list[int] = field(default_factory=list)
    warning: str = ""
    # The tightest limit of each unit, once the hold is taken or refused.
    allowances: dict[str, Allowance] = field(default_factory=dict)
    is_priced: bool = True  # or else `usd` is only the known part of the worst case
    leeway: Leeway = NO_LEEWAY  # until its worst case has been refused
    # For input of unknown size. It is held as far as there is room, and refuses no call.
    unseen: Amount = NOTHING
    lowered_cap: int = 0
    lowered_by: str = ""

    def __post_init__(self) -> None:
        # `usd` and `tokens` become what is held, and a hold may be tried more than once.
        self.asked = Amount(self.usd, self.tokens)

    def less(self, output_tokens: int) -> Amount:
        """Its worst case with so many tokens off its output cap."""
        saved = output_tokens * self.leeway.usd_per_token
        return Amount(round(self.asked.usd - saved, 10), self.asked.tokens - output_tokens)
