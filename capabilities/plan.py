"""The resolver's answer, and the neutral request that is built on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from capabilities.ask import AUTO, Sampling, ToolChoice
from capabilities.descriptor import Fragment
from capabilities.messages import Json, Message, ToolSpec
from capabilities.target import Target
from capabilities.verdicts import Status, Verdict


@dataclass(frozen=True, kw_only=True, eq=False)
class Plan:
    target: Target
    verdicts: tuple[Verdict, ...]
    # All that fires, by key, with its narrowed config. Attached tools are in here too.
    active: Mapping[str, Json]
    # The fragments of all that fires, merged.
    fragment: Fragment
    reasoning: bool
    tool_choice: ToolChoice
    sampling: Sampling

    def fires(self, key: str) -> bool:
        return any(v.key == key and v.status is Status.ACTIVE for v in self.verdicts)

    @cached_property
    def degraded(self) -> list[Verdict]:
        """Whatever does not fire just as it was asked for."""
        return [verdict for verdict in self.verdicts if verdict.reason and not verdict.by_design]

    @cached_property
    def dropped(self) -> list[Verdict]:
        """What a strict caller refuses to go on without."""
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
    # Stable hashes of the end user, and of the prefix that is worth caching.
    user: str = ""
    cache_key: str = ""
