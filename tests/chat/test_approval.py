import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from agents.chat.compiled import CompiledAgent
from agents.chat.fallback import FallbackChain
from agents.chat.transcript import CHOSEN, DECLINED, Transcript
from agents.chat.unsaved import UnsavedTurn
from agents.models import Conversation
from capabilities.messages import Approval, Message, Text, ToolCall, ToolResult
from llm_instances import transport
from llm_instances.usage.ledger import Payer
from tests.support.chat import WIRES, Talk, dialect, http_tool, talk_on
from tests.support.live import log_in
from tests.support.provider import Answer
from turing.core import config_cache

CLAUDE = dialect("anthropic")
LOOKUP = ("c", "lookup", {"q": "x"})


@pytest.fixture
def site(servers):
    site = servers()
    site.default = Answer("Found")
    return site


def verdicts(api, talk):
    plan = api.get(f"/api/agent/{talk.agent.pk}/plan").json()
    return {verdict["key"]: verdict for verdict in plan["capabilities"]}


@pytest.mark.parametrize("approved", [True, False])
@pytest.mark.parametrize("wire", WIRES)
def test_a_chosen_tool_waits_in_the_database_for_a_decision(api, provider, site, wire, approved):
    speech = dialect(wire)
    provider.answer(speech.calls(LOOKUP, stream=False), speech.says("Done", stream=False))
    talk = talk_on(api, wire, provider, tools=[http_tool(site)], approval_tools=["lookup"])
    assert (talk.say()["finishReason"], site.requests) == ("approval", [])

    config_cache.clear()
    url = f"/api/conversation/{talk.conversation_id}"
    [waiting] = api.get(url).json()["approvals"]
    decision = [{"callId": waiting["callId"], "approved": approved}]
    reply = talk.say("", approvals=decision)
    assert reply["toolCalls"][0]["result"] == ("Found" if approved else DECLINED)
    assert (reply["text"], api.get(url).json()["approvals"]) == ("Done", [])
    speech.check(provider.bodies[-1])
    assert talk.say("", approvals=decision)["status"] == 409
    assert len(site.requests) == approved
    kinds = [json.loads(line)["type"] for line in api.get(f"{url}/trace").text.splitlines()]
    assert kinds[-5:] == ["tool_call", "approval_needed", "approval", "model_call", "reply"]


def test_a_name_that_matches_no_tool_guards_them_all(api, provider, site):
    provider.answer(CLAUDE.calls(LOOKUP, stream=False))
    native = {"gates": ["anthropic-web-fetch"], "picks": ["anthropic-web-fetch"]}
    talk = talk_on(
        api, "anthropic", provider, tools=[http_tool(site)], approval_tools=["lokup"], **native
    )
    dropped = {key for key, said in verdicts(api, talk).items() if said["status"] == "dropped"}
    assert dropped == {"approval:lokup", "anthropic-web-fetch"}
    assert (talk.say()["finishReason"], site.requests) == ("approval", [])


@pytest.mark.parametrize("name", ["web_fetch", "anthropic-web-fetch", "fetch_webpage"])
def test_a_tool_that_the_provider_cannot_pause_is_withheld(api, provider, name):
    picks = ["anthropic-web-fetch", "turing-web-crawler"]
    talk = talk_on(api, "anthropic", provider, gates=picks, picks=picks, approval_tools=[name])
    native, own = verdicts(api, talk).values()
    assert (native["status"], own["status"]) == ("dropped", "active")
    assert "cannot pause" in native["message"]


@pytest.mark.parametrize("decision", [True, False, None])
@pytest.mark.parametrize("caution", ["This buys something.", CHOSEN])
def test_only_an_approved_safety_check_reaches_a_wire(caution, decision):
    call = ToolCall("c", "click_at", function="computer_use", caution=caution)
    answers = [] if decision is None else [Approval("c", decision), ToolResult("c", "click_at")]
    messages = [Message("user", []), Message("assistant", [call]), Message("tool", answers)]
    [sent] = Transcript(messages).outgoing()[1].parts
    assert bool(sent.caution) == (decision is True and caution != CHOSEN)
    assert call.caution == caution


def test_with_nobody_to_ask_the_call_is_declined_and_nothing_is_stored(api, provider, site):
    provider.answer(CLAUDE.calls(LOOKUP, stream=False), CLAUDE.says("Sorry", stream=False))
    settings = {"tools": [http_tool(site)], "approval_tools": ["lookup"], "system_prompt": "Help."}
    compiled = CompiledAgent(talk_on(api, "anthropic", provider, **settings).agent)
    history = [Message(role, [Text("Hi")]) for role in ("user", "assistant", "user")]

    async def answer():
        try:
            chain, payer = FallbackChain(compiled), Payer(source="job")
            return await UnsavedTurn(chain, history, payer, system="Be brief.").run()
        finally:
            await transport.close()

    with ThreadPoolExecutor() as thread:
        reply = thread.submit(asyncio.run, answer()).result()

    assert (reply.text, reply.finish_reason, site.requests) == ("Sorry", "stop", [])
    assert [verdict.key for verdict in reply.degraded] == ["approval:lookup"]
    assert r"Help.\n\nBe brief." in json.dumps(provider.bodies[0]["system"])
    assert (len(history), Conversation.objects.count()) == (3, 0)


def test_an_author_ticks_a_tool_and_approves_its_call_later(
    page, make_user, client_for, provider, site
):
    user = make_user("author")
    api = client_for(user)
    agent = talk_on(api, "anthropic", provider, tools=[http_tool(site)]).agent
    provider.answer(CLAUDE.calls(LOOKUP, stream=False), CLAUDE.says("All done", stream=True))
    log_in(page, user)
    page.goto(agent.get_absolute_url())
    page.check("[name=approval_tools][value=lookup]")
    page.fill("[name=approval_tools_more]", "send_mail, delete")
    page.check("[name=redact]", force=True)
    page.fill("[name=redact_terms]", "Acme, Inc.\n\nAna")
    page.click("[name=_continue]")
    expect(page.get_by_text("was changed successfully")).to_be_visible()
    saved = api.get(f"/api/agent/{agent.pk}").json()
    assert saved["approvalTools"] == ["lookup", "send_mail", "delete"]
    assert saved["redactTerms"] == ["Acme, Inc.", "Ana"]

    talk = Talk(api, agent)
    talk.say(endUserId="ana")
    page.goto(f"/admin/agents/conversation/{talk.conversation_id}/change/")
    with page.expect_download() as download:
        page.get_by_text("Download trace").click()
    assert "approval_needed" in download.value.path().read_text()
    page.get_by_text("Approve or deny").click()
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("log")).to_contain_text("All done")
    assert len(site.requests) == 1


def test_an_approval_repeated_with_its_key_gets_the_first_reply(api, provider, site):
    provider.answer(CLAUDE.calls(LOOKUP, stream=False), CLAUDE.says("Done", stream=False))
    talk = talk_on(api, "anthropic", provider, tools=[http_tool(site)], approval_tools=["lookup"])
    talk.say()

    def decide(approved):
        approvals = [{"callId": "c", "approved": approved}]
        return talk.say("", {"idempotency-key": "k"}, approvals=approvals)

    first, again = decide(True), decide(True)
    assert (first["text"], again, len(site.requests)) == ("Done", first, 1)
    assert decide(False)["code"] == "turn_over"
