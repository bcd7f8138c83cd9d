"""What holds for every capability, on every vendor and wire."""

import random
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from capabilities import domains
from capabilities.ask import Ask, AttachedTools, Sampling, ToolChoice
from capabilities.config import InvalidConfig, check_config, narrow
from capabilities.descriptor import Kind, Provider
from capabilities.registry import of_kind, registry, with_needed_tools
from capabilities.resolver import resolve
from capabilities.target import Gate
from capabilities.verdicts import Obstacle
from llm_instances.vendors import vendors
from tests.support.calls import connect
from turing.reference.samples import sample_for

MODELS = (
    *("", "unknown", "gpt-4.1", "gpt-5", "claude-haiku-4-5", "claude-opus-4-7", "claude-opus-5-6"),
    *("gemini-2.5-flash", "gemini-3.1-flash-image"),
)
SITES = ["a.com", "Docs.A.com", "https://a.com/x/", "*.b.org", "b.org/y", "münchen.de"]
PLACES = ["a.com", "a.com/x/1", "docs.a.com/x", "docs.a.com", "b.org", "w.b.org/y", "c.net"]
STORE = "projects/p/locations/global/ragCorpora/1"
# A gateway client runs these on its own machine, so that no trigger gates them.
UNTRIGGERED = {"openai-shell": ("shell",), "openai-apply-patch": ("apply_patch",)}
WORDS = ["a", "b", "true", "https://example.com/mcp", "GB", "*", "/x", "é", ""]
KEYWORDS = [
    *("type", "properties", "required", "items", "$ref", "$defs", "$schema", "$id", "anyOf"),
    *("oneOf", "additionalProperties", "description", "minimum", "enabled", "schema", "value"),
]
SCHEMAS = [
    {"type": "object", "properties": {"a": {"type": "integer", "minimum": 1}}, "required": ["a"]},
    {"type": "object", "properties": {"next": {"$ref": "#"}}},
    {"type": "array", "items": {"type": "object"}},
    {"$schema": "http://json-schema.org/draft-03/schema#", "properties": {"a": {"required": True}}},
    {"$schema": "http://json-schema.org/draft-04/schema#", "$defs": {"a": {"properties": 5}}},
]
JSON = st.recursive(
    st.sampled_from([None, True, False, 0, -1, 2.0, 1e30, "", "#", "object", "high", "true"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYWORDS), inner),
    max_leaves=8,
)
SEEDS = st.integers(0, 2**32).map(random.Random)


@cache
def targets():
    return [
        connect(
            vendor.id, model or vendor.default_model or "model", "http://host", wire=wire
        ).target
        for vendor in vendors().values()
        for wire in vendor.wires
        for model in MODELS
    ]


def value_for(rules, chance):
    kind = rules.get("type")
    if "enum" in rules:
        return chance.choice(rules["enum"])
    if rules.get("x-json-schema"):
        return chance.choice(SCHEMAS)
    if kind == "object":
        inner = rules.get("properties", {})
        return {name: value_for(inner[name], chance) for name in inner if chance.random() < 0.5}
    if kind == "array":
        if rules.get("format") == "domains":
            return chance.sample(SITES, chance.randint(0, 3))
        return [value_for(rules.get("items", {}), chance) for _ in range(chance.randint(0, 3))]
    if "ragCorpora" in rules.get("pattern", ""):
        return STORE
    if kind in ("integer", "number"):
        return rules.get("minimum", 0) + chance.choice([0, 1, 2.0, 5000])
    return chance.random() < 0.5 if kind == "boolean" else chance.choice(WORDS)


@cache
def configs(capability, by_operator):
    """Configs that `check_config` lets through, from the empty one to the fullest."""
    chance, found = random.Random(capability.key), [{}]
    for _ in range(20):
        config = {}
        for name, rules in capability.config_schema["properties"].items():
            for _ in range(chance.choice([0, 1, 6])):
                piece = {name: value_for(rules, chance)}
                with suppress(InvalidConfig):
                    check_config(capability, piece, by_operator=by_operator)
                    config |= piece
        found.append(config)
    return found


def option_value(capability, chance):
    return chance.choice(capability.options or [True, *configs(capability, False)])


