"""`turing import litellm`."""

import json
import re
from io import StringIO
from pathlib import Path
from urllib.parse import unquote

import pytest
import yaml
from django.core.management import CommandError, call_command
from hypothesis import given, settings
from hypothesis import strategies as st

from llm_instances.usage.models import UsageRecord
from tests.gateway.test_patterns import TOO_LONG
from tests.support.chat import dialect
from tests.support.gateway import Gateway
from tests.support.provider import Answer
from turing.manifest.litellm.converting import convert
from turing.manifest.litellm.source import UnreadableFile

CONFIG = Path(__file__).parent / "litellm" / "config.yaml"
OLD_KEY = "sk-Zk3v9Qw1LmN8pR5tYb2XcA"
# Each old name, and the model that its provider is asked for.
NAMES = {
    **dict.fromkeys(("gpt-4o", "gpt-4"), "chat-eu"),
    "gpt-4.1": "gpt-4.1",
    "o3": "o3",
    "sonnet": "claude-sonnet-4-6",
    "haiku": "claude-haiku-4-5",
    **dict.fromkeys(("opus", "smart"), "claude-opus-4-6"),
    "claude-new-9": "claude-new-9",
    "bedrock-claude": "eu.anthropic.claude-sonnet-4-6-v1:0",
    "nova": "eu.amazon.nova-pro-v1:0",
    "gemini-flash": "gemini-2.5-flash",
    "gemini-pro": "gemini-2.5-pro",
    "mistral": "mistral-large-latest",
    "deepseek": "deepseek-chat",
    "kimi": "kimi-k2",
    "openrouter/qwen/qwen3": "qwen/qwen3",
    "groq-llama": "llama-3.3-70b-versatile",
    "grok": "grok-4",
    "grok-mini": "grok-4-mini",
    "together": "meta-llama/Llama-4",
    "local": "qwen3:8b",
    "in-house": "acme/tuned-70b",
    "vllm": "main",
    "2025.10": "snapshot",
    "sonar": "sonar",
}
WIRES = {
    "completions": "openai-chat",
    "sonar": "openai-chat",
    "responses": "openai-responses",
    "agent": "openai-responses",
    "messages": "anthropic",
    "invoke": "anthropic",
    "converse": "bedrock-converse",
    "generateContent": "gemini",
    "chat": "ollama",
}


def any_vendor(seen):
    if seen.path.endswith("embeddings"):
        return Answer({"data": [{"index": 0, "embedding": [0.5]}], "usage": {"prompt_tokens": 1}})
    wire = WIRES.get(re.split("[/:]", seen.path)[-1])
    return dialect(wire).says("Hi", stream=False) if wire else Answer({}, 404)


def model_of(seen):
    in_path = re.search(r"/models?/(.+)(/\w+|:generateContent)$", seen.path)
    return unquote(in_path[1]) if in_path else seen.json["model"]


@pytest.fixture
def imported(tmp_path):
    def run(text):
        (file := tmp_path / "config.yaml").write_text(text)
        conversion = convert(str(file))
        return yaml.safe_load(str(conversion)), "\n".join(conversion.notes)

    return run


