import pytest

from capabilities import schemas
from capabilities.schemas import first_violation

RUNAWAY, BAIT = "^(a|aa)+$", "a" * 60 + "!"
BY_NAME = {"patternProperties": {RUNAWAY: {}}}


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"pattern": RUNAWAY}, BAIT),
        ({"not": {"pattern": RUNAWAY}}, BAIT),
        (BY_NAME, {BAIT: 1}),
        ({"additionalProperties": False} | BY_NAME, {BAIT: 1}),
        ({"unevaluatedProperties": False} | BY_NAME, {BAIT: 1}),
        (
            {"$schema": "https://json-schema.org/draft/2019-09/schema"}
            | {"unevaluatedProperties": False}
            | BY_NAME,
            {BAIT: 1},
        ),
        ({"items": {"pattern": RUNAWAY}}, ["a" * 18 + "!"] * 100_000),
    ],
)
def test_a_runaway_pattern_is_stopped_and_named(schema, value, monkeypatch):
    monkeypatch.setattr(schemas, "PATTERN_SECONDS", 0.02)
    assert f"“{RUNAWAY}” takes too long" in first_violation(schema, value)


def test_a_pattern_too_large_to_compile_is_refused():
    assert "counted repeats" in first_violation({"pattern": "((a{999}){999}){999}"}, "a")


def test_ordinary_patterns_are_applied():
    schema = {"items": {"pattern": r"^[A-Z]{2}\d{1,500000}$"}}
    assert first_violation(schema, ["AB1"]) == ""
    assert first_violation(schema, ["AB1", "ab1"]).startswith("1: 'ab1' does not match")
