"""The Playwright driver: a screen that is one web page."""

import asyncio
import re
from base64 import b64decode
from collections.abc import Awaitable
from contextlib import AsyncExitStack, suppress
from typing import TYPE_CHECKING
from urllib.parse import quote

from agents.computer import chromium
from agents.computer.driver import Driver, View
from agents.tools.base import ToolError
from capabilities import screen
from capabilities.verdicts import Obstacle

if TYPE_CHECKING:
    from playwright.async_api import Dialog, Page

MAX_TABS = 8
MAX_NOTES = 5
LOAD_SECONDS = 20
QUIET_SECONDS = 0.15
SETTLE_SECONDS = 5

# A page has no address bar, and only Gemini has an action that opens a URL.
ADDRESS_PAGE = "data:text/html," + quote(
    """<title>Address</title><body style="font: 20px sans-serif; margin: 40px">
    <form onsubmit="const typed = this.address.value.trim();
      location = /^https?:/i.test(typed) ? typed : 'https://' + typed; return false">
    <input name="address" autofocus placeholder="Type a web address, and press Enter"
      style="font: inherit; width: 90%; padding: 12px"></form>
    <p>This browser has no toolbar. Ctrl+L comes back here. Alt+Left goes back a page.</p>"""
)
_SHOWN = ("http:", "https:", "blob:", "data:", "about:", "chrome-error:")
_SHORTCUTS: dict[frozenset[str], screen.Input] = {
    frozenset({"Control", "l"}): screen.Navigate(),
    frozenset({"Control", "t"}): screen.Navigate(),
    frozenset({"Alt", "ArrowLeft"}): screen.GoBackOrForward(forward=False),
    frozenset({"Alt", "ArrowRight"}): screen.GoBackOrForward(forward=True),
}


class Browser(Driver):
    def __init__(self, size: screen.Size) -> None:
        super().__init__(size)
        self.stack = AsyncExitStack()
        self.notes: list[str] = []
        self.held: set[str] = set()
        self.loading: set[object] = set()
        self.in_view: Page | None = None
        self.tab_ids: dict[Page, str] = {}

    @classmethod
    def obstacle(cls) -> Obstacle | None:
        return chromium.obstacle()

    async def open(self) -> None:
        self.context = context = await chromium.start(self.stack, self.size, self._note)
        context.set_default_timeout(LOAD_SECONDS * 1000)
        context.on("page", self._opened)
        context.on("dialog", self._accept)
        context.on("request", lambda request: self.loading.add(request))
        context.on("requestfinished", lambda request: self.loading.discard(request))
        context.on("requestfailed", lambda request: self.loading.discard(request))
        await self.do(screen.Navigate())

    async def close(self) -> None:
        await self.stack.aclose()

    async def do(self, action: screen.Input) -> None:
        page = await self.page()
        match action:
            case screen.Move(x, y):
                await page.mouse.move(x, y)
            case screen.Click(button, count):
                for number in range(1, count + 1):
                    await page.mouse.down(button=button, click_count=number)
                    await page.mouse.up(button=button, click_count=number)
            case screen.Grip(down):
                await (page.mouse.down() if down else page.mouse.up())
            case screen.Scroll(right, down):
                await page.mouse.wheel(right, down)
            case screen.PressKey(name, down):
                await self._key(page, "Control" if name == "Meta" else name, down)
            case screen.Type(text):
                await page.keyboard.type(text)
            case screen.Navigate(url):
                await self._load(page.goto(_web_address(url) if url else ADDRESS_PAGE))
                if not url:
                    await page.focus("input")
            case screen.GoBackOrForward(forward):
                await self._load(page.go_forward() if forward else page.go_back())

    async def look(self, zoom: screen.Zoom | None) -> View:
        await self._settle()
        page = await self.page()
        if not page.url.startswith(_SHOWN):
            await self.do(screen.Navigate())
        png = await (self._enlarged(page, zoom) if zoom else self._screenshot(page))
        notes, self.notes = self.notes, []
        url = page.url if page.url.startswith("http") else "about:blank"
        return View(png, url, notes=notes)

    async def page(self) -> "Page":
        """Return the tab in view, which is the newest unless another was chosen since."""
        if self.in_view and not self.in_view.is_closed():
            return self.in_view
        return self.context.pages[-1] if self.context.pages else await self.context.new_page()

    async def _key(self, page: "Page", name: str, down: bool) -> None:
        from playwright.async_api import Error

        if down and (shortcut := _SHORTCUTS.get(frozenset({*self.held, name}))):
            await self.do(shortcut)
        elif down:
            try:
                await page.keyboard.down(_key_name(name))
            except Error as error:
                if "Unknown key" in error.message:
                    raise ToolError(f"There is no key called {name}.") from None
                raise
            self.held.add(name)
        elif name in self.held:
            self.held.remove(name)
            await page.keyboard.up(_key_name(name))

    async def _load(self, navigation: Awaitable[object]) -> None:
        from playwright.async_api import Error

        try:
            await navigation
        except Error as error:
            self._note(f"The page did not load. {error.message.splitlines()[0]}")

    async def _settle(self) -> None:
        """Wait for the requests that the last inputs set off, but not for ever."""
        with suppress(TimeoutError):
            async with asyncio.timeout(SETTLE_SECONDS):
                busy = True
                while busy:
                    busy = bool(self.loading)
                    await asyncio.sleep(QUIET_SECONDS)
                    busy = busy or bool(self.loading)
        self.loading.clear()

    async def _screenshot(self, page: "Page") -> bytes:
        from playwright.async_api import Error

        try:
            return await page.screenshot()
        except Error:
            # Chromium has no picture while it swaps one page for the next.
            await self._settle()
            return await page.screenshot()

    async def _enlarged(self, page: "Page", zoom: screen.Zoom) -> bytes:
        width, height = zoom.right - zoom.left, zoom.bottom - zoom.top
        devtools = await self.context.new_cdp_session(page)
        scrolled = (await devtools.send("Page.getLayoutMetrics"))["cssVisualViewport"]
        clip = {
            "x": scrolled["pageX"] + zoom.left,
            "y": scrolled["pageY"] + zoom.top,
            "width": width,
            "height": height,
            "scale": min(self.size.width / width, self.size.height / height, 8),
        }
        shot = await devtools.send("Page.captureScreenshot", {"clip": clip})
        await devtools.detach()
        # Capturing a region resets the size that Playwright gave the page.
        await page.set_viewport_size({"width": self.size.width + 1, "height": self.size.height})
        await page.set_viewport_size({"width": self.size.width, "height": self.size.height})
        return b64decode(shot["data"])

    async def _opened(self, page: "Page") -> None:
        self.in_view = page
        page.on("download", lambda _: self._note("Downloads are switched off."))
        page.on("filechooser", lambda _: self._note("Uploads are switched off."))
        for oldest in self.context.pages[:-MAX_TABS]:
            await oldest.close()

    async def _accept(self, dialog: "Dialog") -> None:
        self._note(f"A dialog was answered with OK: {dialog.message}")
        await dialog.accept()

    def _note(self, text: str) -> None:
        if len(self.notes) < MAX_NOTES and text[:300] not in self.notes:
            self.notes.append(text[:300])


def _key_name(name: str) -> str:
    return "ControlOrMeta" if name == "Control" else name


def _web_address(url: str) -> str:
    url = url.strip()
    if re.match(r"https?://", url, re.I):
        return url
    if re.match(r"[\w.-]+(:\d+)?([/?#]|$)", url):
        return f"https://{url}"
    raise ToolError("Only http:// and https:// pages can be opened.")
