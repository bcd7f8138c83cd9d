"""What Turing holds true of models, beside the vendors' SDKs and the maintained price list."""

import re
import tomllib
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import get_args

import pytest
from anthropic.types import AnthropicBetaParam, Model
from genai_prices.data import providers
from openai.types import ChatModel

from agents.tools.services.kinds import KINDS, REALTIME_SPEAKER
from capabilities.catalog.anthropic import fast_mode
from capabilities.registry import registry
from llm_instances.budgets import worst_case
from llm_instances.vendors import retirements, vendors
from llm_instances.wires.errors import ProviderError
from tests.support import sdk_facts
from tests.support.calls import connect, request_for, verdict

LISTED = {provider.id: provider for provider in providers}
CLAUDES = get_args(get_args(Model)[0])
FAST = "anthropic-fast-mode"


def abilities(vendor, model, **more):
    return connect(vendor, model, "http://127.0.0.1:9", **more).target.abilities


def test_every_retirement_in_an_sdk_is_known():
    for vendor, days in sdk_facts.retirements().items():
        assert days
        assert {model: abilities(vendor, model).retires_on for model in days} == days


def test_each_date_has_one_source():
    notices = tomllib.loads(Path(retirements.__file__).with_suffix(".toml").read_text())["notices"]
    assert all(
        n["source"] and type(n["read"]) is date and n["vendor"] in vendors() for n in notices
    )
    named = [(n["vendor"], name) for n in notices for names in n["days"].values() for name in names]
    assert len(named) == len(set(named))


def test_no_default_model_has_an_announced_end():
    assert [name for name in vendors() if name != "scripted" and connect(name).retirement] == []
    schemas = [kind.options_schema for kind in KINDS.values()]
    schemas += [capability.config_schema for capability in registry().values()]
    defaults = [p.get("default") for each in schemas for p in each.get("properties", {}).values()]
    assert not [d for d in (*defaults, REALTIME_SPEAKER) if retirements.announced("openai", str(d))]


def test_a_retired_model_is_named_as_the_cause():
    missing = connect("perplexity", "sonar-pro").explained(ProviderError("Not found", 404))
    assert "sonar-pro retired on 2026-09-27" in missing.message
    assert "perplexity/sonar" in missing.message
    assert connect("perplexity", "sonar").retirement is None
    assert connect("perplexity", "sonar", wire="openai-chat").retirement


@pytest.mark.parametrize(
    ("vendor", "models"), [("anthropic", CLAUDES), ("openai", get_args(ChatModel))]
)
def test_context_windows_are_those_of_the_price_list(vendor, models):
    ours, theirs = {}, {}
    for name in models:
        listed, ending = LISTED[vendor].find_model(name), retirements.announced(vendor, name)
        if listed and listed.context_window and not (ending and ending.has_come):
            ours[name], theirs[name] = abilities(vendor, name).context_window, listed.context_window
    assert ours and ours == pytest.approx(theirs, rel=0.05)


@pytest.mark.parametrize(
    ("vendor", "model", "rules", "window"),
    [
        ("mistral", "mistral-large-4", {}, 1_048_576),
        ("bedrock", "us.amazon.nova-pro-v1:0", {}, 300_000),
        ("mistral", "mistral-large-4", {"contextWindow": 9000}, 9000),
        ("ollama", "own", {}, worst_case.ASSUMED_CONTEXT_TOKENS),
    ],
)
def test_the_price_list_gives_a_window_that_the_rules_lack(vendor, model, rules, window):
    connection = replace(connect(vendor, model), model_rules=rules)
    assert worst_case.context_window(connection) == window


def test_fast_mode_fires_with_its_beta_on_the_models_that_have_it():
    assert fast_mode.BETA in get_args(get_args(AnthropicBetaParam)[1])
    fires = set()
    for model in CLAUDES:
        connection = connect("anthropic", model, gates=[FAST])
        request = request_for(connection, options={FAST: True})
        http = connection.address(connection.endpoint.wire.encode(request))
        if "speed" in http.body:
            assert fast_mode.BETA in http.headers["anthropic-beta"]
            fires.add(model)
        else:
            assert verdict(request.plan, FAST).reason == "model_unsupported"
    priced = {
        model.id
        for model in LISTED["anthropic"].models
        if any(each.when == {"speed": "fast"} for each in model.price_variants or ())
        and not re.search(r"api\.anthropic\.com returns an error", model.price_comments or "")
    }
    assert fires == priced | {"claude-opus-4-6", "claude-opus-4-7"}


@pytest.mark.parametrize(
    ("vendor", "model", "rule", "value"),
    [
        ("anthropic", "claude-sonnet-4-6", "max_output_tokens", 128_000),
        ("bedrock", "global.anthropic.claude-sonnet-4-6", "max_output_tokens", 64_000),
        ("bedrock", "global.openai.gpt-6-luna", "sampling", "never"),
        ("bedrock", "openai.gpt-oss-20b-1:0", "sampling", "always"),
        ("mistral", "mistral-large-latest", "efforts", ("low", "medium", "high")),
        ("mistral", "mistral-medium-latest", "efforts", ("none", "high")),
        ("mistral", "mistral-large-3", "reasoning", "none"),
        ("gemini", "models/gemini-2.5-flash", "retires_on", "2026-12-01"),
        ("vertex", "gemini-2.5-flash", "retires_on", "2026-10-20"),
        ("bedrock", "eu.anthropic.claude-opus-4-1-20250805-v1:0", "retires_on", "2027-01-08"),
        ("foundry", "claude-opus-4-5", "retires_on", "2027-02-22"),
        ("azure-openai", "gpt-4.1", "retires_on", "2027-04-14"),
        ("kimi", "moonshot-v1-8k", "retires_on", "2026-08-31"),
    ],
)
def test_facts_from_third_parties(vendor, model, rule, value):
    assert getattr(abilities(vendor, model), rule) == value


def test_bedrock_learns_that_a_model_takes_no_schema():
    connection = connect("bedrock", "us.anthropic.claude-opus-4-7", "http://127.0.0.1:9")
    assert "structured-outputs" not in connection.target.abilities.unsupported
    misplaced = ProviderError("output_config.format.strict: Extra inputs are not permitted", 400)
    assert connection.with_learned_limits(misplaced) is None  # one client's mistake
    refusal = ProviderError("output_config.format: Extra inputs are not permitted", 400)
    wiser = connection.with_learned_limits(refusal)
    assert "structured-outputs" in wiser.target.abilities.unsupported
    assert wiser.with_learned_limits(refusal) is None
