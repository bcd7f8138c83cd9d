"""Images, sound and checks, which are billed by the token or by a unit of their own."""

from dataclasses import dataclass, field
from decimal import Decimal

from capabilities.events import Counts, Extras, Usage
from capabilities.messages import Json
from llm_instances.connection import Connection
from llm_instances.usage.list_prices import listed
from llm_instances.usage.meter import Cost
from llm_instances.usage.prices import INPUT, OUTPUT, quote
from llm_instances.usage.purchases import InstancePurchase
from llm_instances.usage.rates import AUDIO_SECONDS, IMAGES
from llm_instances.wires.decoder import count, dollars
from llm_instances.wires.usage_fields import PART, PRICED, TOTAL, Fields, unknown

ABSURD_TOKENS = 10**9

_INPUTS = {"audio_tokens": "inputAudioPerMillion", "image_tokens": "inputImagePerMillion"}
_DETAILS: Fields = {**dict.fromkeys(_INPUTS, PRICED), "text_tokens": PART, "cached_tokens": PART}
FIELDS: Fields = {
    **dict.fromkeys(("input_tokens", "output_tokens", "seconds", "type"), PRICED),
    # Mistral's names.
    **dict.fromkeys(("prompt_tokens", "completion_tokens", "prompt_audio_seconds"), PRICED),
    **dict.fromkeys(("input_tokens_details", "input_token_details"), _DETAILS),
    "prompt_tokens_details": _DETAILS,
    "output_tokens_details": _DETAILS,
    "total_tokens": TOTAL,
}


@dataclass
class Quantity:
    """How much a call uses: in tokens, and in the unit that some models are billed by instead."""

    usage: Usage = field(default_factory=Usage)
    counts: Counts = field(default_factory=dict)  # the tokens that have a rate of their own
    unit: str = ""  # the name of its rate
    units: Decimal | int = 0
    output_rate: str = ""  # of the output's medium, where a model has one
    is_free: bool = False


class MediaPurchase(InstancePurchase):
    """Costs what its reply counts. Whatever that leaves out is taken to be as expected."""

    def __init__(self, connection: Connection, operation: str, expected: Quantity) -> None:
        super().__init__(connection)
        self.operation, self.expected = operation, expected
        self.counts: Counts = {}
        self.unknown: Counts = {}
        self.units: Decimal | int = 0

    def read(self, reply: Json) -> None:
        """Add what a reply, or one event of it, says was used."""
        used = reply.get("usage") or {}
        read = count(used, "input_tokens", "prompt_tokens")
        written = count(used, "output_tokens", "completion_tokens")
        if not (0 <= read < ABSURD_TOKENS and 0 <= written < ABSURD_TOKENS):
            raise ValueError("no call uses that many tokens")
        self.usage.input_tokens += read
        self.usage.output_tokens += written
        details = used.get("input_tokens_details") or used.get("input_token_details") or {}
        for name, rate in _INPUTS.items():
            self.counts[rate] = self.counts.get(rate, 0) + count(details, name)
        if text := count(used.get("output_tokens_details") or {}, "text_tokens"):
            self.counts[OUTPUT] = self.counts.get(OUTPUT, 0) + text
        self.unknown |= unknown(used, FIELDS)
        if self.expected.unit == IMAGES:
            self.units += len(reply.get("data") or ()) or int(bool(used))
        elif self.expected.unit == AUDIO_SECONDS:
            said = used.get("seconds") or used.get("prompt_audio_seconds") or reply.get("duration")
            self.units = max(self.units, dollars(said) or 0)

    def worst_usage(self) -> Usage:
        return self.expected.usage

    def worst_price(self, worst: Usage) -> Cost:
        return self._quote(worst, self.expected.counts, self.expected.units)

    def price(self) -> Cost:
        expected, usage = self.expected, self.usage
        if self._is_by_unit():
            usage.estimated = expected.unit in (AUDIO_SECONDS, IMAGES) and not self.units
        elif not (usage.input_tokens or usage.output_tokens) and expected.usage.input_tokens:
            usage.input_tokens = expected.usage.input_tokens
            usage.output_tokens = expected.usage.output_tokens
            usage.estimated, self.counts = True, expected.counts
        return self._quote(usage, self.counts, self.units or expected.units)

    def _quote(self, usage: Usage, counts: Counts, units: Decimal | int) -> Cost:
        expected, counts = self.expected, dict(counts)
        if expected.is_free:
            return Cost()
        if self._is_by_unit():
            usage, counts = Usage(), {expected.unit: units}
        elif expected.output_rate in self._rates():
            counts[expected.output_rate] = usage.output_tokens - counts.get(OUTPUT, 0)
        counts.pop(OUTPUT, None)
        return quote(
            self.connection, self.model, usage, extras=Extras(counts=counts | self.unknown)
        )

    def _is_by_unit(self) -> bool:
        """The operator's way of pricing outranks the list's."""
        own, unit = self.connection.prices, self.expected.unit
        return bool(unit) and (
            unit in own or (INPUT not in own and (unit in (rates := self._rates()) or not rates))
        )

    def _rates(self) -> set[str]:
        vendor = self.connection.vendor
        models = vendor.billed_as(self.connection.endpoint, self.model)
        return {*listed(vendor.price_provider, models, ""), *self.connection.prices}
