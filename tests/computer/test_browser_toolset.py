"""Claude's browser toolset, on real Chromium."""

import re
from itertools import count

from tests.computer.test_browser import serve
from tests.support.chat import talk_on
from tests.support.dialects import anthropic

KEY = "anthropic-browser"
FORM = """<title>Order</title><form method=post action=/order>
<label>Name <input name=who></label><label>Gift <input type=checkbox name=gift></label>
<select name=size aria-label=Size><option>S<option>L</select>
<p style="height: 2000px">Far below</p><button>Send order</button></form>"""


def test_claude_fills_in_a_form_by_reference_and_works_tabs(api, provider, site):
    serve(site, form=FORM)
    provider.default = anthropic.says("Done", stream=False)
    talk, ids = talk_on(api, "anthropic", provider, gates=[KEY], picks=[KEY]), count()

    def use(*calls):
        block = {"type": "tool_use", "toolset_name": "browser"}
        made = [block | {"id": f"t{next(ids)}", "name": n, "input": given} for n, given in calls]
        provider.answer(anthropic.reply(*made, stream=False, stop="tool_use"))
        return [call["result"] for call in talk.say()["toolCalls"]]

    def element(name):
        return {"target": {"type": "ref", "ref": re.search(rf'"{name}".*?ref=(\w+)', page)[1]}}

    _, found, page = use(
        ("navigate", {"url": f"{site.url}/form"}),
        ("find", {"query": "send button"}),
        ("read_page", {"filter": "interactive"}),
    )
    assert "Send order" in found.splitlines()[0]
    assert "Far below" not in page
    stale, *_, text = use(
        ("left_click", {"target": {"type": "ref", "ref": "e999"}}),
        ("left_click", element("Name")),
        ("type", {"text": "Zoexy"}),
        ("key", {"text": "Backspace Backspace"}),
        ("form_input", element("Gift") | {"value": True}),
        ("form_input", element("Size") | {"value": "L"}),
        ("left_click", element("Send order")),
        ("get_page_text", {}),
    )
    assert "Read the page again" in stale
    assert [seen.data for seen in site.requests if seen.path == "/order"] == [
        b"who=Zoe&gift=on&size=L"
    ]
    assert text == "Thank you"
    use(("new_tab", {}), ("switch_tab", {"tab_id": "tab-1"}), ("screenshot", {}))
    anthropic.check(provider.bodies[-1])
    [opened], [switched], shot = (
        r["content"] for r in provider.bodies[-1]["messages"][-1]["content"]
    )
    assert opened["state_changes"] == [{"type": "tab_opened", "tab_id": "tab-2"}]
    assert [[t["active"] for t in s["tabs"]] for s in (opened, switched)] == [
        [False, True],
        [True, False],
    ]
    assert [block["type"] for block in shot] == ["text", "image", "browser_state"]
