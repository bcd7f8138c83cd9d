import asyncio
import threading
from types import SimpleNamespace

from agents.chat.guards import approval
from agents.chat.toolbox import Toolbox, ToolEntry
from agents.tools.base import Tool
from capabilities import patterns
from capabilities.messages import ToolCall, ToolSpec


def test_a_slow_check_leaves_the_loop_and_skips_no_approval(monkeypatch):
    threads = []

    def too_slow(*arguments):
        threads.append(threading.current_thread())
        raise patterns.BadPattern("It takes too long.")

    monkeypatch.setattr(patterns, "search", too_slow)
    spec = ToolSpec("pay", "", {"properties": {"to": {"pattern": "a+"}}})
    toolbox = Toolbox(SimpleNamespace(active={}, provider_searches_tools=False), [])
    monkeypatch.setattr(toolbox, "find", lambda call: ToolEntry("pay", "", Tool(spec, None)))
    call = ToolCall("1", "pay", {"to": "a"})
    asyncio.run(approval.hold([call], {"pay"}, toolbox))
    assert call.caution and threads and threading.current_thread() not in threads
