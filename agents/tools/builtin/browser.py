"""Claude's browser toolset, carried out on the conversation's Playwright browser."""

from typing import Annotated, Literal

import msgspec

from agents.chat.screenshots import SCREENSHOT
from agents.computer import driver, screens
from agents.computer.browser import Browser
from agents.computer.pages import Pages
from agents.tools.base import Context, Executor, Output, Tool, ToolError
from agents.tools.builtin.computer import fault, perform
from capabilities import screen
from capabilities.catalog.anthropic.agentic_tools import BROWSER
from capabilities.messages import File, Json, ToolCall, ToolSpec
from capabilities.screen import Action, Move, Size
from capabilities.verdicts import Obstacle
from llm_instances.wires.anthropic.computer import read_actions

SIZE = Size(1280, 800)
# These depend on no page that was seen before, so they may be a new browser's first call.
_FRESH = ("navigate", "screenshot", "read_page", "get_page_text", "list_tabs", "new_tab", "wait")
_HISTORY = {"back": screen.GoBackOrForward(False), "forward": screen.GoBackOrForward(True)}


class _Point(msgspec.Struct, tag="coordinate"):
    x: int
    y: int


class _Element(msgspec.Struct, tag="ref"):
    ref: str


class _Input(msgspec.Struct):
    target: _Point | _Element | None = None
    start: _Point | None = msgspec.field(default=None, name="from")
    tab_id: str | None = None
    url: str = ""
    query: str = ""
    text: str | None = None
    modifiers: str | None = None
    value: str | int | float | bool = ""
    ref: str | None = None
    depth: Annotated[int, msgspec.Meta(ge=1, le=1000)] | None = None
    filter: Literal["all", "interactive"] | None = None


async def browse(arguments: Json, context: Context) -> Output:
    name, payer = context.call.name, context.payer
    try:
        given = msgspec.convert(arguments, _Input)
    except msgspec.ValidationError as error:
        raise ToolError(f"Nothing was done. {error}") from None
    async with screens.using(payer.conversation_id or payer.turn_id, SIZE) as shown:
        browser = shown.driver
        assert isinstance(browser, Browser)
        pages = Pages(browser)
        if shown.is_new:
            await _begin(shown, context)
        known = {tab.id for tab in await pages.tabs()}
        if given.tab_id and name != "close_tab":
            await pages.switch_to(given.tab_id)
        output = Output(await _on_page(pages, name, given) or "")
        actions = [] if output.text else await _actions(pages, name, given, arguments)
        if why := fault(actions, SIZE):
            raise ToolError(f"Nothing was done. {why}")
        await perform(shown, actions)
        view = await browser.look(next((a for a in actions if isinstance(a, screen.Zoom)), None))
        output.tabs = await pages.tabs()
    for tab in output.tabs:
        tab.is_new = tab.id not in known
    output.text = "\n".join([output.text or "Done.", *view.notes])
    if name in ("screenshot", "zoom"):
        output.files = [File("image/png", SCREENSHOT, view.png)]
    return output


async def _begin(shown: screens.Screen, context: Context) -> None:
    # A click that was aimed at, or approved for, one page must not land on another.
    if context.call.name not in _FRESH:
        raise ToolError("Nothing was done: this browser is new. Navigate, or read the page, first.")
    if url := context.config.get("startUrl"):
        await shown.driver.do(screen.Navigate(url))
    shown.is_new = False


async def _on_page(pages: Pages, name: str, given: _Input) -> str | None:
    """Carry out a call that needs neither pointer nor keys. None if it is no such call."""
    match name, given.target:
        case "read_page", _:
            interactive = given.filter == "interactive"
            outline = await pages.outline(given.ref, given.depth, interactive=interactive)
            return outline or "The page has no such elements."
        case "get_page_text", _:
            return await pages.text() or "The page has no text."
        case "find", _:
            return await pages.find(given.query)
        case "form_input", _Element(ref):
            await pages.fill(ref, given.value)
        case "scroll_to", _Element(ref):
            await pages.reach(ref)
        case "navigate", _ if given.url == "reload":
            await pages.reload()
        case "new_tab", _:
            await pages.open_tab()
        case "close_tab", _:
            await pages.close_tab(given.tab_id or "")
        case "list_tabs" | "switch_tab", _:
            pass
        case _:
            return None
    return "Done."


async def _actions(pages: Pages, name: str, given: _Input, arguments: Json) -> list[Action]:
    """The pointer and the keys are those of Claude's computer toolset, with other field names."""
    if name == "navigate":
        return [_HISTORY.get(given.url) or screen.Navigate(given.url)]
    fields = {key: value for key, value in arguments.items() if value is not None}
    for field, place in (("coordinate", given.target), ("start_coordinate", given.start)):
        if place:
            at = (
                await pages.reach(place.ref)
                if isinstance(place, _Element)
                else Move(place.x, place.y)
            )
            fields[field] = round(at.x), round(at.y)
    texts = (given.text or "").split() if name == "key" else [given.modifiers or given.text or ""]
    calls = [ToolCall("", name.replace("hover", "mouse_move"), fields | {"text": t}) for t in texts]
    try:
        return [action for call in calls for action in read_actions(call, {}, SIZE)]
    except ValueError as error:
        raise ToolError(f"Nothing was done. {error}") from None


def _obstacle() -> Obstacle | None:
    if (obstacle := driver.obstacle()) or issubclass(driver.chosen(), Browser):
        return obstacle
    return driver.unavailable(
        "This server's computer-use driver cannot read the structure of a page.",
        "Pick Computer Use, or have an operator set TURING_COMPUTER_DRIVER=playwright.",
    )


_SPEC = ToolSpec("browser", "Work the browser.", {"type": "object"})
EXECUTOR = Executor(BROWSER.key, (Tool(_SPEC, browse, untrusted=True, serial=True),), _obstacle)
