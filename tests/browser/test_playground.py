"""The playground's history, comparison, curl command and trace, against the mock provider."""

import io
import json
import os
import re
import subprocess
import wave

from playwright.sync_api import expect

from agents.files import store
from agents.models import Conversation
from capabilities.messages import Citation, File
from tests.api.rows import make_conversation, make_long_conversation
from tests.browser.test_author import say
from tests.support.dialects import anthropic
from tests.support.live import log_in, make_agent, make_instance
from tests.support.provider import Answer, sse
from turing.core.models import Token

AWKWARD = 'It\'s $(echo run) `echo run` "quoted" \\ !! @file\n🙂'


def test_a_reply_leads_to_its_trace_and_to_a_command_that_repeats_it(page, make_user, servers):
    log_in(page, user := make_user("author"))
    down, up = servers(), servers()
    picks = ["anthropic-web-search", "anthropic-web-fetch", "turing-date-time"]
    instances = [
        make_instance(url=server.url, gates=picks[:1], title=title)
        for server, title in ((down, "Main"), (up, "Spare"))
    ]
    make_agent(*instances, picks=picks)
    down.default = Answer({"error": {"message": "Overloaded"}}, 529)
    up.answer(
        anthropic.calls(("c1", "get_current_time", {}), stream=True, searched=True),
        anthropic.says("Noon", stream=True),
        anthropic.says("From a shell", stream=False),
    )
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("/playground")
    turn = say(page, AWKWARD)

    turn.get_by_role("button", name="Copy as curl").click()
    expect(turn.get_by_role("status")).to_contain_text("Copied.")
    command = page.evaluate("navigator.clipboard.readText()")
    assert not any(cookie["value"] in command for cookie in page.context.cookies())
    env = {"PATH": os.environ["PATH"], "TOKEN": Token(user=user).mint()}
    ran = subprocess.run(["sh", "-c", command], env=env, capture_output=True, check=True)
    assert json.loads(ran.stdout)["text"] == "From a shell"
    assert up.bodies[-1]["messages"][0]["content"][0]["text"] == AWKWARD

    page.goto(turn.get_by_role("link", name="Trace").get_attribute("href"))
    expect(page.locator(":target .a-trace li")).to_contain_text(
        [
            "Dropped Web Fetch",
            re.compile("Model Main.*Failed:.*Overloaded", re.S),
            re.compile(r"Model Spare.*tokens in.*\$0\.\d+.*Sent with Web Search", re.S),
            "Provider tool web_search",
            re.compile("Turing tool get_current_time.*, for", re.S),
            "Model Spare",
        ]
    )


def test_two_instances_answer_side_by_side_and_history_reopens_one(page, make_user, servers):
    log_in(page, make_user("author"))
    left, right = servers(), servers()
    agent = make_agent(make_instance(url=left.url), make_instance(url=right.url))
    make_conversation(agent, make_user("author", "other"), title="Not mine")
    left.default = anthropic.says("Left", stream=True)
    right.default = anthropic.says("Right", stream=True)
    page.goto("/playground")
    page.get_by_role("button", name="Compare instances").click()
    say(page, "One")
    expect(page.locator("#other-log .a-markdown")).to_have_text("Right")
    page.reload()
    expect(page.locator(".a-markdown")).to_have_text(["Left", "Right"])
    say(page, "Two")
    expect(page.locator("#other-log .a-markdown")).to_have_count(2)
    assert "Left" not in json.dumps(right.bodies)
    assert [len(server.bodies[1]["messages"]) for server in (left, right)] == [3, 3]

    page.get_by_role("button", name="Past chats").click()
    earlier = page.locator("#history a:has(strong)")
    expect(earlier).to_contain_text(["One", "One"])
    expect(earlier).to_have_count(2)
    earlier.first.click()
    expect(page.locator("#other-log")).to_be_hidden()
    expect(page.locator("#log .a-markdown")).to_have_count(2)
    say(page, "Three")
    assert sorted(len(server.bodies[-1]["messages"]) for server in (left, right)) == [3, 5]
    assert Conversation.objects.count() == 3


