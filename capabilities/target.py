"""A frozen description of where a request goes: the gates, and what vendor and model can do."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self

from msgspec import Meta, Struct, convert, to_builtins
from msgspec.structs import replace

from capabilities.messages import Json

When = Literal["always", "unless_reasoning", "never"]
Most = Annotated[int, Meta(ge=1)] | None  # None: no limit is known
Range = tuple[float, float] | None
SchemaFeature = Literal["top_level_unions", "unicode_patterns", "untyped_arrays"]


class Abilities(Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    """One model's rules. Vendors supply them as data, and an operator can override each."""

    # Keys of capabilities that this model refuses.
    unsupported: frozenset[str] = frozenset()
    # Dated tool types by capability key, where this model or host needs another than the usual.
    tool_versions: dict[str, str] = {}

    # "inline": the model refuses a tools field, so they are described in the prompt.
    tools: Literal["native", "inline", "none"] = "native"
    required_tool_choice: When = "always"
    named_tool_choice: When = "always"
    forces_native_tools: bool = True  # whether "required" holds with no declared function
    mixes_native_and_own_tools: bool = True
    schema_with_tools: bool = True
    call_id_pattern: str = r"[A-Za-z0-9_-]{1,40}"
    max_tools: Most = None
    property_name_pattern: str = ""  # in a tool's schema; other names get an alias
    schemas_lack: frozenset[SchemaFeature] = frozenset()
    answers_only_objects: bool = False  # under a schema

    # How reasoning is steered: by a named effort, a token budget, or only on and off.
    reasoning: Literal["none", "effort", "budget", "toggle"] = "none"
    efforts: tuple[str, ...] = ("low", "medium", "high")
    reasons_by_default: bool = False
    sampling: When = "always"
    temperature_with_top_p: bool = True
    stop_sequences: bool = True
    tools_while_reasoning: bool = True
    parameters: frozenset[str] = frozenset()  # the keys in `capabilities.parameters` that it takes
    # Whether its prompt ends with <think>, so that a reply holds only the closing tag.
    starts_thinking: Literal["always", "maybe", "never"] = "maybe"

    temperatures: Range = None
    top_ps: Range = None
    top_p_when_greedy: bool = True
    min_output_tokens: Annotated[int, Meta(ge=1)] = 1
    max_stop_sequences: Most = None
    max_stop_sequence_bytes: Most = None

    opens_with_user: bool = False
    # Whether the last message may be the assistant's. "trimmed": if it ends in no white space.
    prefill: Literal["any", "trimmed", "never"] = "any"
    blank_text: bool = True  # whether a message or a stop sequence may be only white space

    # On Chat Completions: whether it knows the role, and refuses other hosts' fields and call ids.
    developer_role: bool = False
    strict_messages: bool = False
    max_choices: Annotated[int, Meta(ge=1)] = 1  # how many answers one call can give
    usual_wire_only: bool = False  # whether it refuses its vendor's other protocols

    late_system_messages: bool = False  # whether one may stand in mid-conversation

    vision: bool = True
    pdf: bool = False
    audio: bool = False
    video: bool = False
    file_urls: bool = True
    image_types: frozenset[str] = frozenset()  # empty: images are sent as they come
    animated_images: bool = True
    max_image_bytes: Most = None
    max_image_side: Most = None
    max_image_pixels: Most = None
    max_images: Most = None
    max_images_bytes: Most = None  # together
    # Past this many images, none may have a side longer than this.
    many_images: tuple[int, Annotated[int, Meta(ge=1)]] | None = None
    max_pdfs: Most = None
    max_pdf_bytes: Most = None
    max_pdf_pages: Most = None  # together

    max_embedding_texts: Most = None  # in one request
    max_embedding_characters: Most = None  # in one text

    context_window: int | None = None
    max_output_tokens: int | None = None
    max_tokens_field: str = "max_tokens"
    retires_on: str = ""  # ISO date

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A copy in which `unsupported` and `tool_versions` grow, and all else is replaced."""
        grown = {
            "unsupported": self.unsupported.union(changes.get("unsupported", ())),
            "tool_versions": self.tool_versions | changes.get("tool_versions", {}),
        }
        return replace(self, **{**changes, **grown})

    def overridden(self, rules: Json) -> Self:
        """A copy with an operator's rules, in camelCase. Raises `msgspec.ValidationError`."""
        return convert(to_builtins(self) | rules, type(self))


@dataclass(frozen=True)
class Gate:
    """An operator's switch and config for one capability on one instance."""

    enabled: bool
    config: Json = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class AllowedBetas:
    """The only betas that a host is sent, and the setting that lists them."""

    names: frozenset[str]
    setting: str


@dataclass(frozen=True, kw_only=True)
class Target:
    """The model that a request goes to, with its abilities and its instance's gates."""

    title: str
    model: str
    vendor: str  # its label, for sentences
    wire: str
    family: str  # whose native capabilities it speaks: "openai", "anthropic", "gemini", …
    host: str = ""  # its vendor's id, for capabilities that go with a host and not a family
    defines_wire: bool = False  # whether the protocol is this host's own
    origin: str = ""  # who may be sent this provider's opaque state
    lacks: frozenset[str] = frozenset()  # the family's keys that this host does not offer
    media: frozenset[str] = frozenset()  # the endpoints that its host has beside chat
    betas: AllowedBetas | None = None  # None: any
    abilities: Abilities = field(default_factory=Abilities)
    gates: Mapping[str, Gate] = field(default_factory=dict)
    page: str = ""  # where an operator edits it
    # What its replies have shown, by effort: whether every one held a lone </think>.
    thinks_first: dict[str, bool] = field(default_factory=dict, compare=False, repr=False)