def test_25_models_import_apply_and_answer_under_their_old_names(
    live, apply, provider, monkeypatch
):
    call_command("import", "litellm", str(CONFIG), stdout=(out := StringIO()), stderr=StringIO())
    printed = out.getvalue()
    for name in re.findall(r"^#   ([A-Z_]+)\b", printed, re.M):
        monkeypatch.setenv(name, f"value_of_{name}")
    monkeypatch.setenv("GCP_REGION", "europe-west4")
    monkeypatch.setenv("MOCK", provider.url)
    assert {entry["url"] for entry in yaml.safe_load(printed)["providerAccounts"].values()} == {
        "${MOCK}"
    }
    monkeypatch.setenv("LITELLM_MASTER_KEY", OLD_KEY)
    apply(printed)
    assert "Nothing to change" in apply(printed)
    provider.default, client = any_vendor, Gateway(live, None, OLD_KEY).openai()

    def ask(name):
        hello = [{"role": "user", "content": "Hello"}]
        reply = client.chat.completions.create(model=name, messages=hello)
        assert reply.choices[0].message.content == "Hi"
        return model_of(provider.requests[-1]).removesuffix("-2").removeprefix("perplexity/")

    assert {name: ask(name) for name in NAMES} == NAMES
    embedded = client.embeddings.create(model="embed", input="Hi", encoding_format="float")
    assert embedded.data[0].embedding == [0.5]
    assert provider.requests[-1].headers["api-key"] == "value_of_AZURE_KEY"
    assert float(UsageRecord.objects.get(route="in-house").cost_usd) == 0.000035
    provider.answer(Answer({}, 503), Answer({}, 503))
    assert ask("mistral") == "claude-haiku-4-5"
    provider.answer(TOO_LONG)
    assert ask("haiku") == "claude-sonnet-4-6"
    ask("gpt-4.1")
    with pytest.raises(Exception, match="429"):
        ask("gpt-4.1")


def test_it_lists_what_it_left_and_prints_no_secret():
    conversion = convert(str(CONFIG))
    assert "LITERALSECRET" not in str(conversion)
    left = conversion.notes[conversion.notes.index("Not carried:") + 1 :]
    assert [note.split()[1].rstrip(":") for note in left] == [
        "credential_list[0].credential_values.api_version",
        "model_list[6].litellm_params.temperature",
        "model_list[13]",
        "router_settings.model_group_alias.smart.hidden",
        "router_settings.fallbacks[1].deepseek[1]",
        "litellm_settings.request_timeout",
        "litellm_settings.success_callback",
        "general_settings.database_url",
        "environment_variables.LANGFUSE_SECRET_KEY",
    ]
    assert "  LITELLM_XAI_API_KEY, to the value at more_models.yaml:16" in conversion.notes


def one(params, name="m"):
    return f"model_list:\n- model_name: {name}\n  litellm_params: {{{params}}}\n"


@pytest.mark.parametrize("name", ["GPT-4o (Azure)", "通义千问"])
def test_any_name_answers_to_the_master_key(live, apply, provider, imported, monkeypatch, name):
    text = one(f"model: openai/a, api_base: '{provider.url}', rpm: 9", name)
    file, notes = imported(text + "general_settings: {master_key: os.environ/MASTER}")
    assert "Every setting was carried." in notes
    monkeypatch.setenv("MASTER", OLD_KEY)
    apply(yaml.safe_dump(file))
    assert "Nothing to change" in apply(yaml.safe_dump(file))
    provider.default, gateway = any_vendor, Gateway(live, None, OLD_KEY)
    assert gateway.openai().responses.create(model=name, input="Hello").output_text == "Hi"
    assert gateway.gemini(name, {"contents": {"parts": {"text": "Hello"}}}).is_success
    assert gateway.openai().models.retrieve(name).id == name
    assert UsageRecord.objects.filter(route=name).count() == 2