def scene(chance):
    """An ask and a target, weighted towards what the target could do."""
    target = chance.choice(targets())

    def some(capabilities, share):
        return [c for c in capabilities if chance.random() < (share if c.fits(target) else 0.1)]

    everything = list(registry().values())
    gates = {
        c.key: Gate(chance.random() < 0.8, chance.choice([{}, chance.choice(configs(c, True))]))
        for c in some(everything, 0.7)
    }
    picks = [c.key for c in some(of_kind(Kind.TOOL), 0.4)] + chance.choice([[], ["uninstalled"]])
    chance.shuffle(picks)
    ask = Ask(
        picks=None if chance.random() < 0.15 else tuple(picks),
        options={c.key: option_value(c, chance) for c in some(of_kind(Kind.REQUEST_OPTION), 0.4)},
        configs={c.key: chance.choice(configs(c, False)) for c in some(of_kind(Kind.TOOL), 0.3)},
        attached=chance.choice([(), (AttachedTools("mcp:crm", "CRM", ("web_search", "find")),)]),
        tool_choice=chance.choice(
            [ToolChoice()] * 4
            + [ToolChoice("none"), ToolChoice("required"), ToolChoice("named", "find")]
        ),
        sampling=Sampling(
            chance.choice([None, 0]), chance.choice([None, 1]), chance.choice([None, 50, 3000])
        ),
        inputs=frozenset(chance.sample(["image", "pdf"], chance.randint(0, 2))),
        translate=chance.random() < 0.5,
        voice_call=chance.random() < 0.1,
        executors={c.key: (c.key,) for c in some(everything, 0.8)},
    )
    return ask, replace(target, gates=gates)


def types_of(capability):
    return UNTRIGGERED.get(capability.key, capability.triggers.tool_types)


def imposed(plan):
    """The resolver itself switches reasoning off where a model refuses tools beside it, and
    applies an instance's guardrail."""
    gate = plan.target.gates.get("bedrock-guardrail")
    guarded = {"bedrock-guardrail"} if gate and gate.config.get("guardrailId") else set()
    switched_off = plan.active.get("reasoning-effort") == {"value": "none"}
    clashes = not plan.target.abilities.tools_while_reasoning
    return guarded | ({"reasoning-effort"} if switched_off and clashes else set())


@settings(max_examples=400)
@given(SEEDS)
def test_no_native_tool_is_sent_without_both_gates(chance):
    ask, target = scene(chance)
    plan = resolve(ask, target)
    fired = [registry()[key] for key in plan.active if key in registry()]
    natives = [capability for capability in fired if capability.is_native_tool]
    picked = [registry()[key] for key in ask.picks or () if key in registry()]
    for tool in natives:
        assert target.gates[tool.key].enabled and tool.fits(target)
        same_job = [other.is_native_tool and other.function == tool.function for other in picked]
        assert ask.picks is None or tool in picked or (ask.translate and any(same_job))
    for sent in plan.fragment.body.get("tools", ()):
        assert any(tool_type(sent).startswith(types_of(tool)) for tool in natives)
    for key in plan.active.keys() - imposed(plan):
        assert target.gates.get(key, Gate(True)).enabled
    functions = [capability.function for capability in fired if capability.function]
    assert len(functions) == len(set(functions))


@settings(max_examples=400)
@given(SEEDS)
def test_everything_asked_for_gets_exactly_one_verdict_that_explains_itself(chance):
    ask, target = scene(chance)
    plan = resolve(ask, target)
    enabled = [key for key, gate in target.gates.items() if gate.enabled]
    legacy = [
        key for key in enabled if registry()[key].is_native_tool and registry()[key].fits(target)
    ]
    parameters = {
        "temperature": ask.sampling.temperature,
        "top-p": ask.sampling.top_p,
        "max-output-tokens": ask.sampling.max_output_tokens,
        "tool-choice": None if ask.tool_choice.mode == "auto" else True,
    }
    asked = [
        *(legacy if ask.picks is None else ask.picks),
        *ask.options,
        *(attached.key for attached in ask.attached),
        *(key for key, value in parameters.items() if value is not None),
        *(f"{kind}-input" for kind in ask.inputs),
    ]
    unasked = {"tool-calling", *imposed(plan)} - set(asked)
    assert sorted(v.key for v in plan.verdicts if v.key not in unasked) == sorted(asked)
    for said in plan.verdicts:
        assert said.message
        if said.status != "active":
            assert said.reason and said.fix
        if said.key in registry().keys() - imposed(plan):
            assert (said.key in plan.active) == (said.status == "active")
            assert (said.replaced_by in plan.active) == (said.status == "replaced")


@given(SEEDS)
def test_resolving_changes_nothing_and_always_gives_the_same_plan(chance):
    ask, target = scene(chance)
    before = deepcopy((ask, target))
    first = resolve(ask, target)
    reordered = replace(ask, options=dict(reversed(ask.options.items())))
    assert repr(resolve(reordered, target)) == repr(first)
    assert (ask, target) == before


@settings(max_examples=300)
@given(SEEDS, JSON)
def test_no_option_value_makes_it_raise(chance, value):
    options = {}
    for option in of_kind(Kind.REQUEST_OPTION):
        names = list(option.config_schema["properties"])
        options[option.key] = (
            {chance.choice(names): value} if names and chance.random() < 0.7 else value
        )
    options["structured-outputs"] = {"schema": value}
    plan = resolve(Ask(options=options), chance.choice(targets()))
    assert {said.key for said in plan.verdicts} <= options.keys()


