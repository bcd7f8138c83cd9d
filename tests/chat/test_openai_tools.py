"""OpenAI's shell, patches, programs, tool search, clock and video, through an agent's turn."""

import pytest

from agents.tools.base import ToolError
from agents.tools.sandbox.patching import created, updated
from llm_instances.usage.models import UsageRecord
from tests.support.chat import dialect, http_tool, talk_on
from tests.support.provider import Answer, Provider

GPT = dialect("openai-responses")
item, DONE = GPT.item, {"status": "completed"}


@pytest.fixture
def turn(api, provider, stream):
    """Run a turn whose replies hold these items. Every request must suit the SDK's types."""

    def turn(gates, *replies, **agent):
        provider.answer(*(GPT.answer(items, stream=stream) for items in replies))
        wire = "openai-responses"
        talk = talk_on(api, wire, provider, stream=stream, gates=gates, picks=gates, **agent)
        reply = talk.say()
        assert (reply.get("degraded"), len(provider.bodies)) == ([], len(replies)), reply
        for body in provider.bodies:
            GPT.check(body)
        return reply

    return turn


@pytest.fixture
def site():
    server = Provider()
    server.default = Answer("High at noon")
    yield server
    server.close()


def patch(call_id, kind, path, **diff):
    operation = {"type": f"{kind}_file", "path": path, **diff}
    return item("apply_patch_call", call_id=call_id, operation=operation, **DONE)


def shell(call_id, *commands, **fields):
    action = {"commands": list(commands), "max_output_length": 900, "timeout_ms": None}
    return item("shell_call", call_id=call_id, action=action, **DONE, **fields)


def results(reply):
    return [(call["name"], call["result"]) for call in reply["toolCalls"]]


def test_patches_and_commands_share_the_sandbox(turn, provider):
    patches = [
        patch("p1", "create", "a.txt", diff="+one\n+two\n"),
        patch("p2", "create", "b.txt", diff="+gone\n"),
        patch("p3", "update", "a.txt", diff="@@\n one\n-two\n+three\n"),
        patch("p4", "delete", "b.txt"),
        patch("p5", "update", "a.txt", diff="@@\n-absent\n+x\n"),
        patch("p6", "create", "/etc/motd", diff="+x\n"),
    ]
    commands = [shell("s1", "cat a.txt; false", "ls; exit 3")]
    turn(["openai-shell", "openai-apply-patch"], patches, commands, [GPT.message("Done")])

    sent = provider.bodies[-1]["input"]
    statuses = [each["status"] for each in sent if each.get("type") == "apply_patch_call_output"]
    assert statuses == ["completed"] * 4 + ["failed"] * 2
    [run], length = sent[-1]["output"], sent[-1]["max_output_length"]
    assert run["stdout"].startswith("one\nthree\n[That command ended with status 1]\na.txt\n[Exit")
    assert (run["outcome"]["exit_code"], length) == (3, 900)


def test_a_hosted_shell_runs_nothing_here_and_has_no_list_price(turn, provider):
    place = {"type": "container_reference", "container_id": "cntr_1"}
    run = {"stdout": "Linux\n", "stderr": "", "outcome": {"type": "exit", "exit_code": 0}}
    ran = item("shell_call_output", call_id="s1", output=[run], created_by="x", **DONE)
    reply = turn(
        ["openai-hosted-shell"], [shell("s1", "uname", environment=place), ran, GPT.message("Hi")]
    )
    assert results(reply) == [("shell", "Linux")]
    assert "toolCallsPerThousand.hosted_shell" in UsageRecord.objects.get().why_unpriced


def test_a_program_calls_the_agents_tool_and_the_model_then_answers(turn, provider, site):
    caller = {"type": "program", "caller_id": "g1"}
    program = item("program", call_id="g1", code="await tools.lookup()", fingerprint="f")
    call = GPT.function_call("c1", "lookup", '{"q": "tide"}') | {"caller": caller}
    ended = item("program_output", call_id="g1", result="noon", **DONE)
    replies = [program, call], [ended], [GPT.message("At noon")]
    reply = turn(["openai-programmatic-calling"], *replies, tools=[http_tool(site)])

    first, second, third = provider.bodies
    assert first["tools"][0]["allowed_callers"] == ["direct", "programmatic"]
    assert (second["input"][-3], second["input"][-1]["caller"]) == (program, caller)
    assert (third["input"][-1], reply["text"]) == (ended, "At noon")
    assert results(reply)[0] == ("program", "noon")
    assert None not in UsageRecord.objects.values_list("cost_usd", flat=True)


