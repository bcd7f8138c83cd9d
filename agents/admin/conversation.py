"""Conversations, as read-only transcripts with their traces."""

import json
import re
from collections.abc import Iterator
from typing import Any, cast

from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from agents import audio, markdown
from agents.admin.tabs import tab_url
from agents.admin.timeline import Timeline
from agents.models import Conversation, Turn
from capabilities.messages import Json, Text, ToolCall
from llm_instances.models import LlmInstance
from turing.core.admin.base import ModelAdmin

_DOCUMENT = re.compile(r"/api/knowledge-base/[\w/-]+(#.*)?")


@admin.register(Conversation)
class ConversationAdmin(ModelAdmin):
    change_form_template = "agents/transcript.html"
    empty_text = "Your chats are kept here, from the playground and from REST."
    list_display = ("__str__", "agent", "user", "end_user_id", "created_at")
    list_select_related = ("agent", "user")
    search_fields = ("title", "agent__title", "end_user_id")
    fields = (("agent", "user", "end_user_id"),)
    compressed_fields = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Conversation]:
        return Conversation.objects.visible_to(cast(User, request.user))

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        conversation = context["original"]
        turns = list(conversation.turns.all())
        titles = {str(pk): title for pk, title in LlmInstance.objects.values_list("pk", "title")}
        context["turns"] = [_shown(turn) | {"timeline": Timeline(turn, titles)} for turn in turns]
        context["audio_types"] = audio.SUFFIXES
        context["waits"] = turns and turns[-1].status == Turn.Status.WAITING
        if conversation.agent_id and conversation.user_id == request.user.pk:
            playground = tab_url("playground", conversation.agent_id)
            context["resume_url"] = f"{playground}?conversation={conversation.pk}"
        response: HttpResponse = super().render_change_form(request, context, *args, **kwargs)
        return response


def _shown(turn: Turn) -> Json:
    reply = turn.reply or {}
    cited = {(c.get("url", ""), c.get("title", "")): None for c in reply.get("citations", ())}
    lost = turn.status == Turn.Status.RUNNING and not turn.is_running
    return {
        "id": turn.pk,
        "number": turn.number,
        "status": "Interrupted" if lost else turn.get_status_display(),
        "created_at": turn.created_at,
        "parts": list(_parts(turn)),
        "sources": [(_href(url), title or url) for url, title in cited],
        "reply": reply,
    }


def _href(url: str) -> str:
    return url if _DOCUMENT.fullmatch(url) else markdown.web_url(url)


def _parts(turn: Turn) -> Iterator[Json]:
    """Parts only: a message's echo is the provider's opaque state, and is never shown."""
    for message in turn.messages:
        for part in message.parts:
            shown: Json = {"kind": part.__struct_config__.tag, "role": message.role, "part": part}
            if isinstance(part, Text) and message.role == "assistant":
                shown["html"] = markdown.render(part.text)
            elif isinstance(part, ToolCall):
                shown["arguments"] = json.dumps(part.arguments, indent=2, ensure_ascii=False)
            yield shown
