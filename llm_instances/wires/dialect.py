"""A protocol as clients speak it to the gateway: the same wire, seen from the other end."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import msgspec

from capabilities import newer_tools
from capabilities.ask import AUTO, Sampling, ToolChoice
from capabilities.descriptor import Kind
from capabilities.events import Event, Reply, merge_deltas
from capabilities.losses import LossLog, unplaced
from capabilities.messages import Json, Message, ToolCall, ToolSpec
from capabilities.parameters import Given
from capabilities.plan import Plan
from capabilities.registry import of_kind
from capabilities.target import Target
from llm_instances.wires.rate_limits import Allowances, openai_headers

encode = msgspec.json.Encoder().encode

AUDIO = "audio-input"  # a `Feature` by this key makes a route prefer a model that can hear
# Each vendor's option that tells it which end user a request is for.
USER_IDS = dict.fromkeys(("safety-identifier", "anthropic-user-id"), True)
MOST_NEWER_TOOLS = 8  # kinds in one request


class BadRequest(ValueError):
    """The client's body is wrong. The message names the field."""

    code = "invalid_request"


@dataclass
class Feature:
    """One capability or parameter, as the client asked for it."""

    name: str  # its stem in X-Gateway-Degraded: the client's own word for it
    value: Any = True  # an option's value, or a hosted tool's config, as an agent would give it
    # Where it sits in the body, for taking it out: dotted paths, and entries of `tools`.
    paths: tuple[str, ...] = ()
    tools: list[Json] = field(default_factory=list)
    # The options that stand for it on another family's model, which is asked for
    # those that it offers. None: it is asked for as it is.
    on_other_vendor: Mapping[str, Any] | None = None
    # Fields at its paths that Turing does not read, to put back if it is rewritten in passing.
    extras: Json = field(default_factory=dict)


class ProviderState(NamedTuple):
    """Something that one provider keeps between requests, and the field that names it."""

    field: str
    id: str


@dataclass
class RequestedFeatures:
    """All that the resolver needs to know of a request. Reading it must stay cheap."""

    model: str
    stream: bool = False
    # By capability key, or by the key of a parameter's verdict, such as "temperature".
    wanted: dict[str, Feature] = field(default_factory=dict)
    # Hosted tools and fields that cannot be gated or served, so that no provider is sent them.
    refused: list[Feature] = field(default_factory=list)
    tools: list[ToolSpec] = field(default_factory=list)
    deferred: frozenset[str] = frozenset()  # the names of those that a hosted search is to find
    tool_choice: ToolChoice = AUTO
    sampling: Sampling = field(default_factory=Sampling)
    inputs: frozenset[str] = frozenset()  # "image", "pdf"
    betas: tuple[str, ...] = ()
    version: str = ""
    end_user: str = ""
    resumes: ProviderState | None = None
    choices: int = 1  # how many answers it asks for

    def sample(self, sampling: Sampling, cap_field: str, stop_field: str) -> None:
        self.sampling = sampling
        for key, name, value in (
            ("temperature", "temperature", sampling.temperature),
            ("top-p", "top_p", sampling.top_p),
            ("max-output-tokens", cap_field, sampling.max_output_tokens),
            ("stop-sequences", stop_field, sampling.stop or None),
        ):
            if value is not None:
                self.wanted[key] = Feature(name, value, (name,))

    def want_newer(self, kind: str, tool: Json, name: str = "") -> None:
        """Ask for a hosted tool that no capability declares, by the gate that its type gets."""
        key, asked = newer_tools.key_for(kind), Feature(name or kind, {})
        room = sum(each.startswith(newer_tools.PREFIX) for each in self.wanted) < MOST_NEWER_TOOLS
        # A namespace comes here only if it holds hosted tools, which would get round their gates.
        if key and kind != "namespace" and (room or key in self.wanted):
            asked = self.wanted.setdefault(key, asked)
        else:
            self.refused.append(asked)
        asked.tools.append(tool)

    def choose(self, choice: ToolChoice) -> None:
        self.tool_choice = choice
        if choice.mode != "auto":
            self.wanted["tool-choice"] = Feature("tool_choice", paths=("tool_choice",))


@dataclass
class Prompt:
    """A request's conversation in neutral form, for a provider that speaks another protocol.

    The results of one assistant message's calls are in one "tool" message. Nothing has an echo.
    """

    system: str
    messages: list[Message]
    # The names of all parameters and kinds of content that the neutral form has no place for.
    lost: list[str] = field(default_factory=list)
    essential_losses: int = 0  # how many of those are tools, content or output formats
    adjusted: list[str] = field(default_factory=list)  # of what it holds, but not just as asked
    # By a `Feature`'s name, its unread settings. They are lost even if the rest of it is served.
    lost_within: dict[str, list[str]] = field(default_factory=dict)
    labels: Json = field(default_factory=dict)  # see `Request`
    cache_key: str = ""
    parameters: dict[str, Given] = field(default_factory=dict)


