"""Walk an SDK's request type, and find each field whose value vanishes without a word."""

import base64
import collections.abc
import enum
import json
import re
import types
import typing
from dataclasses import dataclass, field
from functools import cache

import typing_extensions as te

UNKNOWN = "not_in_any_sdk"
PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg=="
)
CALL_ID = "call1abcd"
TOOL = "probe"
SCHEMA = {"type": "object", "properties": {"marked": {"type": "string"}}, "required": ["marked"]}
GOOGLES_SCHEMAS = ("parameters_json_schema", "response_json_schema", "response_schema")

# Values that make sense, by a field's name. Any other text is marked with its field's name.
SAMPLES = {
    **dict.fromkeys(("tool_call_id", "tool_use_id", "call_id", "id"), CALL_ID),
    **dict.fromkeys(("url", "image_url", "file_uri"), "https://example.com/marked.png"),
    **dict.fromkeys(("allowed_domains", "blocked_domains", "exclude_domains"), "marked.example"),
    **dict.fromkeys(("temperature", "top_p"), 0.375),
    **dict.fromkeys(("max_tokens", "max_completion_tokens", "max_output_tokens"), 3456),
    "mime_type": "image/png",
    "allowed_function_names": TOOL,
    "name": TOOL,
    "role": "user",
    "arguments": '{"marked": "arguments"}',
    "budget_tokens": 2345,
    "country": "BR",
    "data": PIXEL,
    "file_data": f"data:application/pdf;base64,{base64.b64encode(b'%PDF-marked!').decode()}",
    "file_url": "https://example.com/marked.pdf",
    "timezone": "America/Lima",
}


@dataclass(frozen=True)
class Outcome:
    """What the provider is sent, and what the client is told. `sent` is None for a refusal."""

    sent: str | None
    told: frozenset = frozenset()

    @classmethod
    def of(cls, sent, told):
        return cls(json.dumps(sent, default=repr), frozenset(told))


REFUSED = Outcome(None)


@dataclass
class Sweep:
    """`send` takes a body and gives its `Outcome`. Each field ends in one of the sets, by path."""

    send: typing.Callable
    exempt: str  # a pattern for the paths that are not tried
    arrived: set = field(default_factory=set)
    named: set = field(default_factory=set)
    refused: set = field(default_factory=set)
    silent: set = field(default_factory=set)
    told: dict = field(default_factory=dict)  # of those that are named: by which values
    seen: set = field(default_factory=set)

    async def walk(self, shape, base, put=lambda value: value, path="", before=None):
        """Try each field of `shape` in `base`, which `put` makes a whole body of."""
        before = before or await self.send(put(base))
        for name, hint in {**fields_of(shape), UNKNOWN: str}.items():
            if name in ("type", "role") and name in base:
                continue  # it says which variant this is, and that has been judged

            def put_field(value, name=name):
                return put(base | {name: value})

            unchanged = [
                at
                for variant in variants(hint, name)
                if not re.search(self.exempt, at := f"{path}{name}{variant.label}")
                and not await self.is_accounted_for(
                    variant, (shape, name), put_field, at, before, base.get(name)
                )
            ]
            # One value of a switch or a choice is its default, which changes nothing.
            choices = [at for at in unchanged if "=" in at]
            self.silent.update(set(unchanged) - set(choices if len(choices) == 1 else ()))

    async def is_accounted_for(self, variant, place, put, at, before, was):
        value = variant.wrap(variant.value)
        after, is_in_base = await self.send(put(value)), value == was
        news, marks = after.told - before.told, [*marks_of(variant.value)]
        if after.sent is None:
            found = self.refused
        elif news:
            found, self.told[at] = self.named, news
        elif "=" in variant.label or not marks:
            # An object with nothing in it yet need change nothing.
            found = self.arrived if after.sent != before.sent or variant.shape else None
        else:
            # A mark such as 17 may have been there already, unless it is the base's own value.
            is_new = after.sent != before.sent or is_in_base
            found = self.arrived if is_new and any(mark in after.sent for mark in marks) else None
        if found is not None:
            found.add(at)
        is_lost = any(told.endswith("_dropped") or told.startswith("earlier_") for told in news)
        # A refused object may only lack an optional field, so it is looked into, one level deep.
        is_hopeless = after.sent is None and before.sent is None
        if variant.shape and not (is_lost or is_hopeless or (place, variant.shape) in self.seen):
            self.seen.add((place, variant.shape))
            known = after if after.sent else Outcome(None, before.told)
            await self.walk(
                variant.shape, variant.value, lambda v: put(variant.wrap(v)), f"{at}.", known
            )
        return found is not None


class Variant(typing.NamedTuple):
    """One form that a field can take."""

    label: str
    value: object
    shape: type | None  # its TypedDict, if it is one
    wrap: typing.Callable  # puts it in the lists that the field holds it in


def marks_of(value):
    """The pieces of a value that show in what is sent, however that is spelled."""
    if isinstance(value, dict):
        if "marked" in value:
            yield "marked"
        for inner in value.values():
            yield from (mark for mark in marks_of(inner) if "marked" in mark)
    elif isinstance(value, list):
        yield from marks_of(value[0])
    elif str(value).startswith("{"):
        yield "marked"
    else:
        yield str(value).rpartition(",")[2].removeprefix("https://")


@cache
def fields_of(shape):
    return te.get_type_hints(shape)


@cache
def required_of(shape):
    if shape.__module__.startswith("google."):  # its types require nothing, but its API does
        return [
            name for name in ("name", "data", "mime_type", "file_uri") if name in fields_of(shape)
        ]
    hints = te.get_type_hints(shape, include_extras=True)
    return [name for name, hint in hints.items() if "Required[" in repr(hint)[:40]]


def variants(hint, name, wrap=lambda value: value):
    origin, members = te.get_origin(hint), te.get_args(hint)
    if isinstance(hint, te.TypeAliasType):
        yield from variants(hint.__value__, name, wrap)
    elif origin in (typing.Union, types.UnionType):
        for member in members:
            yield from variants(member, name, wrap)
    elif origin in (typing.Literal, te.Literal) or hint is bool:
        for value in members or (True, False):
            yield Variant(f"={value}", value, None, wrap)
    elif isinstance(hint, enum.EnumType):
        yield from (Variant(f"={member.value}", member.value, None, wrap) for member in hint)
    elif name in GOOGLES_SCHEMAS and hint is not types.NoneType:
        yield Variant("", SCHEMA, None, wrap)
    elif hint is bytes:
        yield Variant("", PIXEL, None, wrap)
    elif te.is_typeddict(hint):
        sample = {key: _first(fields_of(hint)[key], key) for key in required_of(hint)}
        for tag in {"type", "role"} & fields_of(hint).keys() - sample.keys():
            sample[tag] = _first(fields_of(hint)[tag], tag)
        tag = sample.get("role") or sample.get("type")
        yield Variant(f"[{tag}]" if tag else "", sample, hint, wrap)
    elif origin in (dict, collections.abc.Mapping) or hint in (object, dict):
        is_schema = name in ("schema", "parameters", "input_schema")
        yield Variant("", SCHEMA if is_schema else {"marked": name}, None, wrap)
    elif members:
        yield from variants(members[0], name, lambda value: wrap([value]))
    elif hint in (str, int, float):
        sample = SAMPLES.get(name)
        usual = {str: f"marked-{name}", int: 17, float: 0.625}[hint]
        yield Variant("", sample if type(sample) is hint else usual, None, wrap)


def _first(hint, name):
    _, value, _, wrap = next(variants(hint, name), ("", None, None, lambda value: value))
    return wrap(value)
