"""What a model call yields, as it arrives and once it is over."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from enum import StrEnum
from itertools import groupby
from operator import attrgetter
from typing import TypeVar

from msgspec import Struct, field

from capabilities.messages import Citation, File, Json, Message, ToolCall, ToolResult
from capabilities.verdicts import Verdict


class TextDelta(Struct, tag="text", gc=False):
    delta: str


class ReasoningDelta(Struct, tag="reasoning", gc=False):
    delta: str


class ArgumentsDelta(Struct, gc=False):
    """A piece of a declared function's arguments. The whole `ToolCall` follows."""

    call_id: str
    name: str
    delta: str


Event = TextDelta | ReasoningDelta | ArgumentsDelta | ToolCall | ToolResult | Citation | File
Other = TypeVar("Other")
_delta, _call = attrgetter("delta"), attrgetter("call_id", "name")


def merge_deltas(events: Iterable[Event | Other]) -> Iterator[Event | Other]:
    """Merge neighbouring deltas of the same text, reasoning or call into one."""
    for kind, run in groupby(events, type):
        if kind is TextDelta or kind is ReasoningDelta:
            yield kind("".join(map(_delta, run)))
        elif kind is ArgumentsDelta:
            for (call_id, name), pieces in groupby(run, _call):
                yield ArgumentsDelta(call_id, name, "".join(map(_delta, pieces)))
        else:
            yield from run


class Finish(StrEnum):
    STOP = "stop"
    TOOL_CALLS = "tool_calls"
    LENGTH = "length"
    CONTENT_FILTER = "content_filter"
    REFUSAL = "refusal"
    PAUSE = "pause"  # the provider stopped midway: send the reply back and it goes on


class Usage(Struct, rename="camel"):
    """The tokens, searches and cost of one or more model calls."""

    input_tokens: int = 0  # includes cache reads and writes
    output_tokens: int = 0  # includes reasoning
    cached_input_tokens: int = 0
    cache_write_tokens: int = 0
    long_cache_write_tokens: int = 0  # the part of the writes that lives for an hour
    reasoning_tokens: int = 0
    web_searches: int = 0
    service_tier: str = ""  # as the reply reports it
    cost_usd: Decimal | None = None  # a wire sets it only where the provider states a cost
    estimated: bool = False

    def __add__(self, other: "Usage") -> "Usage":
        """Add two usages. The sum's cost is unknown if either part's is."""
        mine, theirs = self.cost_usd, other.cost_usd
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_input_tokens + other.cached_input_tokens,
            self.cache_write_tokens + other.cache_write_tokens,
            self.long_cache_write_tokens + other.long_cache_write_tokens,
            self.reasoning_tokens + other.reasoning_tokens,
            self.web_searches + other.web_searches,
            other.service_tier or self.service_tier,
            None if mine is None or theirs is None else mine + theirs,
            self.estimated or other.estimated,
        )


Counts = dict[str, int | Decimal]


class Extras(Struct):
    """What else bears on one call's cost. Clients do not see it."""

    # By the name of the rate that prices it or, if no reader knows it, its path in the reply.
    counts: Counts = {}
    region: str = ""  # where the reply says that it ran, unless that is anywhere
    # Parts of the usage that went to other models, which the provider called on the way.
    other_models: list[tuple[str, Usage]] = []
    # Parts of the usage that were requests of their own, each with its own prompt's length.
    side_calls: list[Usage] = []


class Reply(Struct):
    """One model call's outcome. `finish` is None while, or if, the reply is incomplete."""

    message: Message = field(default_factory=lambda: Message("assistant", []))
    usage: Usage = field(default_factory=Usage)
    finish: Finish | None = None
    id: str = ""
    model: str = ""
    citations: list[Citation] = []
    # In OpenAI's shape: {"token", "logprob", "top_logprobs"}.
    logprobs: list[Json] = []
    # Whatever else the client should see, by camelCase name: "tokenCount", "searchSuggestions".
    details: Json = {}
    # What was lost on the way, which the Plan could not foresee. Clients see it in `degraded`.
    notices: list[Verdict] = []
    extras: Extras = field(default_factory=Extras)
