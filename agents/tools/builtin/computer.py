"""Computer use: each vendor's actions, carried out on the conversation's screen."""

import asyncio
from dataclasses import replace

from msgspec.structs import replace as amend

from agents.chat.screenshots import SCREENSHOT
from agents.computer import driver, screens
from agents.tools.base import Context, Executor, Output, Tool, ToolError
from capabilities.messages import File, Json, Source, ToolSpec
from capabilities.screen import (
    Action,
    Grip,
    Move,
    Navigate,
    PressKey,
    ReportPointer,
    Size,
    Type,
    Wait,
    Zoom,
)
from llm_instances.wires import wires

MAX_ACTIONS = 1000
MAX_TYPED = 5000
MAX_WAIT_SECONDS = 60


async def act(arguments: Json, context: Context) -> Output:
    config, payer = context.config, context.payer
    size = Size(config.get("displayWidth", 1280), config.get("displayHeight", 800))
    actions = _read(arguments, context, size)
    async with screens.using(payer.conversation_id or payer.turn_id, size) as screen:
        if screen.is_new:
            await _begin(screen, actions, context)
        await perform(screen, actions)
        view = await screen.driver.look(next((a for a in actions if isinstance(a, Zoom)), None))
    where = (
        [f"X={screen.pointer.x:g}, Y={screen.pointer.y:g}"] if ReportPointer() in actions else []
    )
    return Output(
        "\n".join([*where, *view.notes]) or "Done.",
        [File("image/png", SCREENSHOT, view.png)],
        [Source(view.url)] if view.url else [],
    )


def _read(arguments: Json, context: Context, size: Size) -> list[Action]:
    """Parse and check all of a call, before any of it is done."""
    read = wires()[context.plan.target.wire].read_actions
    assert read, "a wire that carries computer use reads its actions"
    try:
        actions = read(amend(context.call, arguments=arguments), context.config, size)
    except ValueError as error:
        raise ToolError(f"Nothing was done. {error}") from None
    if why := fault(actions, size):
        raise ToolError(f"Nothing was done. {why}")
    return actions


def fault(actions: list[Action], size: Size) -> str:
    if len(actions) > MAX_ACTIONS:
        return f"One call can make at most {MAX_ACTIONS} inputs."
    if sum(len(a.text) for a in actions if isinstance(a, Type)) > MAX_TYPED:
        return f"One call can type at most {MAX_TYPED} characters."
    if sum(max(a.seconds, 0) for a in actions if isinstance(a, Wait)) > MAX_WAIT_SECONDS:
        return f"One call can wait at most {MAX_WAIT_SECONDS} seconds."
    width, height = size
    for action in actions:
        match action:
            case Move(x, y) if not (0 <= x <= width and 0 <= y <= height):
                return f"({x:g}, {y:g}) is off the screen, which is {width} by {height}."
            case Zoom(x0, y0, x1, y1) if not (0 <= x0 < x1 <= width and 0 <= y0 < y1 <= height):
                return f"That is no region of the screen, which is {width} by {height}."
    return ""


async def _begin(screen: screens.Screen, actions: list[Action], context: Context) -> None:
    # A click that was aimed at, or approved for, one page must not land on another.
    aimed = not all(isinstance(action, Navigate | Wait) for action in actions)
    if aimed and any(file.name == SCREENSHOT for file in context.files):
        raise ToolError(
            "Nothing was done: the earlier screen was closed, and this is a new one. "
            "Take a screenshot, and start again from there."
        )
    if url := context.config.get("startUrl"):
        await screen.driver.do(Navigate(url))
    screen.is_new = False


async def perform(screen: screens.Screen, actions: list[Action]) -> None:
    for release in screen.releases:
        await screen.driver.do(release)
    screen.releases = []
    for action in actions:
        if isinstance(action, Wait):
            await asyncio.sleep(action.seconds)
        elif not isinstance(action, Zoom | ReportPointer):
            await screen.driver.do(action)
        if isinstance(action, Move):
            screen.pointer = action
        elif isinstance(action, PressKey | Grip) and action.down:
            screen.releases.append(replace(action, down=False))
        elif isinstance(action, PressKey | Grip) and action in screen.releases:
            screen.releases.remove(action)
    screen.releases = []


_TOOLS = (
    Tool(
        ToolSpec("computer_use", "Work the screen.", {"type": "object"}),
        act,
        untrusted=True,
        serial=True,
    ),
)
OPENAI = Executor("openai-computer-use", _TOOLS, driver.obstacle)
ANTHROPIC = Executor("anthropic-computer-use", _TOOLS, driver.obstacle)
GEMINI = Executor("gemini-computer-use", _TOOLS, driver.obstacle)
