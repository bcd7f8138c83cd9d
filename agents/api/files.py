"""/api/file."""

import re
from typing import Protocol

from django.db.models import Q, QuerySet
from django.db.models.fields.files import FieldFile
from django.http import HttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from agents import audio
from agents.files import IMAGE_TYPES, MAX_FILE_BYTES, read_upload, store
from agents.models import StoredFile
from turing.core.models import Token
from turing.core.problems import Problem, invalid, not_found
from turing.core.rest.filters import FilterSet, IdFilter
from turing.core.rest.serializers import ModelSerializer, Serializer
from turing.core.rest.views import ReadOnlyViewSet

# A file is a user's or a model's, so nothing in it may run as one of our pages.
INERT = {
    "content-security-policy": "sandbox; default-src 'none'",
    "x-content-type-options": "nosniff",
    "cache-control": "private",
}

# The browser's own player page fetches the file again, and needs the login to do so.
PLAYER_POLICY = "sandbox allow-same-origin; default-src 'none'; media-src 'self'"


class FileSerializer(ModelSerializer[StoredFile]):
    conversation_id = serializers.UUIDField(read_only=True, allow_null=True)
    url = serializers.SerializerMethodField()

    class Meta:
        model = StoredFile
        fields = [
            "id",
            "name",
            "media_type",
            "size",
            "warning",
            "url",
            "end_user_id",
            "conversation_id",
            "created_at",
        ]

    def get_url(self, file: StoredFile) -> str:
        return f"/api/file/{file.pk}/content"


class UploadSerializer(Serializer):
    file = serializers.FileField()
    end_user_id = serializers.CharField(max_length=200, allow_blank=True, default="")


class FileFilter(FilterSet):
    conversation_id = IdFilter()

    class Meta:
        model = StoredFile
        fields = ["name", "media_type", "end_user_id"]


class FileViewSet(mixins.DestroyModelMixin, ReadOnlyViewSet[StoredFile]):
    """Your uploads, and the files that models and tools made for you."""

    queryset = StoredFile.objects.defer("text")
    serializer_class = FileSerializer
    filterset_class = FileFilter
    parser_classes = [MultiPartParser]
    chat_actions = ("create", "retrieve", "content")

    def in_chats(self, token: Token) -> Q:
        return Q(user=token.user)

    @property
    def agent_limit(self) -> list[str] | None:
        token = self.request.auth
        return token.agent_ids if isinstance(token, Token) else None

    def get_object(self) -> StoredFile:
        file = super().get_object()
        if not file.is_within(self.agent_limit):
            raise not_found("file")
        return file

    def get_queryset(self) -> QuerySet[StoredFile]:
        files = super().get_queryset()
        return files if self.user.is_superuser else files.filter(user=self.user)

    @extend_schema(request=UploadSerializer, responses={201: FileSerializer})
    def create(self, request: Request) -> Response:
        """Upload a file, whose id a chat message can then attach."""
        if len(request.FILES.getlist("file")) > 1:
            raise invalid({"file": ["Send one file at a time."]})
        body = self.read(UploadSerializer)
        upload = body["file"]
        try:
            file = read_upload(upload.name, upload.content_type, upload.read(MAX_FILE_BYTES + 1))
        except Problem as problem:
            if causes := problem.members.get("errors", {}).get("attachments"):
                raise invalid({"file": causes}) from None
            raise
        row = store(file, self.user.pk, body["end_user_id"], agent_ids=self.agent_limit)
        return Response(FileSerializer(row).data, 201)

    @extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY})
    @action(detail=True)
    def content(self, request: Request, pk: str) -> HttpResponse:
        """The bytes. PNG, JPEG, GIF, WebP and audio open in place; the rest are downloads."""
        return download(self.get_object(), request)


class Downloadable(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def media_type(self) -> str: ...

    @property
    def content(self) -> FieldFile: ...


def download(file: Downloadable, request: Request) -> HttpResponse:
    try:
        with file.content.open("rb") as opened:
            content = opened.read()
    except FileNotFoundError:
        raise Problem(410, "gone", "Its content is missing from the server's storage.") from None
    # The type is a model's or a client's text, and a header takes less.
    plain = file.media_type.isascii() and file.media_type.isprintable()
    media_type = (plain and file.media_type) or "application/octet-stream"
    plays = media_type in audio.SUFFIXES
    disposition = content_disposition_header(not (plays or media_type in IMAGE_TYPES), file.name)
    response = HttpResponse(
        content, media_type, headers={**INERT, "content-disposition": disposition}
    )
    return playable(response, request.headers.get("range", "")) if plays else response


def playable(whole: HttpResponse, byte_range: str) -> HttpResponse:
    """Serve audio so that a browser can seek. An unusable range gets the whole file."""
    whole["content-security-policy"] = PLAYER_POLICY
    whole["accept-ranges"] = "bytes"
    content = whole.content
    if asked := re.fullmatch(r"bytes=([0-9]{1,12})-([0-9]{0,12})", byte_range):
        first, last = int(asked[1]), min(int(asked[2] or len(content)), len(content) - 1)
        if first <= last:
            whole.status_code, whole.content = 206, content[first : last + 1]
            whole["content-range"] = f"bytes {first}-{last}/{len(content)}"
    return whole