class Writer(ABC):
    """Writes one reply from neutral events, whichever provider or agent they come from."""

    def __init__(self, features: RequestedFeatures) -> None:
        self.stream = features.stream
        self.losses = LossLog()

    def events(self, events: Sequence[Event]) -> bytes:
        """Take in events, and return the stream's next frames (none if unstreamed)."""
        for event in merge_deltas(events) if len(events) > 1 else events:
            self.note(event)
        return self.flush() if self.stream else b""

    @abstractmethod
    def note(self, event: Event) -> None:
        """Take in one event. Whatever the dialect has no form for goes to `pass_over`."""

    def pass_over(self, event: Event) -> None:
        """Tell of a step of the provider's own tools. Citations stand for a search or a fetch."""
        if isinstance(event, ToolCall) and event.function not in ("web_search", "web_fetch"):
            self.losses.add(unplaced(event.function or event.name, "the client's protocol"))

    @abstractmethod
    def flush(self) -> bytes:
        """The frames for what has been noted since the last ones, the opening ones included."""

    @abstractmethod
    def end(self, reply: Reply) -> bytes:
        """The last frames or, unstreamed, the whole body. Content comes from the events alone."""

    @abstractmethod
    def fail(self, status: int, code: str, message: str) -> bytes:
        """The frames that end an open stream with an error."""


class Relay(ABC):
    """Passes on one reply from a provider that speaks the client's own protocol."""

    text_head: ClassVar[bytes]  # what stands before the payload of an event that adds text

    @abstractmethod
    def frame(self, payload: bytes, event: Json) -> bytes:
        """One event's frames, in its own bytes wherever possible. `event` must not be changed."""

    def text(self, payloads: list[bytes]) -> bytes:
        """The frames of a run of events that only add text."""
        return self.text_head + (b"\n\n" + self.text_head).join(payloads) + b"\n\n"

    def arguments(self, payloads: list[bytes], added: str) -> bytes:
        """The frames of a run of events that only add this to one call's arguments."""
        return self.text(payloads)

    def end(self) -> bytes:
        return b""

    def whole(self, payload: bytes, body: Json) -> bytes:
        return payload

    def as_seen(self, message: Message) -> Message:
        """The decoder's message, with the calls that the client will send back."""
        return message

    @abstractmethod
    def fail(self, status: int, code: str, message: str) -> bytes:
        """The frames that end an open stream with an error."""


class Dialect(ABC):
    """Reads a client's requests and writes its replies. A bad body may raise `MALFORMED`."""

    wire: ClassVar[str]
    family: ClassVar[str]
    path: ClassVar[str]  # under /v1, and under the provider's base URL; empty if it has no one path
    # Whether a search that no instance of this same protocol offers is refused, and not dropped.
    needs_its_search: ClassVar[bool] = False

    def canonical(self, body: Json) -> Json:
        """The body in the one spelling that gates and readers know, if the protocol has several."""
        return body

    def limit_headers(self, allowances: Allowances) -> dict[str, str]:
        """What is left of the client's limits. OpenAI's names serve where a protocol has none."""
        return openai_headers(allowances)

    def provider_path(self, model: str, stream: bool) -> str:
        """Where a body that passes through is sent."""
        return self.path

    def has_counter(self, target: Target) -> bool:
        """Whether an instance of this same protocol is asked to count a prompt's tokens."""
        return False

    def counting(self, model: str, body: Json) -> tuple[str, Json]:
        """The path and the body that have it count a body's tokens."""
        raise NotImplementedError

    def counted(self, tokens: int) -> Json:
        """The reply to a request for a count."""
        return {"input_tokens": tokens}

    def held(self, body: Json, reply: Reply) -> str:
        """The id of what the provider keeps of this exchange, for a later request to name."""
        return ""

    @abstractmethod
    def features(self, body: Json, headers: Mapping[str, str]) -> RequestedFeatures: ...

    @abstractmethod
    def prompt(self, body: Json) -> Prompt: ...

    @abstractmethod
    def fit(
        self, body: Json, features: RequestedFeatures, plan: Plan, saved: Mapping[str, Message]
    ) -> list[str]:
        """Make a gated body right for passthrough, and name whatever that loses.

        `body` is a shallow copy: replace its values, and never change them in place. `saved` has,
        by call id, this provider's own messages whose opaque state the client may have let go.
        """

    @abstractmethod
    def bare_calls(self, body: Json) -> list[Message]:
        """For finding saved state: the first user message's text, then each assistant message
        that has tool calls but none of a provider's opaque state, with its calls alone."""

    @abstractmethod
    def writer(self, body: Json, features: RequestedFeatures) -> Writer: ...

    @abstractmethod
    def relay(self, body: Json) -> Relay: ...

    @abstractmethod
    def error(self, status: int, code: str, message: str) -> Json: ...


def tier_elsewhere(tier: str) -> dict[str, str] | None:
    """A service tier as each vendor's option, if all of them have it."""
    keys = ("service-tier", "gemini-service-tier", "bedrock-service-tier")
    return dict.fromkeys(keys, tier) if tier in ("flex", "priority") else None


def cache_config(lifetimes: Collection[Any]) -> Json | bool:
    """The config of `prompt-caching`. An hour costs more, so every marker must ask for it."""
    return {"ttl": "1h"} if lifetimes and all(ttl == "1h" for ttl in lifetimes) else True


def hosted_key(tool_type: str, family: str) -> str | None:
    """The capability that a hosted tool's type switches on."""
    for tool in of_kind(Kind.TOOL):
        if tool.provider == family.upper() and tool_type.startswith(tool.triggers.tool_types):
            return tool.key
    return None


def named_frame(event: Json) -> bytes:
    return b"event: %b\ndata: %b\n\n" % (event["type"].encode(), encode(event))


def relayed_frame(payload: bytes, event: Json) -> bytes:
    """A `named_frame` in the provider's own bytes. Clients pass over an event that has no name."""
    name = event.get("type")
    if not isinstance(name, str) or not name.isprintable():
        return b""
    if b"\n" in payload or b"\r" in payload:
        return named_frame(event)
    return b"event: %b\ndata: %b\n\n" % (name.encode(), payload)
