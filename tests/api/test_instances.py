import pytest

from llm_instances.models import LlmInstance
from llm_instances.vendors import vendors
from tests.support.calls import KEY
from tests.support.dialects import openai_chat
from tests.support.live import make_instance
from tests.support.provider import Answer

VENDORS = (
    "openai azure-openai anthropic bedrock bedrock-mantle foundry vertex gemini ollama "
    "deepseek kimi openrouter perplexity mistral openai-compatible"
)
NEW = {"title": "My Claude", "vendor": "anthropic", "modelName": "claude-sonnet-5-6"}


def test_a_title_a_vendor_and_a_model_suffice(operator):
    made = operator.post("/api/llm", NEW)
    assert made.status_code == 201
    assert made.json().items() >= {
        ("slug", "my-claude"),
        ("wire", "anthropic"),
        ("pluginType", "anthropic"),
        ("endpointUrl", "https://api.anthropic.com/v1/messages"),
        ("apiKeySet", False),
        ("enabled", True),
    }
    assert operator.post("/api/llm", NEW).json()["slug"] == "my-claude-2"


@pytest.mark.parametrize("vendor", VENDORS.split())
def test_every_vendor_takes_a_url_and_shows_its_endpoint(operator, vendor):
    body = {**NEW, "vendor": vendor, "url": " http://127.0.0.1:9 ", "apiKey": KEY}
    made = operator.post("/api/llm", body)
    assert made.status_code == 201, made.text
    assert made.json()["endpointUrl"].startswith("http://127.0.0.1:9/")
    assert KEY not in made.text
    assert "location" not in made


def test_a_reply_can_be_sent_back_and_the_key_stays(operator, instance):
    path = f"/api/llm/{instance.pk}"
    shown = operator.get(path).json()
    for body in (shown, shown | {"apiKey": "********"}, shown | {"apiKey": "••••"}):
        saved = operator.put(path, body | {"title": "Renamed"})
        assert (saved.json()["title"], saved.json()["apiKeySet"]) == ("Renamed", True)
        assert LlmInstance.objects.get().api_key == KEY
    assert operator.patch(path, {"apiKey": ""}).json()["apiKeySet"] is False


@pytest.mark.parametrize("key", [{}, {"apiKey": "********"}])
def test_a_new_url_needs_the_key_again(operator, instance, key):
    path, moved = f"/api/llm/{instance.pk}", {"url": "http://127.0.0.1:9"}
    assert "enter it again" in operator.patch(path, moved | key).json()["errors"]["apiKey"][0]
    assert LlmInstance.objects.get().url == ""
    assert operator.patch(path, moved | {"apiKey": KEY}).status_code == 200


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"vendor": "acme"}, "vendor"),
        ({"wire": "gemini"}, "wire"),
        ({"url": "ftp://host"}, "url"),
        ({"apiKey": f"{KEY}\n{KEY}"}, "apiKey"),
        ({"providerOptionsJson": "{"}, "providerOptionsJson"),
        ({"pricesJson": {"inputPerMillion": -1}}, "pricesJson"),
        ({"modelRulesJson": {"vision": "maybe"}}, "modelRulesJson"),
        ({"slug": "anthropic"}, "slug"),
    ],
)
def test_the_models_rules_hold(operator, instance, change, field):
    reply = operator.post("/api/llm", NEW | change)
    assert list(reply.json()["errors"]) == [field]
    assert KEY not in reply.text


def test_the_vendor_never_changes(operator, instance):
    reply = operator.patch(f"/api/llm/{instance.pk}", {"vendor": "openai"})
    assert "never changes" in reply.json()["errors"]["vendor"][0]


def test_json_text_comes_back_as_an_object(operator):
    made = operator.post("/api/llm", NEW | {"pricesJson": '{"inputPerMillion": 1.5}'})
    assert made.json()["pricesJson"] == {"inputPerMillion": 1.5}


def test_an_instance_in_use_names_its_agents(operator, instance, agent):
    refused = operator.delete(f"/api/llm/{instance.pk}")
    assert refused.status_code == 409
    assert refused.json()["dependants"] == ["the agent “Helper”"]
    agent.delete()
    assert operator.delete(f"/api/llm/{instance.pk}").status_code == 204


def test_instances_are_filtered(operator, instance):
    make_instance("openai", enabled=False)
    for query in ("vendor=openai", "enabled=false", "wire=openai-responses"):
        assert [row["slug"] for row in operator.get(f"/api/llm?{query}").json()["results"]] == [
            "openai"
        ]


def test_a_scripted_vendor_is_not_offered_but_its_instance_can_be_renamed(operator):
    scripted = next(name for name, vendor in vendors().items() if vendor.script)
    assert {row["id"] for row in operator.get("/api/llm/vendor").json()} == set(VENDORS.split())
    assert operator.post("/api/llm", NEW | {"vendor": scripted}).status_code == 400

    path = f"/api/llm/{make_instance(scripted).pk}"
    assert operator.put(path, operator.get(path).json() | {"title": "New"}).json()["title"] == "New"


def test_models_are_listed_and_a_refusal_hides_the_key(operator, provider):
    path = f"/api/llm/{make_instance('openai-compatible', provider.url).pk}/models"
    provider.answer(
        Answer({"data": [{"id": "b"}, {"id": "a"}]}),
        Answer({"error": {"message": f"Bad key {KEY}."}}, 401),
    )
    assert operator.get(path).json() == {"models": ["a", "b"]}
    refused = operator.get(path)
    assert (refused.status_code, refused.json()["providerStatus"]) == (502, 401)
    assert "Bad key" in refused.text
    assert KEY not in refused.text


def test_the_connection_test_uses_the_shown_url_and_is_metered(
    transactional_db, operator, provider
):
    instance = make_instance("openai-compatible", f"{provider.url}/v1/chat/completions")
    provider.answer(openai_chat.says("OK", stream=False))
    assert operator.post(f"/api/llm/{instance.pk}/test").json()["ok"] is True

    shown = operator.get(f"/api/llm/{instance.pk}").json()["endpointUrl"]
    assert shown == provider.url + provider.requests[0].path
    assert operator.get(f"/api/usage?llmInstanceId={instance.pk}").json()["count"] == 1
