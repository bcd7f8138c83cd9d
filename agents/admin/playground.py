"""The playground's page, its request preview, its stored turns, and HTML for its answers."""

import json

import msgspec
from django.conf import settings
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_POST

from agents.admin import advice, turn_actions
from agents.admin.answers import AnswerRenderer
from agents.admin.outcomes import ShownVerdict
from agents.admin.retelling import Retelling
from agents.admin.tabs import AgentView
from agents.api.conversations import FeedbackSerializer, TurnWindowSerializer, turns_in
from agents.chat import pins, voice
from agents.chat.compiled import CompiledAgent
from agents.files import MAX_FILE_BYTES
from agents.models import Conversation, Turn
from agents.readings import record_reading
from agents.revisions.running import DRAFT, agent_at
from capabilities.messages import Citation, File, Json
from capabilities.names import plain_names
from capabilities.registry import OTHER_LABELS, registry
from turing.core import teams
from turing.core.admin.workbench import user_of
from turing.core.problems import Problem

RECENT = 30
_ADVICE = {
    "onALoss": advice.ON_A_LOSS,
    "ownFixes": advice.OWN_FIXES,
    "onARefusal": advice.ON_A_REFUSAL,
}


class _Answer(msgspec.Struct, rename="camel"):
    text: str
    citations: list[Citation] = []
    list_id: str = ""


class PlaygroundView(AgentView):
    tab = "playground"

    def get(self, request: HttpRequest) -> HttpResponse:
        if "history" in request.GET:
            own = self.agent.conversations.filter(user=request.user.pk)
            return self.fragment("agents/history.html", conversations=own[:RECENT])
        if "retelling" in request.GET:
            return self._retell(request)
        compiled = self._compiled()
        return self.page(
            "agents/playground.html",
            connections=compiled.connections,
            has_draft=self.has_draft,
            tries_draft=self.tries_draft,
            can_chat=request.user.has_perm("agents.chat_with_agent"),
            setup={
                "agentId": compiled.id,
                "draft": self.tries_draft,
                "labels": OTHER_LABELS | {key: each.label for key, each in registry().items()},
                "plainNames": plain_names(),
                "advice": None if self.inspects else _ADVICE,
                "instances": {c.id: c.title for c in compiled.connections},
                "inspects": self.inspects,
                "publicUrl": settings.PUBLIC_URL,
                "review": self.agent.review,
                "turnActions": turn_actions.offered_to(user_of(request)),
                "maxFileBytes": MAX_FILE_BYTES,
                "voiceInstances": voice.able_instances(compiled),
            },
            inspects=self.inspects,
            reviewing_team=self.agent.team if teams.several() else None,
            **(_preview(compiled, request) if self.inspects else {}),
        )

    def post(self, request: HttpRequest) -> HttpResponse:
        if not self.inspects:
            raise PermissionDenied
        instance_id, message = (request.POST.get(name, "") for name in ("instance", "message"))
        return self.fragment(
            "agents/preview.html",
            **_preview(self._compiled(), request, instance_id, message),
        )

    @property
    def has_draft(self) -> bool:
        return self.agent.is_manual and pins.is_author(user_of(self.request), self.agent)

    @property
    def tries_draft(self) -> bool:
        return self.has_draft and "live" not in self.request.GET

    def _compiled(self) -> CompiledAgent:
        which = DRAFT if self.tries_draft else None
        return CompiledAgent(agent_at(which, use=False, pk=self.agent.pk))

    def _retell(self, request: HttpRequest) -> HttpResponse:
        visible = Conversation.objects.visible_to(user_of(request))
        bounds = {name: request.GET[name] for name in ("last", "before") if name in request.GET}
        window = TurnWindowSerializer(data=bounds)
        try:
            conversation = visible.get(pk=request.GET["retelling"], agent=self.agent)
        except (Conversation.DoesNotExist, ValidationError):
            detail = "You have no such conversation with this agent. It may have been deleted."
            return JsonResponse({"detail": detail}, status=404)
        record_reading(user_of(request), [conversation], "open")
        turns = turns_in(conversation, window.validated_data if window.is_valid() else {})
        return JsonResponse(
            {
                "endUserId": conversation.end_user_id,
                "reviewed": conversation.is_reviewed,
                "turns": [*map(_told, turns)],
            }
        )


def _told(turn: Turn) -> Json:
    retelling = Retelling(turn)
    files = [part for part in retelling.said.parts if isinstance(part, File)]
    return {
        "id": turn.pk,
        "number": turn.number,
        "status": turn.state,
        "chosenInstanceId": turn.notes.get("chosenInstanceId", ""),
        "message": retelling.said.text,
        "files": [{"id": f.id, "name": f.name, "mediaType": f.media_type} for f in files],
        "feedback": FeedbackSerializer(turn.feedback).data if hasattr(turn, "feedback") else None,
        "events": list(retelling.events()),
    }


@require_POST
def render_markdown(request: HttpRequest) -> HttpResponse:
    try:
        answers = msgspec.json.decode(request.body, type=list[_Answer])
    except msgspec.DecodeError as error:
        return JsonResponse({"detail": str(error)}, status=400)
    render = AnswerRenderer(opens_documents=True).render
    return JsonResponse({"html": [render(a.text, a.citations, a.list_id) for a in answers]})


def _preview(
    compiled: CompiledAgent, request: HttpRequest, instance_id: str = "", message: str = ""
) -> Json:
    try:
        preview = compiled.for_user(request.user.pk).preview(
            instance_id, message or "Hello", stream=True, user_id=request.user.pk
        )
    except Problem as problem:
        return {"refusal": problem.detail}
    connection = compiled.connection(preview["llmInstanceId"])
    return {
        "outcomes": [
            ShownVerdict(compiled.agent.pk, connection, verdict)
            for verdict in preview["capabilities"]
        ],
        "sent": preview["request"],
        "body": json.dumps(preview["request"]["body"], indent=2, ensure_ascii=False),
    }
