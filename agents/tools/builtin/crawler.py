"""Fetch a public page, as readable text and links."""

import asyncio
import warnings
from functools import partial
from urllib.parse import unquote

import httpx

from agents.documents import UnreadableDocument, extract_text
from agents.tools.base import Context, Executor, Output, OutsideDomains, Tool, ToolError
from capabilities import domains
from capabilities.catalog.turing_tools import WEB_CRAWLER
from capabilities.messages import Json, Source, ToolSpec
from turing.core import outbound

# Importing trafilatura sets this off, and nothing here uses its downloader.
warnings.filterwarnings("ignore", "SOCKS support in urllib3")

PAGE_CHARACTERS = 20_000


async def crawl(arguments: Json, context: Context) -> Output:
    context.require_use_left("fetches")
    address = arguments["url"].strip()
    page = await outbound.fetch(
        "GET",
        address if "://" in address else f"https://{address}",
        allow=partial(_check_domain, context.config),
    )
    if page.status >= 400:
        raise ToolError(f"{page.url.host} answered HTTP {page.status}.")
    try:
        title, text = await asyncio.to_thread(_read, page)
    except UnreadableDocument as error:
        raise ToolError(str(error)) from None
    start = int(arguments.get("offset", 0))
    end = start + PAGE_CHARACTERS
    more = f"\n\n[The page goes on: call again with offset {end}.]" if len(text) > end else ""
    source = context.number(Source(str(page.url), title))
    return Output(f"[{source.number}] {source.url}\n\n{text[start:end]}{more}", sources=[source])


def _check_domain(config: Json, url: httpx.URL) -> None:
    path = unquote(url.path)
    if ".." in path.split("/") or not domains.permits(config, f"{url.host.rstrip('.')}{path}"):
        place = f"{url.host}{url.path}"
        raise OutsideDomains(f"{place} is outside the domains that this agent may read.")


def _read(page: outbound.Fetched) -> tuple[str, str]:
    if "html" not in page.media_type:
        if page.media_type.startswith("text/"):
            return "", page.text
        text, warning = extract_text(page.media_type, page.content)
        return "", f"[{warning}]\n\n{text}" if text and warning else text
    import trafilatura  # slow to import

    tree = trafilatura.load_html(
        page.text if "charset" in page.headers["content-type"] else page.content
    )
    if tree is None:
        return "", page.text
    title = (tree.findtext(".//title") or "").strip()
    tree.make_links_absolute(str(page.url), handle_failures="discard")
    links = {link.get("href"): " ".join(link.text_content().split()) for link in tree.iter("a")}
    text = trafilatura.extract(tree, output_format="markdown", favor_recall=True) or ""
    listed = [f"- {name}: {url}" for url, name in links.items() if url and url.startswith("http")]
    sections = [title, text, "\n".join(["Links:", *listed]) if listed else ""]
    return title, "\n\n".join(filter(None, sections))


SPEC = ToolSpec(
    "fetch_webpage",
    "Fetch a public web page or PDF, and return its readable text and its links. "
    "Cite it by the number that it comes with, as [1].",
    {
        "type": "object",
        "properties": {
            "url": {"type": "string"},
            "offset": {
                "type": "integer",
                "minimum": 0,
                "description": "To read on in a long page.",
            },
        },
        "required": ["url"],
    },
)

EXECUTOR = Executor(WEB_CRAWLER.key, (Tool(SPEC, crawl, untrusted=True),))
