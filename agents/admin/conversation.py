"""Conversations, as read-only transcripts with their traces."""

from contextlib import suppress
from typing import Any

from django.contrib import admin
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse

from agents import audio
from agents.admin import turn_actions
from agents.admin.answers import AnswerRenderer
from agents.admin.tabs import may_inspect, tab_url
from agents.admin.transcript import ShownTurn, status_of
from agents.api.conversations import with_rating
from agents.files import IMAGE_TYPES
from agents.models import Conversation, Feedback, Turn
from agents.readings import record_reading
from llm_instances.models import LlmInstance
from turing.core import teams
from turing.core.admin import cells
from turing.core.admin.base import ModelAdmin
from turing.core.admin.workbench import user_of

TURNS_PER_PAGE = 20


class TurnFilter(admin.SimpleListFilter):
    title = "a turn that is"
    parameter_name = "turn"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        shown = (Turn.Status.FAILED, Turn.Status.WAITING, Turn.Status.CANCELLED)
        return [(status.value, str(status.label)) for status in shown]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        turns = Turn.objects.filter(conversation=OuterRef("pk"), status=self.value() or "")
        return queryset.filter(Exists(turns)) if self.value() else queryset


class RatingFilter(admin.SimpleListFilter):
    title = parameter_name = "rating"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Any:
        return Feedback.Rating.choices

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        rating = self.value()
        return with_rating(queryset, rating) if rating in Feedback.Rating.values else queryset


@admin.register(Conversation)
class ConversationAdmin(ModelAdmin):
    change_form_template = "agents/transcript.html"
    empty_text = "Your chats are kept here, from the playground and from REST."
    list_display = ("__str__", "agent_title", "person", "turn_count", "last_turn", "created_at")
    list_filter = (TurnFilter, RatingFilter)
    list_select_related = ("agent", "user")
    search_fields = ("title", "agent__title", "end_user_id")
    # In words, since the admin's own links would lead someone who only chats to a refusal.
    readonly_fields = ("agent_title", "person", "created_at")
    fields = (readonly_fields,)
    compressed_fields = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Conversation]:
        brief = Turn.objects.only("conversation", "number", "status", "lease_until")
        last = Prefetch("turns", brief.order_by("-number")[:1], "last_turns")
        return Conversation.objects.visible_to(user_of(request)).prefetch_related(last)

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        listed = super().get_changelist_instance(request)
        record_reading(user_of(request), listed.result_list, "list")
        return listed

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        conversation = context["original"]
        record_reading(user_of(request), [conversation], "open")
        team_id = conversation.agent.team_id if conversation.agent else None
        inspects = may_inspect(request) and (
            not team_id or teams.reaches(user_of(request), team_id)
        )
        context |= transcript(request, conversation, inspects) | {
            "files_url": "/api/file",
            "waits": any(turn.status == Turn.Status.WAITING for turn in conversation.last_turns),
        }
        if conversation.agent_id and conversation.user_id == request.user.pk:
            playground = tab_url("playground", conversation.agent_id)
            context["resume_url"] = f"{playground}?conversation={conversation.pk}"
        return super().render_change_form(request, context, *args, **kwargs)

    @admin.display(description="Agent", ordering="agent__title")
    def agent_title(self, conversation: Conversation) -> str:
        absent = "None: kept by a gateway key" if conversation.key_id else "A deleted agent"
        return str(conversation.agent or absent)

    @admin.display(description="User", ordering="user__username")
    def person(self, conversation: Conversation) -> str:
        return _person(conversation)

    @admin.display(description="Turns")
    def turn_count(self, conversation: Any) -> int:
        return sum(turn.number for turn in conversation.last_turns)

    @admin.display(description="Last turn")
    def last_turn(self, conversation: Any) -> str:
        return cells.badges(map(status_of, conversation.last_turns))


def transcript(request: HttpRequest, conversation: Conversation, inspects: bool) -> dict[str, Any]:
    """What `agents/turns.html` needs to show a page of turns, but for its `files_url`."""
    turns = Paginator(conversation.turns.select_related("feedback"), TURNS_PER_PAGE)
    page = turns.get_page(request.GET.get("page") or _page_of(conversation, request))
    titles = {str(pk): title for pk, title in LlmInstance.objects.values_list("pk", "title")}
    is_own = conversation.user_id == request.user.pk
    renderer = AnswerRenderer(is_own or request.user.has_perm("knowledge.view_document"))
    return {
        "page": page,
        "turns": [ShownTurn(turn, titles, renderer, inspects) for turn in page],
        "is_exchange": bool(conversation.key_id),
        "turn_actions": turn_actions.offered_to(user_of(request)),
        # Nobody else can send a conversation's approvals.
        "decider": _person(conversation) or "A deleted user",
        "image_types": IMAGE_TYPES,
        "audio_types": audio.SUFFIXES,
    }


def _person(conversation: Conversation) -> str:
    return " · ".join(map(str, filter(None, (conversation.user, conversation.end_user_id))))


def _page_of(conversation: Conversation, request: HttpRequest) -> int:
    """Find the page that holds the turn which `?turn=` names."""
    with suppress(Turn.DoesNotExist, ValidationError):
        turn = conversation.turns.only("number", "conversation").get(pk=request.GET.get("turn", ""))
        return (turn.number - 1) // TURNS_PER_PAGE + 1
    return 1
