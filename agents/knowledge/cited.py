"""The page behind a citation, for someone whose own conversation cited the document."""

from collections import defaultdict
from dataclasses import dataclass
from uuid import UUID

from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agents.knowledge.models import Document, Passage
from agents.models import Turn
from capabilities.messages import Source, ToolResult
from turing.core.admin.workbench import user_of

MOST_TURNS = 50  # the latest that cited it
# A sheet is one page however long it is, so only this many passages show on either side.
MOST_BESIDE = 8


@dataclass
class CitedPage:
    number: int | None
    title: str
    # Each passage's text, and whether it was cited.
    passages: list[tuple[str, bool]]


def source_page(request: HttpRequest, pk: UUID) -> HttpResponse:
    titles = {source.text: source.title for source in _sources(user_of(request), pk)}
    document = Document.objects.filter(pk=pk).first()
    if document and (pages := _pages(document, titles)):
        title, status = document.name, 200
    elif titles:
        title, status = "This source is gone or has changed", 410
        pages = [CitedPage(None, cited_as, [(text, True)]) for text, cited_as in titles.items()]
    else:
        # One answer, so that it does not show which documents other teams have.
        title, status, pages = "This source cannot be opened", 404, []
    context = {"title": title, "pages": pages, "status": status}
    context = admin.site.each_context(request) | context
    return render(request, "knowledge/cited.html", context, status=status)


def _sources(user: User, document_id: UUID) -> list[Source]:
    """What tools found of the document for this user. Nothing that anyone typed counts."""
    path = f"/document/{document_id}/content"
    turns = Turn.objects.filter(conversation__user=user, messages_json__contains=path)
    return [
        source
        for turn in turns.only("messages_json").order_by("-created_at")[:MOST_TURNS]
        for message in turn.messages
        for part in message.parts
        if isinstance(part, ToolResult)
        for source in part.sources
        if path in source.url
    ]


def _pages(document: Document, titles: dict[str, str]) -> list[CitedPage]:
    """The pages that hold these texts. Another tool can name a URL, but cannot know a passage."""
    passages = Passage.objects.filter(document=document).order_by("pk")
    cited: defaultdict[int | None, dict[int, str]] = defaultdict(dict)
    for pk, page, text in passages.filter(text__in=titles).values_list("pk", "page", "text"):
        cited[page][pk] = text
    pages = []
    for page, texts in cited.items():
        reach, near = MOST_BESIDE if page else 0, Q()
        for pk in texts:
            near |= Q(pk__range=(pk - reach, pk + reach))
        shown = passages.filter(near, page=page).values_list("pk", "text")
        title = titles[next(iter(texts.values()))]
        pages.append(CitedPage(page, title, [(text, pk in texts) for pk, text in shown]))
    return pages
