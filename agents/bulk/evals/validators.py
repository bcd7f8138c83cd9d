"""Check graders and variants, and put them in their stored form. Raises `InvalidConfig`."""

import math
from collections.abc import Callable
from typing import Any, TypeVar
from uuid import UUID

import msgspec
from django.core.exceptions import ValidationError
from msgspec.structs import replace

from agents.bulk.datasets.models import Dataset
from agents.bulk.datasets.templating import PLACEHOLDER, find
from agents.bulk.evals.evidence import leaves_a_mark
from agents.bulk.evals.graders import KINDS, Grader, short
from agents.bulk.evals.variants import AS_CONFIGURED, LIVE, Variant, compiled_for
from agents.revisions.running import DRAFT
from agents.variables import validate_prompt
from capabilities import patterns
from capabilities.config import InvalidConfig
from capabilities.descriptor import Kind
from capabilities.registry import registry
from capabilities.schema_mistakes import schema_mistake
from capabilities.wording import plain_conversion
from llm_instances.models import LlmInstance
from turing.core.nesting import decode
from turing.core.problems import Problem
from turing.core.rest.encoding import encode
from turing.core.rest.naming import closest_match

T = TypeVar("T", Grader, Variant)

MOST_GRADERS = 20
MOST_VARIANTS = 8
LONGEST_ENTRY = 50_000
LONGEST_LABEL = 100


def clean_graders(entries: Any, dataset: Dataset | None) -> list[Grader]:
    return _read(entries, Grader, MOST_GRADERS, lambda grader: _grader(grader, dataset))


def clean_variants(entries: Any, agent_id: UUID | None) -> list[Variant]:
    if isinstance(entries, list):
        entries = list(map(_with_typed_revision, entries))
    variants = _read(entries, Variant, MOST_VARIANTS, lambda variant: _variant(variant, agent_id))
    if len({variant.label for variant in variants}) < len(variants):
        raise InvalidConfig("Two of them have the same label. Give each its own.")
    return variants


def _with_typed_revision(entry: Any) -> Any:
    if not (isinstance(entry, dict) and isinstance(typed := entry.get("revision"), str)):
        return entry
    word = typed.strip().lower()
    if word.isdecimal() and len(word) < 10:
        return entry | {"revision": int(word)}
    if word not in ("", DRAFT, LIVE):
        raise InvalidConfig(f"A revision is a number, live or draft, unlike “{typed[:100]}”.")
    return entry | {"revision": LIVE if word == LIVE else None}


def _read(entries: Any, kind: type[T], most: int, check: Callable[[T], T]) -> list[T]:
    entries = entries or []
    if not isinstance(entries, list) or len(entries) > most:
        raise InvalidConfig(f"Expected a list of at most {most}.")
    read = []
    for number, entry in enumerate(entries, 1):
        try:
            text = encode(entry)
            if len(text) > LONGEST_ENTRY or rb"\u0000" in text.replace(rb"\\", b""):
                raise InvalidConfig(f"It is over {LONGEST_ENTRY:,} bytes, or has a null character.")
            read.append(check(msgspec.convert(entry, kind)))
        except ValueError as error:
            types = f" The types are {', '.join(KINDS)}." if "`$.type`" in str(error) else ""
            raise InvalidConfig(
                f"{kind.__name__} {number}: {plain_conversion(error)}{types}"
            ) from None
    return read


def _grader(grader: Grader, dataset: Dataset | None) -> Grader:
    kind = grader.kind
    if extra := msgspec.to_builtins(grader).keys() - {"type", "value", *kind.options}:
        raise InvalidConfig(f"{grader.type} takes no {min(extra)}.")
    if not grader.text.strip():
        if not kind.uses_expected:
            raise InvalidConfig(f"It needs a value. {kind.hint}.")
        if dataset and not dataset.expected_column:
            raise InvalidConfig("Give it a value, or choose the dataset's expected column.")
        grader = replace(grader, value="")
    match grader.type:
        case "latency" | "cost":
            return replace(grader, value=_amount(grader))
        case "json_schema":
            schema = decode(grader.text)
            if fault := schema_mistake(schema):
                raise InvalidConfig(f"This is no JSON Schema: {fault}")
            return replace(grader, value=schema)
        case "capability_fired":
            if not leaves_a_mark(key := _capability(grader.text)):
                raise InvalidConfig(f"A reply does not show whether {key} fired.")
            return replace(grader, value=key)
        case "regex":
            try:
                patterns.compiled(PLACEHOLDER.sub("x", grader.text))
            except patterns.BadPattern as error:
                raise InvalidConfig(str(error)) from None
        case "json_path":
            from jsonpath_rfc9535 import JSONPathError

            try:
                grader.query  # noqa: B018
            except (JSONPathError, RecursionError) as error:
                raise InvalidConfig(f"Expected a path such as $.city, but: {error}") from None
    for name in PLACEHOLDER.findall(grader.text):
        if dataset and dataset.row_count and not find(name, dataset.columns):
            raise InvalidConfig(f"The dataset has no column “{name[:100]}”.")
    return grader


def _amount(grader: Grader) -> float:
    try:
        amount = float(grader.text.strip().removeprefix("$"))
    except ValueError:
        amount = math.nan
    if not 0 <= amount <= 10**9:
        raise InvalidConfig(f"Expected a plain number. {grader.kind.hint}.")
    return int(amount) if amount.is_integer() else amount


def _capability(key: str) -> str:
    found = registry().get(key.strip().lower())
    if found is None or found.kind is Kind.PLATFORM:
        hint = (
            f" Did you mean {close}?"
            if not found and (close := closest_match(key, registry()))
            else ""
        )
        raise InvalidConfig(f"There is no tool or request option called “{key[:100]}”.{hint}")
    return found.key


def _variant(variant: Variant, agent_id: UUID | None) -> Variant:
    words = []
    if variant.revision is not None:
        if variant.revision != LIVE and not 0 < int(variant.revision) < 2**31:
            raise InvalidConfig("Revisions are numbered from 1.")
        words.append("Live" if variant.revision == LIVE else f"Revision {variant.revision}")
    if variant.prompt is not None:
        try:
            validate_prompt(variant.prompt)
        except ValidationError as error:
            raise InvalidConfig(" ".join(error.messages)) from None
        words.append(f"Prompt “{short(variant.prompt, 40)}”")
    if variant.llm_instance_id:
        try:
            instance = LlmInstance.objects.get(pk=variant.llm_instance_id)
        except (LlmInstance.DoesNotExist, ValidationError):
            raise InvalidConfig("There is no such instance.") from None
        variant.llm_instance_id = str(instance.pk)
        words.append(instance.title)
    if variant.capability:
        variant.capability = _capability(variant.capability)
        if isinstance(value := variant.value, str):
            switches = {"": True, "true": True, "on": True, "false": False, "off": False}
            value = value.strip()
            variant.value = (
                decode(value) if value[:1] == "{" else switches.get(value.lower(), value)
            )
        state = variant.value if isinstance(variant.value, str) else "on"
        label = registry()[variant.capability].label
        words.append(f"{label} {'off' if variant.switches_off else state}")
    elif variant.value is not True:
        raise InvalidConfig("It has a value, but names no capability.")
    label = variant.label.strip() or ", ".join(words) or AS_CONFIGURED.label
    variant.label = label[:LONGEST_LABEL]
    if (variant.capability or variant.revision) and agent_id:
        try:
            compiled_for(agent_id, variant)
        except Problem as problem:
            raise InvalidConfig(problem.detail) from None
    return variant
