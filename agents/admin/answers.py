"""An answer as a page shows it: Markdown or JSON, with its citations' marks as links."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.conf import settings
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from agents import marks
from agents.admin import markdown
from capabilities.messages import Citation

_DOCUMENT = re.compile(r"/api/knowledge-base/[\w/-]+(#.*)?")
# Links, code and tags come first, and so are passed over.
_IN_HTML = re.compile(rf"<(a|code)\b.*?</\1>|<[^>]*>|{marks.MARK}", re.DOTALL)


@dataclass(frozen=True)
class AnswerRenderer:
    # Authors open any, and everyone the pages that their own conversations cited.
    opens_documents: bool

    def href(self, url: str) -> str:
        """A source's address if this reader can follow it, or else nothing."""
        if _DOCUMENT.fullmatch(url.removeprefix(settings.PUBLIC_URL)):
            return url if self.opens_documents else ""
        return markdown.web_url(url)

    def render(self, text: str, citations: Sequence[Citation], list_id: str) -> SafeString:
        """A mark leads to its source, or else to the item `{list_id}-{number}` of the list."""
        if marks.is_json(text):
            return format_html('<pre class="a-json" tabindex="0">{}</pre>', text.strip())
        cited = {citation.number: citation for citation in citations}

        def link(number: re.Match[str]) -> str:
            label = f"[{number[0]}]"
            if not (source := cited.get(int(number[0]))):
                return label
            if url := self.href(source.url):
                away = (
                    '<a class="a-mark" href="{}" title="{}" target="_blank" rel="noreferrer">{}</a>'
                )
                return format_html(away, url, source.title, label)
            here = '<a class="a-mark" href="#{}-{}" title="{}">{}</a>'
            return format_html(here, list_id, source.number, source.title, label)

        def links(found: re.Match[str]) -> str:
            numbers = list(marks.NUMBER.finditer(found["numbers"] or ""))
            is_cited = any(int(number[0]) in cited for number in numbers)
            return "".join(map(link, numbers)) if is_cited else found[0]

        html = markdown.render(_with_marks(text, citations))
        return mark_safe(_IN_HTML.sub(links, html)) if cited else html


def _with_marks(text: str, citations: Iterable[Citation]) -> str:
    """Put a mark after each span that a source backs, unless the span is that mark."""
    written = set(marks.find(text))
    added: dict[int, dict[int | None, None]] = {}
    for cited in citations:
        if cited.end and (cited.number, cited.start, cited.end) not in written:
            at = len(text[: cited.end].rstrip())
            # Anything after a closing fence would keep the code block open.
            if at and not text.endswith("```", 0, at):
                added.setdefault(at, {})[cited.number] = None
    for at in sorted(added, reverse=True):
        text = f"{text[:at]}\N{NO-BREAK SPACE}[{', '.join(map(str, added[at]))}]{text[at:]}"
    return text
