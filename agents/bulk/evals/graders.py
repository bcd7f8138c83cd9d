"""The ways to grade an answer. All but the rubric, which `judge` applies, need no model."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypedDict

from msgspec import Struct

from agents.bulk.datasets.templating import fill
from capabilities import patterns
from capabilities.schemas import checker
from turing.core.money import dollars
from turing.core.nesting import decode
from turing.core.rest.encoding import encode

if TYPE_CHECKING:
    from jsonpath_rfc9535 import JSONPathEnvironment, JSONPathQuery

REGEX_SECONDS = 1.0
FENCE = re.compile(r"```[a-zA-Z]*+(.*?)```", re.DOTALL)

Type = Literal[
    "exact",
    "contains",
    "regex",
    "json_schema",
    "json_path",
    "tool_called",
    "capability_fired",
    "latency",
    "cost",
    "rubric",
]


class Grade(TypedDict):
    passed: bool | None  # None if the grader could not tell
    detail: str


class Case(NamedTuple):
    values: Mapping[str, str]
    expected: str


class Gradable(Protocol):
    """The fields of a `Result` that graders read."""

    answer: str
    tools: list[str]
    fired: list[str]
    degraded: list[dict[str, Any]]
    latency_ms: int | None
    cost_usd: Decimal | None


class Ungradable(Exception):
    """The grader cannot tell. That is never a pass, negated or not."""


class Grader(Struct, rename="camel", forbid_unknown_fields=True, omit_defaults=True, dict=True):
    type: Type
    value: Any = ""
    path: str = ""
    ignore_case: bool = False
    negate: bool = False

    @property
    def kind(self) -> "GraderKind":
        return KINDS[self.type]

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else encode(self.value).decode()

    @property
    def label(self) -> str:
        subject = "" if self.type == "json_schema" else short(self.text, 60)
        if subject and isinstance(self.value, str):
            subject = f"“{subject}”"
        return " ".join(filter(None, ("Not:" * self.negate, self.kind.label, self.path, subject)))

    @cached_property
    def violation(self) -> Callable[[Any], str]:
        return checker(self.value)

    @cached_property
    def query(self) -> "JSONPathQuery":
        return _paths().compile(self.path)

    def grade(self, result: Gradable, case: Case) -> Grade:
        try:
            holds, detail = self.kind.test(self, result, case)
        except Ungradable as error:
            return Grade(passed=None, detail=str(error))
        return Grade(passed=holds != self.negate, detail=detail)

    def wanted(self, case: Case) -> str:
        """Its own value with the row's filled in, or else the row's expected answer."""
        if text := (fill(self.text, case.values) or case.expected * (not self.text)).strip():
            return text
        raise Ungradable("The row is empty where it should say what to expect.")

    def plain(self, text: str) -> str:
        text = unicodedata.normalize("NFC", text.replace("\r\n", "\n").strip())
        return text.casefold() if self.ignore_case else text


def short(text: str, most: int = 200) -> str:
    text = " ".join(text[: most * 10].split())
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _exact(grader: Grader, result: Gradable, case: Case) -> tuple[bool, str]:
    wanted = grader.wanted(case)
    holds = grader.plain(result.answer) == grader.plain(wanted)
    return holds, f"The answer {'is' if holds else 'is not'} “{short(wanted)}”."


def _contains(grader: Grader, result: Gradable, case: Case) -> tuple[bool, str]:
    wanted = grader.wanted(case)
    holds = grader.plain(wanted) in grader.plain(result.answer)
    return holds, f"The answer {'contains' if holds else 'lacks'} “{short(wanted)}”."


def _regex(grader: Grader, result: Gradable, case: Case) -> tuple[bool, str]:
    pattern = grader.text
    if "{{" in pattern:
        pattern = fill(pattern, {name: re.escape(text) for name, text in case.values.items()})
    if not pattern:
        raise Ungradable("The row is empty where it should say what to expect.")
    try:
        found = patterns.search(
            pattern, result.answer.strip(), REGEX_SECONDS, ignore_case=grader.ignore_case
        )
    except patterns.BadPattern as error:
        raise Ungradable(str(error)) from None
    return bool(found), f"It matches “{short(found[0])}”." if found else "Nothing matches."


def _json_schema(grader: Grader, result: Gradable, case: Case) -> tuple[bool, str]:
    try:
        fault = grader.violation(_json(result.answer))
    except ValueError as error:
        return False, f"The answer is not JSON: {error}"
    return not fault, f"It breaks the schema: {fault}" if fault else "It fits the schema."


def _json_path(grader: Grader, result: Gradable, case: Case) -> tuple[bool, str]:
    wanted = grader.wanted(case)
    try:
        found = grader.query.find(_json(result.answer)).values()
    except ValueError as error:
        return False, f"The answer is not JSON: {error}"
    holds = any(_equals(grader, value, wanted) for value in found)
    has = short(", ".join(encode(value).decode() for value in found[:20])) or "nothing"
    return holds, f"{grader.path} holds {has}" + ("." if holds else f", not “{short(wanted)}”.")


def _tool_called(grader: Grader, result: Gradable, case: Case) -> tuple[bool, str]:
    return grader.wanted(case) in result.tools, f"Called: {', '.join(result.tools) or 'no tool'}."


def _capability_fired(grader: Grader, result: Gradable, case: Case) -> tuple[bool, str]:
    if grader.text in result.fired:
        return True, f"{grader.text} fired."
    why = [f"{v['message']} {v['fix']}" for v in result.degraded if v["key"] == grader.text]
    return False, " ".join([f"{grader.text} did not fire.", *why]).strip()


def _latency(grader: Grader, result: Gradable, case: Case) -> tuple[bool, str]:
    taken = result.latency_ms
    return taken is not None and taken <= grader.value, f"It took {taken} ms."


def _cost(grader: Grader, result: Gradable, case: Case) -> tuple[bool, str]:
    if result.cost_usd is None:
        raise Ungradable("The cost is unknown. An operator can enter the instance's prices.")
    return result.cost_usd <= Decimal(grader.text), f"It cost {dollars(result.cost_usd, 10)}."


def _rubric(grader: Grader, result: Gradable, case: Case) -> tuple[bool, str]:
    raise Ungradable("It has not been judged yet.")


def _json(answer: str) -> Any:
    answer = answer.strip()
    fenced = answer.endswith("```") and FENCE.fullmatch(answer)
    return decode(fenced[1] if fenced else answer)


def _equals(grader: Grader, value: object, wanted: str) -> bool:
    if isinstance(value, str):
        return grader.plain(value) == grader.plain(wanted)
    if isinstance(value, bool):
        return str(value).lower() == wanted.lower()  # a spreadsheet writes TRUE
    try:
        parsed = decode(wanted)
    except ValueError:
        return False
    return value == parsed and not isinstance(parsed, bool)


@cache
def _paths() -> "JSONPathEnvironment":
    from jsonpath_rfc9535 import JSONPathEnvironment  # large, and seldom needed

    environment = JSONPathEnvironment()
    # The library's version 2, which needs Python 3.12, renamed the attribute.
    functions = vars(environment).get("functions") or vars(environment)["function_extensions"]
    # They run regular expressions with no limit on time.
    del functions["match"], functions["search"]
    return environment


@dataclass(frozen=True)
class GraderKind:
    label: str
    test: Callable[[Grader, Gradable, Case], tuple[bool, str]]
    hint: str  # what its value is
    options: tuple[str, ...] = ()
    uses_expected: bool = False  # when it has no value


_TEXT = ("ignoreCase", "negate")
_OR_EXPECTED = "Text, or empty for the expected column"

KINDS: dict[str, GraderKind] = {
    "exact": GraderKind("Exact", _exact, _OR_EXPECTED, _TEXT, True),
    "contains": GraderKind("Contains", _contains, _OR_EXPECTED, _TEXT, True),
    "regex": GraderKind("Regex", _regex, "A pattern to search for", _TEXT),
    "json_schema": GraderKind("JSON schema", _json_schema, "A JSON Schema"),
    "json_path": GraderKind("JSON path", _json_path, _OR_EXPECTED, ("path", "ignoreCase"), True),
    "tool_called": GraderKind("Tool called", _tool_called, "A tool's name", ("negate",)),
    "capability_fired": GraderKind(
        "Capability fired", _capability_fired, "A capability's key", ("negate",)
    ),
    "latency": GraderKind("Latency (ms) at most", _latency, "Milliseconds, such as 3000"),
    "cost": GraderKind("Cost (USD) at most", _cost, "Dollars for one answer, such as 0.01"),
    "rubric": GraderKind("Rubric", _rubric, "What a good answer does, in a sentence or two"),
}
