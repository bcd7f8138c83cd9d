"""The author's pages in Chromium, against the mock provider."""

import json

import pytest
from playwright.sync_api import expect

from agents.models import Agent, Conversation
from tests.support.chat import http_tool
from tests.support.dialects import anthropic
from tests.support.live import eventually, log_in, make_agent, make_instance
from tests.support.provider import Answer, sse


@pytest.fixture
def author(page, make_user):
    log_in(page, make_user("author"))
    return page


def say(page, text):
    turns = page.locator("#log > article[aria-busy=false]")
    before = turns.count()
    expect(page.locator("#send")).to_be_enabled()
    page.fill("#message", text)
    page.press("#message", "Enter")
    expect(turns).to_have_count(before + 1)
    return turns.last


def test_the_picker_saves_by_keyboard_and_keeps_the_focus(author):
    make_agent(make_instance(gates=["anthropic-web-search"]))
    author.goto("/capabilities")
    row = author.locator("#choice-anthropic-web-search")
    author.locator("[name=web_search]").first.press("ArrowDown")
    expect(row.locator(".t-badge")).to_have_text("Fires")
    expect(row.get_by_role("radio")).to_be_focused()

    row.get_by_text("Settings").click()
    uses = row.locator("[name$=maxUses]")
    uses.fill("-1")
    uses.press("Enter")
    expect(row.get_by_role("alert")).to_contain_text("It must be at least 1.")
    uses.fill("2")
    uses.press("Enter")
    expect(row.locator(".a-settings summary")).to_contain_text("maxUses")
    expect(row.get_by_role("alert")).to_have_count(1)
    expect(row.get_by_role("alert")).to_be_empty()
    expect(uses).to_be_focused()

    author.get_by_role("link", name="Request Options").click()
    expect(author.get_by_label("Reasoning Effort")).to_have_value("")
    author.get_by_label("Reasoning Effort").select_option("low")
    author.get_by_label("Prompt Caching").check()
    expect(author.locator("#verdicts-prompt-caching .t-badge")).to_have_text("Fires")
    agent = Agent.objects.get()
    assert agent.capability_config_json == {"anthropic-web-search": {"maxUses": 2}}
    assert agent.request_options_json == {"reasoning-effort": "low", "prompt-caching": True}


def test_settings_offer_another_fallback_after_each_choice(author):
    instances = [make_instance(title=title) for title in "BCA"]
    author.goto("/admin/agents/agent/add/")
    author.fill("#id_title", "Helper")
    for place, instance in enumerate(instances):
        author.locator("[name=fallback_order]").nth(place).select_option(str(instance.pk))
    author.locator("[name=_save]").click()
    author.wait_for_url("**/capabilities/")
    assert Agent.objects.get().bound_instances() == instances


def test_a_tool_is_found_among_many_and_the_hidden_ones_stay_ticked(author, provider):
    tools = [http_tool(provider, f"tool_{number:02}") for number in range(12)]
    agent = make_agent(make_instance(), tools=tools[-1:])
    author.goto(agent.get_absolute_url())
    offered = author.locator("li:has([name=http_tools]):visible")
    expect(offered.first).to_have_text("tool_11")
    author.get_by_label("Find among 12").fill("L_03")
    expect(offered).to_have_text(["tool_03"])
    offered.get_by_role("checkbox").check()
    with author.expect_navigation():
        author.locator("[name=_save]").click()
    assert list(agent.custom_tools.all()) == [tools[3], tools[11]]


def test_a_turn_shows_reasoning_tools_sources_and_inert_markdown(author, provider):
    picks = ["anthropic-web-search", "turing-date-time"]
    make_agent(make_instance(url=provider.url, gates=picks, title="Claude"), picks=picks)
    cited = {"type": "web_search_result_location", "cited_text": "q", **anthropic.PAGE}
    rest = f" Not this. <img src={provider.url}/a> ![b]({provider.url}/b)"
    provider.answer(
        anthropic.calls(("c1", "get_current_time", {}), stream=True, text="🙂🙂", searched=True),
        anthropic.reply(
            {"type": "thinking", "thinking": "Pondering", "signature": "s"},
            {"type": "text", "text": "🙂 **Backed.**", "citations": [cited]},
            {"type": "text", "text": rest},
            stream=True,
        ),
    )
    author.goto("/playground")
    with author.expect_file_chooser() as chooser:
        author.get_by_role("button", name="Attach files").click()
    chooser.value.set_files({"name": "a.txt", "mimeType": "", "buffer": b"Enclosed"})
    turn = say(author, "What is new?")
    expect(turn.locator("summary")).to_contain_text(["web_searchProvider", "timeTuring", "Reason"])
    expect(turn.locator(".a-markdown").last).to_contain_text("🙂 Backed. [1] Not this. <img")
    expect(turn.locator(".a-markdown strong")).to_have_text("Backed.")
    expect(turn.locator("[aria-label=Sources] a")).to_have_attribute("href", anthropic.PAGE["url"])
    expect(turn.locator(".a-meta")).to_contain_text("Claude · claude-sonnet-5-6 · 20 tokens in")
    expect(turn.locator("img")).to_have_count(0)
    assert [request.method for request in provider.requests] == ["POST", "POST"]
    expect(author.locator("#preview")).to_contain_text('"text": "What is new?"')
    assert "Enclosed" in json.dumps(provider.bodies[0])