def test_documents_are_linked_and_audio_has_a_player(page, make_user, provider):
    log_in(page, user := make_user("author"))
    make_agent(make_instance(url=provider.url))
    with wave.open(sound := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 2, 8000, 0, "NONE", ""))
        writer.writeframes(bytes(16000))
    stored = store(File("audio/wav", "a.wav", sound.getvalue()), user.pk)
    speech = {"type": "file", "mediaType": "audio/wav", "url": f"/api/file/{stored.pk}/content"}
    document = "/api/knowledge-base/1/document/2/content#page=3"
    urls = [document, "/admin/", "//elsewhere.invalid/", "javascript:void(0)"]
    cited = [{"type": "citation", "url": url, "title": "Manual"} for url in urls]
    stream = sse({"type": "start"}, *cited, speech, {"type": "done"})
    page.route("**/chat", lambda route: route.fulfill(body=stream.data))
    page.goto("/playground")
    turn = say(page, "Read it out")
    expect(turn.locator(".a-sources a")).to_have_attribute("href", document)
    expect(turn.locator("audio")).to_have_js_property("duration", 1)


def test_a_long_conversation_reopens_at_its_end_with_its_cited_passages(page, make_user, provider):
    log_in(page, user := make_user("chat user"))
    agent = make_agent(make_instance(url=provider.url))
    cited = Citation("/api/knowledge-base/1/document/2/content", "Manual", "Keep the receipt.")
    conversation = make_long_conversation(agent, user, 45, citations=[cited])
    renderings = []
    page.on("request", lambda sent: "/markdown/" in sent.url and renderings.append(sent))
    page.goto(f"/admin/agents/agent/{agent.pk}/playground/?conversation={conversation.pk}")
    answers, earlier = page.locator(".a-markdown"), page.get_by_text("Show earlier turns")
    expect(answers).to_have_text([f"Answer {number}" for number in range(26, 46)])
    expect(answers.last).to_be_in_viewport()
    assert len(renderings) == 1

    page.get_by_text("Read the passage").last.click()
    expect(page.get_by_text("Keep the receipt.").last).to_be_visible()
    expect(page.locator(".a-sources a").last).to_have_attribute("href", cited.url)

    for count in (40, 45):
        earlier.click()
        expect(answers).to_have_text([f"Answer {number}" for number in range(46 - count, 46)])
    expect(earlier).to_have_count(0)
    page.goto(page.get_by_role("link", name="Trace").last.get_attribute("href"))
    expect(page.locator(":target")).to_contain_text("Answer 45")


def test_markdown_is_drawn_as_it_comes_and_the_answer_can_be_copied(page, make_user, provider):
    log_in(page, make_user("author"))
    make_agent(make_instance(url=provider.url))
    text = "**First**\n\n<i>then</i> the rest"
    *written, stop, delta, end = anthropic.events({"type": "text", "text": text})
    provider.answer(sse(*written, 30, stop, delta, end))
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("/playground")
    dropped = page.evaluate_handle("new DataTransfer()")
    dropped.evaluate("data => data.items.add(new File(['Enclosed'], 'a.txt'))")
    expect(page.locator("#send")).to_be_enabled()
    page.dispatch_event("#log", "drop", {"dataTransfer": dropped})
    page.click("#send")
    expect(page.locator("[aria-busy=true] strong")).to_have_text("First")
    expect(page.locator("[aria-busy=true] .a-plain")).to_have_text("<i>then</i> the rest")
    page.click("#stop")
    page.get_by_role("button", name="Copy the answer").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == text
    assert "Enclosed" in json.dumps(provider.bodies)


def test_swaps_are_previewed_before_they_are_saved(page, make_user):
    log_in(page, make_user("operator"))
    instance, other = (make_instance("openai", model_name=name) for name in ("gpt-4.1", "o3"))
    page.goto(make_agent(instance, temperature=0.5).get_absolute_url())
    page.select_option("#id_fallback_order", str(other.pk))
    expect(page.locator("#instance-swap")).to_contain_text("Temperature: Fires → Dropped")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(instance.get_absolute_url())
    page.fill("#id_model_name", "o3")
    expect(page.locator("#model-swap")).to_contain_text("For Helper.")
