from llm_instances import calls
from tests.support.chat import Talk, http_tool
from tests.support.dialects import anthropic
from tests.support.live import make_agent, make_instance


def test_too_many_tools_reach_no_provider(api, gateway, provider, monkeypatch):
    monkeypatch.setattr(calls, "MAX_TOOLS", 1)
    instance = make_instance(url=provider.url)
    agent = make_agent(instance, tools=[http_tool(provider, name) for name in "ab"])
    assert Talk(api, agent).say()["code"] == "too_many_tools"
    refused = gateway.post("/messages", {"model": instance.slug, "tools": [{}, {}]})
    assert refused.status_code == 400 and "2 tools" in refused.text
    assert not provider.requests


def test_an_endless_reply_is_cut_off_and_not_retried(api, provider, monkeypatch):
    monkeypatch.setattr(calls, "MAX_REPLY_BYTES", 100)
    provider.default = anthropic.says("Hi", stream=True)
    talk = Talk(api, make_agent(make_instance(url=provider.url, max_retries=2)))
    assert "a reply of over" in talk.say()["detail"]
    assert len(provider.requests) == 1
