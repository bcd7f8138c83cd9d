"""The resolver's answer, and the neutral request that is built on it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce, wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

from capabilities.ask import AUTO, Sampling, ToolChoice
from capabilities.descriptor import Fragment, merge
from capabilities.losses import LossLog
from capabilities.messages import Json, Message, ToolSpec
from capabilities.parameters import Given
from capabilities.registry import registry
from capabilities.target import Target
from capabilities.verdicts import Status, Verdict

T = TypeVar("T")

TOOL_SEARCH = "tool_search"


@dataclass(frozen=True, kw_only=True, eq=False)
class Plan:
    """What a request will send, with a verdict on each thing that was asked for."""

    target: Target
    verdicts: tuple[Verdict, ...]
    # All that fires, by key, with its narrowed config. Attached tools are in here too.
    active: Mapping[str, Json]
    # Their shares of the request, by the key that was asked for.
    fragments: Mapping[str, Fragment]
    reasoning: bool
    tool_choice: ToolChoice
    sampling: Sampling
    # The names of tools past the number that the model takes.
    withheld_tools: frozenset[str] = frozenset()
    # The names of attached tools that the model sees only once a tool search has found them.
    deferred_tools: frozenset[str] = frozenset()
    # How attachments go to the provider's code container, if they do: see `takes_files`.
    container_files: str = ""

    @cached_property
    def fragment(self) -> Fragment:
        """All the fragments, merged."""
        parts = self.fragments.values()
        return Fragment(
            body=reduce(merge, (part.body for part in parts), Json()),
            betas=tuple(dict.fromkeys(beta for part in parts for beta in part.betas)),
            names=tuple(name for part in parts for name in part.names),
        )

    @property
    def native_tool_names(self) -> list[str]:
        """The provider's names for its tools: a name, a type, or the entry's only key."""
        names: list[str] = []
        for part in self.fragments.values():
            tools = part.body.get("tools", ())
            names += part.names[:1] or [tool.get("type") or next(iter(tool)) for tool in tools]
        return names

    @cached_property
    def provider_searches_tools(self) -> bool:
        """Whether the vendor's own tool search fires, so that a wire may defer a tool."""
        firing = filter(None, map(registry().get, self.active))
        return any(tool.is_native_tool and tool.function == TOOL_SEARCH for tool in firing)

    def fires(self, key: str) -> bool:
        return key in self._firing

    @cached_property
    def _firing(self) -> frozenset[str]:
        return frozenset(v.key for v in self.verdicts if v.status is Status.ACTIVE)

    @cached_property
    def degraded(self) -> list[Verdict]:
        """Whatever does not fire just as it was asked for."""
        return [verdict for verdict in self.verdicts if verdict.reason and not verdict.by_design]

    @cached_property
    def dropped(self) -> list[Verdict]:
        """The verdicts on what was left out, for which a strict caller refuses the call."""
        return [verdict for verdict in self.degraded if verdict.status is Status.DROPPED]


@dataclass(kw_only=True)
class Request:
    """One model call, in no vendor's words."""

    plan: Plan
    messages: Sequence[Message]
    system: str = ""
    tools: Sequence[ToolSpec] = ()
    # Not the Plan's, because a forced choice holds only for a turn's first call.
    tool_choice: ToolChoice = AUTO
    stream: bool = False
    choices: int = 1  # how many answers a request that passes through asks for
    # Stable hashes of the end user, and of the prefix that is worth caching.
    user: str = ""
    cache_key: str = ""
    labels: Json = field(default_factory=dict)  # to find it by, in the provider's records
    parameters: Mapping[str, Given] = field(default_factory=dict)  # a gateway client's
    # For estimates: the size of a prompt that passes through without becoming `messages`.
    unread_bytes: int = 0
    # And the tokens of the history that the provider holds for it. None if they are not known.
    stored_tokens: int | None = 0
    # Shared by every copy, and by the call that is made of it.
    losses: LossLog = field(default_factory=LossLog, compare=False)


def per_plan(compute: Callable[[Plan], T]) -> Callable[[Plan], T]:
    """Cache a result for as long as its plan lives. `lru_cache` would keep large plans alive."""
    results: WeakKeyDictionary[Plan, T] = WeakKeyDictionary()

    @wraps(compute)
    def cached(plan: Plan) -> T:
        try:
            return results[plan]
        except KeyError:
            return results.setdefault(plan, compute(plan))

    return cached