@pytest.mark.parametrize("key", [k for k, c in registry().items() if c.config_schema["properties"]])
def test_a_narrowed_config_is_never_wider_than_the_operators(key):
    capability = registry()[key]
    for outer in configs(capability, True):
        bound = narrow(capability, outer, {})
        for inner in configs(capability, True):
            try:
                config = narrow(capability, outer, inner)
            except Obstacle:
                continue
            features = narrow(capability, {}, inner)
            for place in PLACES:
                both = domains.permits(bound, place) and domains.permits(features, place)
                assert domains.permits(config, place) == both
            for name, rules in capability.config_schema["properties"].items():
                if rules.get("x-operator") or rules.get("writeOnly"):
                    assert config.get(name) == bound.get(name)
                elif name in bound:
                    assert within(rules.get("x-narrow"), config[name], bound[name])


def within(rule, value, bound):
    match rule:
        case "min":
            return value <= bound
        case "subset":
            return value and set(value) <= set(bound)
        case "union":
            return set(value) >= set(bound)
        case "domains":
            return value and all(domains.covered(entry, bound) for entry in value)
    return value == bound


def tool_type(tool):
    """Gemini's tools are named by their only key."""
    return tool.get("type") or next(iter(tool))


def paths(body, prefix=""):
    for name, value in body.items():
        if isinstance(value, dict) and value:
            yield from paths(value, f"{prefix}{name}.")
        elif isinstance(value, list):
            for entry in value:
                yield f"{prefix}{name}.{entry.get('type') if isinstance(entry, dict) else entry}"
        else:
            yield f"{prefix}{name}."


@pytest.mark.parametrize(
    "key",
    [k for k, c in registry().items() if c.wires and c.provider is not Provider.TURING],
)
def test_a_capabilitys_triggers_cover_all_that_it_sends(key):
    capability, chance = registry()[key], random.Random(key)
    covering = [capability.triggers, *(registry()[other].triggers for other in capability.implies)]
    fields = tuple(f"{field}." for triggers in covering for field in triggers.fields)
    fields += tuple(f"{path}.{entry}" for path, entry in capability.triggers.entries)
    fired = False
    for target in filter(capability.fits, targets()):
        for config in chance.sample(configs(capability, True), 6):
            picks = with_needed_tools(capability)
            gates = dict.fromkeys(picks, Gate(True)) | {key: Gate(True, config)}
            gated = replace(target, gates=gates)
            ask = Ask(executors={key: ()}, voice_call=capability.voice_only, picks=picks)
            if capability.function == "tool_search" and target.wire in capability.wires:
                ask = replace(ask, attached=sample_for(capability).ask.attached)
            if capability.kind is Kind.REQUEST_OPTION:
                ask = replace(
                    ask, picks=(), options={key: chance.choice(capability.options or [True])}
                )
            plan = resolve(ask, gated)
            fired |= key in plan.active
            body = dict(plan.fragment.body)
            tools = body.pop("tools", [])
            types = tuple(kind for triggers in covering for kind in triggers.tool_types)
            types += UNTRIGGERED.get(key, ())
            assert all(tool_type(tool).startswith(types) for tool in tools)
            assert all(beta.startswith(capability.triggers.betas) for beta in plan.fragment.betas)
            # These switch nothing on: they label a request, or shape what a tool does or returns.
            harmless = (
                "metadata.",
                *(("include.", "max_tool_calls.", "truncation.") if tools else ()),
                *(("toolConfig.retrievalConfig.",) if tools else ()),
            )
            assert [path for path in paths(body) if not path.startswith(fields + harmless)] == []
    assert fired


@settings(max_examples=200)
@given(SEEDS)
def test_turings_tool_fills_in_only_where_allowed_and_within_the_clients_limits(chance):
    ask, target = scene(chance)
    hosted, own = chance.choice(
        [
            ("anthropic-web-search", "turing-web-search"),
            ("anthropic-web-fetch", "turing-web-crawler"),
        ]
    )
    gate = Gate(chance.random() < 0.8, chance.choice(configs(registry()[own], True)))
    limits = {"maxUses": 2, "blockedDomains": ["example.org"]}
    ask = replace(ask, picks=(hosted,), configs={hosted: limits}, fills_in=True, voice_call=False)
    plan = resolve(ask, replace(target, gates={**target.gates, own: gate}))
    [verdict] = [each for each in plan.verdicts if each.key == hosted]
    assert (own in plan.active) == (verdict.replaced_by == own)
    if config := plan.active.get(own):
        assert gate.enabled and gate.config["fillsIn"]
        assert config["maxUses"] <= 2 and "example.org" in config["blockedDomains"]