def test_stop_hangs_up_and_new_conversation_starts_afresh(author, provider):
    make_agent(make_instance(url=provider.url))
    events = anthropic.events({"type": "text", "text": "Slowly does it"})
    provider.answer(sse(*events[:3], 30, *events[3:]), anthropic.says("Quick", stream=True))
    author.goto("/playground")
    author.fill("#message", "One")
    author.get_by_role("button", name="Send").click()
    expect(author.locator("#log")).to_contain_text("Slowl")
    author.get_by_role("button", name="Stop").click()
    expect(author.locator("#log")).to_contain_text("Stopped.")
    assert eventually(provider.requests[0].hung_up.is_set)

    author.get_by_role("button", name="New conversation").click()
    expect(say(author, "Two")).to_contain_text("Quick")
    assert len(provider.bodies[1]["messages"]) == 1
    assert Conversation.objects.count() == 2


def test_a_fallback_is_named_and_an_instance_can_be_chosen(author, servers):
    down, up = servers(), servers()
    spare = make_instance(url=up.url, title="Spare")
    make_agent(make_instance(url=down.url, title="Main"), spare)
    down.default = Answer({"error": {"message": "Overloaded"}}, 529)
    up.default = anthropic.says("Here", stream=True)
    author.goto("/playground")
    turn = say(author, "Hello")
    expect(turn).to_contain_text("“Main” was passed over.")
    expect(turn.locator(".a-meta")).to_contain_text("Spare")
    author.select_option("#instance", str(spare.pk))
    expect(author.locator("#preview")).to_contain_text(up.url)
    say(author, "Again")
    assert (len(down.requests), len(up.requests)) == (1, 2)


def test_a_loss_is_explained_once_and_named_in_each_turn(author, provider):
    make_agent(make_instance(url=provider.url), picks=["anthropic-web-search"])
    provider.default = anthropic.says("Without", stream=True)
    author.goto("/playground")
    for shown in (1, 0):
        turn = say(author, "Search")
        expect(turn.get_by_text("Web Search was dropped.")).to_be_visible()
        expect(turn.get_by_role("link", name="Fix it")).to_have_count(shown)


def test_a_refused_message_names_the_fix_and_is_given_back(author, provider):
    make_agent(make_instance(url=provider.url), picks=["anthropic-web-search"], strict=True)
    author.goto("/playground")
    expect(say(author, "Keep me")).to_contain_text("An operator can switch on Web Search")
    expect(author.locator("#message")).to_have_value("Keep me")
    assert "status of 4" in author.errors.pop()


def test_files_and_suggestions_from_scripted_events(author, provider):
    make_agent(make_instance(url=provider.url))
    suggestions = f'<img src="{provider.url}"><style>@import "{provider.url}";</style>' + (
        '<script>document.write("ran")</script><a href="https://example.com/q">A chip</a>'
    )
    start = {"type": "start", "conversationId": "c"}
    file = {"type": "file", "name": "Plot", "mediaType": "image/png"}
    files = [file | {"url": "/static/turing/icon.svg"}, file | {"url": provider.url}]
    done = {"type": "done", "details": {"searchSuggestions": suggestions}}
    stream = sse(start, *files, done)
    author.route("**/chat", lambda route: route.fulfill(body=stream.data))
    author.goto("/playground")
    say(author, "Go")
    expect(author.frame_locator("#log iframe").locator("body")).to_have_text("A chip")
    expect(author.locator("#log img")).to_have_count(1)
    assert "allow-scripts" not in author.get_attribute("#log iframe", "sandbox")
    assert provider.requests == []
    author.errors[:] = [e for e in author.errors if "Content Security Policy" not in e]


def test_the_picker_folds_away_what_only_other_vendors_offer(author):
    agent = make_agent(make_instance("openai"), picks=["anthropic-memory"])
    author.goto(f"/capabilities?agent={agent.pk}")
    expect(author.locator("#choice-anthropic-memory")).to_be_visible()
    expect(author.locator("#choice-anthropic-advisor")).to_be_hidden()
    author.get_by_text("Only from other vendors").click()
    expect(author.locator("#choice-anthropic-advisor")).to_be_visible()

    row = author.locator("#choice-gemini-exa-search")
    expect(row).to_be_hidden()
    author.get_by_text("5 more from other vendors").click()
    row.get_by_role("radio").click()
    expect(author.locator("#save-state")).to_have_text("Saved")
    author.reload()
    expect(row).to_be_visible()
