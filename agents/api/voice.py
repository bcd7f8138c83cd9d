"""/api/agent/{id}/voice."""

from typing import Any

from asgiref.sync import async_to_sync
from django.db.models import Q
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.revisions import WhichRevision
from agents.chat import pins, voice
from agents.chat.compiled import CompiledAgent
from agents.models import Agent
from llm_instances.api.capabilities import VerdictsField
from llm_instances.usage import guests
from llm_instances.usage.ledger import Payer
from turing.core.models import Token
from turing.core.rest.serializers import Serializer
from turing.core.rest.views import ViewSet
from turing.core.visibility import usable


class VoiceStartSerializer(WhichRevision):
    llm_instance_id = serializers.UUIDField(
        required=False, allow_null=True, help_text="By default, the first that can take the call."
    )
    end_user_id = serializers.CharField(
        required=False, allow_null=True, allow_blank=True, max_length=200, trim_whitespace=False
    )


class PassedOverSerializer(Serializer):
    llm_instance_id = serializers.UUIDField()
    code = serializers.CharField()
    detail = serializers.CharField()


class VoiceCallSerializer(Serializer):
    llm_instance_id = serializers.UUIDField()
    model = serializers.CharField()
    client_secret = serializers.CharField(help_text="The bearer token for `url`.")
    expires_at = serializers.DateTimeField()
    url = serializers.CharField(help_text="Where to post the WebRTC offer.")
    capabilities = VerdictsField()
    degraded = VerdictsField()
    fallbacks = PassedOverSerializer(many=True)


class VoiceViewSet(ViewSet[Agent]):
    queryset = Agent.objects.all()
    permissions = {"voice": "agents.chat_with_agent"}
    chat_actions = ("voice",)

    def within_reach(self, rows: Any) -> Any:
        return usable(rows, self.user)

    def in_chats(self, token: Token) -> Q:
        return Q(pk__in=token.agent_ids)

    @extend_schema(request=VoiceStartSerializer, responses=VoiceCallSerializer)
    @action(detail=True, methods=["post"])
    def voice(self, request: Request, pk: str) -> Response:
        """Mint the short-lived secret for a voice call. Turing does not meter the call's audio."""
        compiled = CompiledAgent.read(pk=self.get_object().pk)
        body = self.read(VoiceStartSerializer)
        if which := pins.asked_for(body.get("draft"), body.get("revision")):
            author = pins.is_author(self.user, compiled.agent, request.auth)
            compiled = async_to_sync(pins.chosen)(compiled, which, author=author)
        payer = Payer(
            source="voice",
            team_id=compiled.team_id,
            agent_id=compiled.id,
            revision=compiled.revision,
            user_id=str(self.user.pk),
            end_user_id=body.get("end_user_id") or "",
            end_user_scope=guests.scope_of(self.user.pk, compiled.team_id),
        )
        call = async_to_sync(voice.start)(compiled, payer, str(body.get("llm_instance_id") or ""))
        return Response(VoiceCallSerializer(call).data, headers={"cache-control": "no-store"})