def test_a_deferred_tool_is_found_and_called(turn, provider, site):
    hosted = {"execution": "server", "call_id": None, **DONE}
    found = {"type": "function", "name": "lookup", "parameters": {}, "strict": False}
    search = [
        item("tool_search_call", arguments={"paths": ["lookup"]}, **hosted),
        item("tool_search_output", tools=[found], **hosted),
        GPT.function_call("c1", "lookup", '{"q": "tide"}'),
    ]
    reply = turn(["openai-tool-search"], search, [GPT.message("Hi")], tools=[http_tool(site)])
    assert provider.bodies[0]["tools"][0]["defer_loading"] is True
    assert results(reply)[0] == ("tool_search", "lookup") and len(site.requests) == 1


def test_the_clock_and_a_video_give_their_results(turn, provider):
    hosted = {"execution": "server", "call_id": "v1", **DONE}
    frames = {"frames": [{"timestamp_seconds": 1, "image_url": "data:image/png;base64,AA=="}]}
    items = [
        item("clock_call", call_id="t1"),
        item("clock_call_output", call_id="t1", output="2027-01-03T02:00:00Z"),
        item("video_read_call", start_seconds=0, end_seconds=2, modalities=["frames"], **hosted),
        item("video_read_call_output", output=frames, **hosted),
        GPT.message("A cat"),
    ]
    reply = turn({"openai-clock": {}, "openai-video": {"fileIds": ["file-1"]}}, items)
    assert results(reply) == [("clock", "2027-01-03T02:00:00Z"), ("video_read", "Frames read: 1.")]
    assert provider.bodies[0]["input"][0]["content"][0]["file_id"] == "file-1"


def test_the_options_arrive(turn, provider):
    options = {
        "reasoning-mode": "pro",
        "reasoning-context": "all_turns",
        "openai-compaction": {"triggerTokens": 5000},
        "openai-cache-retention": "12h",
    }
    turn([], [GPT.message("Hi")], request_options_json=options)
    [sent] = provider.bodies
    assert sent["reasoning"] == {"mode": "pro", "context": "all_turns"}
    assert sent["context_management"] == [{"type": "compaction", "compact_threshold": 5000}]
    assert sent["prompt_cache_options"] == {"ttl": "12h"}


@pytest.mark.parametrize(
    ("text", "diff", "expected"),
    [
        ("a\nx\nb\nx\n", "@@ b\n-x\n+y\n", "a\nx\nb\ny\n"),
        ("x\nx\n", "@@\n-x\n+y\n*** End of File\n", "x\ny\n"),
        ("a\r\nb\r\n", "@@\n a\n-b\n+c", "a\r\nc\r\n"),
        ("  a \n\nb", "@@\n a\n\n-b\n+c\n", "  a \n\nc"),
        ("a\nb\nc\nd\n", "@@\n-a\n+A\n@@ -4,1 +4,1 @@\n-d\n", "A\nb\nc\n"),
        ("a\nb\n", "@@ a\n+new\n", "a\nnew\nb\n"),
        ("def f():\n  x\n", "@@ def f():\n def f():\n-  x\n+  y\n", "def f():\n  y\n"),
        ("", "@@\n+a\n", "a\n"),
    ],
)
def test_a_hunk_finds_its_place(text, diff, expected):
    assert updated(text, diff) == expected


@pytest.mark.parametrize("diff", ["", "@@\n-ab\n", "@@\na\n", "@@ a\n"])
def test_a_diff_that_does_not_fit_is_refused(diff):
    with pytest.raises(ToolError):
        updated("a\nabc\n", diff)
    with pytest.raises(ToolError):
        created(diff or "no plus")
