"""A browser that a model also works by its pages' structure: elements, text and tabs."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from agents.computer.browser import Browser
from agents.tools.base import ToolError
from agents.tools.ranking import best_matches
from capabilities.messages import Tab
from capabilities.screen import Move

if TYPE_CHECKING:
    from playwright.async_api import Locator, Page

MOST_CHARACTERS = 50_000
MOST_FOUND = 20
ELEMENT_MS = 5000

_INTERACTIVE = re.compile(
    r"\s*- '?(button|link|\w*box|radio|switch|slider|spinbutton|tab|menuitem\w*|option)\b"
    r"|.*\[cursor=pointer]"
)
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


class Pages:
    """Each method acts on the tab in view."""

    def __init__(self, browser: Browser) -> None:
        self.browser = browser

    async def tabs(self) -> list[Tab]:
        active = await self.browser.page()
        return [
            Tab(tab_id, _line(_address(page)), _line(await page.title()), page is active)
            for tab_id, page in self._by_id().items()
        ]

    async def open_tab(self) -> None:
        self.browser.in_view = await self.browser.context.new_page()

    async def switch_to(self, tab_id: str) -> None:
        self.browser.in_view = self._tab(tab_id)
        await self.browser.in_view.bring_to_front()

    async def close_tab(self, tab_id: str) -> None:
        await self._tab(tab_id).close()

    async def reload(self) -> None:
        with _explained():
            await (await self.browser.page()).reload()

    async def text(self) -> str:
        with _explained():
            return _cut(await (await self.browser.page()).inner_text("body"))

    async def outline(
        self, ref: str | None = None, depth: int | None = None, *, interactive: bool = False
    ) -> str:
        lines = await self._snapshot(ref, depth)
        return _cut("\n".join(filter(_INTERACTIVE.match, lines) if interactive else lines))

    async def find(self, query: str) -> str:
        lines = [line.strip() for line in await self._snapshot() if "[ref=" in line]
        entries = ((line, "") for line in lines)
        places = await asyncio.to_thread(best_matches, query, entries, MOST_FOUND)
        return _cut("\n".join(lines[place] for place in places)) or "No element has these words."

    async def reach(self, ref: str) -> Move:
        """Scroll an element into view, and give its middle."""
        element = await self._element(ref)
        with _explained():
            await element.scroll_into_view_if_needed(timeout=ELEMENT_MS)
            if not (box := await element.bounding_box(timeout=ELEMENT_MS)):
                raise ToolError(f"The element {ref} is not visible.")
        return Move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    async def fill(self, ref: str, value: str | float | bool) -> None:
        element = await self._element(ref)
        with _explained():
            if isinstance(value, bool):
                await element.set_checked(value, timeout=ELEMENT_MS)
            elif await element.evaluate("element => element.tagName") == "SELECT":
                await element.select_option(str(value), timeout=ELEMENT_MS)
            else:
                await element.fill(str(value), timeout=ELEMENT_MS)

    async def _snapshot(self, ref: str | None = None, depth: int | None = None) -> list[str]:
        root = await self._element(ref) if ref else (await self.browser.page()).locator("body")
        with _explained():
            return (await root.aria_snapshot(mode="ai", depth=depth)).splitlines()

    async def _element(self, ref: str) -> "Locator":
        # Anything else would be read as a selector.
        if re.fullmatch(r"(f\d+)?e\d+", ref):
            element = (await self.browser.page()).locator(f"aria-ref={ref}")
            with _explained():
                if await element.count():
                    return element
        raise ToolError(f"The page has no element {ref[:50]} now. Read the page again.")

    def _by_id(self) -> dict[str, "Page"]:
        ids = self.browser.tab_ids
        return {ids.setdefault(p, f"tab-{len(ids) + 1}"): p for p in self.browser.context.pages}

    def _tab(self, tab_id: str) -> "Page":
        if page := self._by_id().get(tab_id):
            return page
        raise ToolError(f"There is no tab {tab_id[:50]}.")


@contextmanager
def _explained() -> Iterator[None]:
    """Tell the model why the page refused, where any other error would close the browser."""
    from playwright.async_api import Error

    try:
        yield
    except Error as error:
        raise ToolError(error.message.splitlines()[0]) from None


def _address(page: "Page") -> str:
    return page.url if page.url.startswith("http") else "about:blank"


def _line(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text[:1000])


def _cut(text: str) -> str:
    return text if len(text) <= MOST_CHARACTERS else f"{text[:MOST_CHARACTERS]}\n[Cut here.]"