def test_cloud_logins_are_carried(imported):
    entra = "model: azure/d, tenant_id: t, client_id: c, client_secret: os.environ/S"
    role = "model: bedrock/m, aws_role_name: 'arn:aws:iam::1:role/r', aws_external_id: hush"
    file, notes = imported(one(entra) + one(role, "n").removeprefix("model_list:\n"))
    azure, aws = file["providerAccounts"].values()
    assert (azure["url"], azure["apiKey"]) == ("${AZURE_API_BASE}", "${S}")
    assert azure["providerOptionsJson"] == {"tenantId": "t", "clientId": "c", "login": "entra"}
    assert aws["providerOptionsJson"]["externalId"] == "${LITELLM_AWS_EXTERNAL_ID}"
    assert "Every setting was carried." in notes


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            one("model: openai/a, api_base: 'http://me:hush@127.0.0.1'"),
            "credentials out of the URL",
        ),
        (one("model: openai/a, api_base: 'http://127.0.0.1/v1?key=hush'"), "query is left out"),
        (one("model: openai/a, rpm: '1,000'"), "without separators"),
        (one("model: openai/a, litellm_credential_name: gone"), "has none of that name"),
        (one("model: bedrock/a, aws_region_name: EU West"), "Left out whole"),
        (one("model: os.environ/UNSET_MODEL"), "UNSET_MODEL is not set"),
        (one("model: openai/*"), "does not fill in"),
        (one("model: openai/a", "agent/a"), "names an agent"),
        (one("model: openai/a") + "general_settings: {master_key: sk-hush}", "could be guessed"),
        (one('model: openai/a, "x\\nkeys: {}": hush'), "xkeys"),
        (one("model: openai/a, max_budget: 5, budget_duration: 3d"), "is for one of"),
    ],
)
def test_what_cannot_be_carried_is_named(imported, text, said):
    file, notes = imported(text)
    assert said in notes and "hush" not in f"{file}{notes}" and "keys" not in file


def test_a_pattern_falls_back_on_one_of_its_own_models_and_circles_are_cut(imported, apply):
    text = one("model: ollama/*, api_base: 'http://127.0.0.1:1'", "'*'")
    text += "router_settings:\n  default_fallbacks: [small]\n"
    file, notes = imported(text + "  context_window_fallbacks: [{a: [b]}, {b: [a]}]")
    assert [target.get("model") for target in file["routes"]["*"]["targets"]] == [None, "small"]
    assert (file["routes"]["a"]["overflowRoute"], "circle" in notes) == ("b", True)
    assert "Applied" in apply(yaml.safe_dump(file))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("version: 1", "has no model_list"),
        ("- a", "expected sections"),
        ("model_list:\n\t- a", "config.yaml:2"),
        ("include: [config.yaml, gone.yaml]", "Cannot read .*gone.yaml"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(imported, text, said):
    with pytest.raises((UnreadableFile, CommandError), match=said):
        imported(text)


def paths(value, path=()):
    inner = value.items() if isinstance(value, dict) else ()
    for step, each in enumerate(value) if isinstance(value, list) else inner:
        yield (*path, step)
        yield from paths(each, (*path, step))


@pytest.mark.parametrize(
    ("model", "mode", "gate"),
    [
        ("openai/gpt-image-2", None, "openai-image-generation"),
        ("openai/whisper-1", None, "gateway-transcription"),
        ("openai/kokoro", "audio_speech", "gateway-speech"),
        ("openai/gpt-6-luna", None, None),
    ],
)
def test_a_model_gets_the_endpoint_that_it_is_for(db, tmp_path, model, mode, gate):
    entry = {"model_name": "a", "litellm_params": {"model": model}, "model_info": {"mode": mode}}
    (old := tmp_path / "old.yaml").write_text(json.dumps({"model_list": [entry]}))
    [instance] = yaml.safe_load(str(convert(str(old))))["instances"].values()
    assert instance.get("gates") == (gate and {gate: True})


WHOLE = yaml.safe_load(CONFIG.read_text()) | {"include": None}
ODD = [None, "", "*", "NaN", "1e999999999", -1, True, [], [[1]], {"a": {"b": 1}}, "os.environ/ "]


@settings(max_examples=60)
@given(st.sampled_from(list(paths(WHOLE))), st.sampled_from(ODD))
def test_no_value_in_any_place_crashes_it(tmp_path_factory, path, odd):
    inner = changed = json.loads(json.dumps(WHOLE))
    for step in path[:-1]:
        inner = inner[step]
    inner[path[-1]] = odd
    (file := tmp_path_factory.getbasetemp() / "odd.yaml").write_text(json.dumps(changed))
    try:
        printed = str(convert(str(file)))
    except (UnreadableFile, CommandError) as error:
        printed = str(error)
    assert "LITERALSECRET" not in printed
