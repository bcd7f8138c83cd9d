"""A model's Markdown as inert HTML: no raw HTML, no images, and only http(s) links."""

import re
from functools import cache
from typing import TYPE_CHECKING

from django.utils.safestring import SafeString, mark_safe

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline
    from nh3 import Cleaner

_TAGS = {
    *("p", "br", "hr", "blockquote", "pre", "code", "em", "strong", "s", "a", "ul", "ol", "li"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "table", "thead", "tbody", "tr", "th", "td"),
}
_OPERATOR = re.compile(r"(?<=[0-9A-Za-z)])(?:\*(?=[0-9A-Za-z(])|\*\*(?=[0-9]))")


def _arithmetic(state: "StateInline", silent: bool) -> bool:
    """Keep the stars of 2*3*4 and x**2, which Markdown would take for emphasis."""
    if found := _OPERATOR.match(state.src, state.pos, state.posMax):
        state.pending += "" if silent else found[0]
        state.pos = found.end()
    return bool(found)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # large, as nh3 is, and most processes need neither

    # An image loads by itself, so its URL could carry the conversation away. It becomes a link.
    parser = MarkdownIt("js-default", {"breaks": True}).disable("image")
    parser.inline.ruler.before("emphasis", "arithmetic", _arithmetic)
    return parser


@cache
def _cleaner() -> "Cleaner":
    from nh3 import Cleaner

    return Cleaner(
        tags=_TAGS,
        attributes={"*": set(), "a": {"href"}, "ol": {"start"}},
        attribute_filter=lambda tag, name, text: text if name != "href" or web_url(text) else None,
        set_tag_attribute_values={"a": {"target": "_blank"}},
    )


def web_url(url: str) -> str:
    """The URL if it is safe to link to, or else nothing."""
    return url if url.lower().startswith(("http://", "https://")) else ""


def render(text: str) -> SafeString:
    return mark_safe(_cleaner().clean(_parser().render(text)))
