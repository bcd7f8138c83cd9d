"""/api/knowledge-base, and its documents."""

from contextlib import suppress
from typing import Any

from django.http import HttpResponse, HttpResponseRedirect
from django.urls import NoReverseMatch, reverse
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.files import INERT
from agents.api.visibility import Nested
from agents.documents import PDF
from agents.knowledge import search, uploads
from agents.knowledge.models import Document, KnowledgeBase, counted_bases
from llm_instances.models import LlmInstance
from turing.core.problems import Problem, invalid
from turing.core.rest.filters import FilterSet, IdFilter
from turing.core.rest.serializers import ModelSerializer, Serializer
from turing.core.rest.views import ModelViewSet, ReadOnlyViewSet


class KnowledgeBaseSerializer(ModelSerializer[KnowledgeBase]):
    embedding_instance_id = serializers.PrimaryKeyRelatedField(
        source="embedding_instance",
        queryset=LlmInstance.objects.all(),
        pk_field=serializers.UUIDField(),
        required=False,
        allow_null=True,
    )
    rerank_instance_id = serializers.PrimaryKeyRelatedField(
        source="rerank_instance",
        queryset=LlmInstance.objects.all(),
        pk_field=serializers.UUIDField(),
        required=False,
        allow_null=True,
    )
    document_count = serializers.IntegerField(read_only=True, default=0)
    passage_count = serializers.IntegerField(read_only=True, default=0)

    class Meta:
        model = KnowledgeBase
        fields = [
            *("id", "slug", "title", "description", "embedding_instance_id", "rerank_instance_id"),
            *("document_count", "passage_count", "created_at", "updated_at"),
        ]


class KnowledgeBaseFilter(FilterSet):
    embedding_instance_id = IdFilter()
    rerank_instance_id = IdFilter()

    class Meta:
        model = KnowledgeBase
        fields = ["slug", "title"]


class KnowledgeQuerySerializer(Serializer):
    query = serializers.CharField(max_length=search.LONGEST_QUESTION)
    limit = serializers.IntegerField(
        min_value=1, max_value=search.MOST_RESULTS, default=search.USUAL_RESULTS
    )


class PassageSerializer(Serializer):
    document_id = serializers.UUIDField()
    title = serializers.CharField()
    page = serializers.IntegerField(allow_null=True)
    url = serializers.CharField()
    text = serializers.CharField()


class FoundSerializer(Serializer):
    results = PassageSerializer(many=True)
    method = serializers.CharField(help_text="full_text or hybrid.")
    reranked = serializers.BooleanField()
    notes = serializers.ListField(child=serializers.CharField())


class ReadAgainSerializer(Serializer):
    document_id = serializers.UUIDField(required=False, help_text="Without it, all of them.")


class QueuedSerializer(Serializer):
    queued = serializers.IntegerField()


class KnowledgeBaseViewSet(ModelViewSet[KnowledgeBase]):
    """Documents that agents can search and cite."""

    queryset = counted_bases()
    serializer_class = KnowledgeBaseSerializer
    filterset_class = KnowledgeBaseFilter
    permissions = {
        "search": "knowledge.view_knowledgebase",
        "index": "knowledge.change_knowledgebase",
        "read_again": "knowledge.change_knowledgebase",
    }

    @extend_schema(request=KnowledgeQuerySerializer, responses=FoundSerializer)
    @action(["post"], detail=True)
    def search(self, request: Request, pk: str) -> Response:
        """The passages that an agent would be given, best first."""
        base, body = self.get_object(), self.read(KnowledgeQuerySerializer)
        found = search.search_as(self.user, base, body["query"], body["limit"])
        return Response(FoundSerializer(found).data)

    @extend_schema(request=None, responses={202: QueuedSerializer})
    @action(["post"], detail=True)
    def index(self, request: Request, pk: str) -> Response:
        """Go on with the documents whose indexing stopped, as when embedding failed."""
        return Response({"queued": uploads.catch_up(self.get_object(), self.user)}, 202)

    @extend_schema(request=ReadAgainSerializer, responses={202: QueuedSerializer})
    @action(["post"], detail=True, url_path="read")
    def read_again(self, request: Request, pk: str) -> Response:
        """Read the stored files again, as after an upgrade. What changes is embedded again."""
        base, body = self.get_object(), self.read(ReadAgainSerializer)
        documents = Document.objects.filter(base=base)
        if "document_id" in body and not (documents := documents.filter(pk=body["document_id"])):
            raise invalid({"documentId": ["This knowledge base has no such document."]})
        return Response({"queued": uploads.read_again(base, documents, self.user)}, 202)


class DocumentSerializer(ModelSerializer[Document]):
    status = serializers.CharField(read_only=True, help_text="indexing, ready, partial or failed.")
    error = serializers.CharField(read_only=True)
    replaces = serializers.BooleanField(
        read_only=True, help_text="True until this new version has replaced the earlier one."
    )
    job_id = serializers.UUIDField(read_only=True, allow_null=True)
    url = serializers.CharField(source="get_absolute_url", read_only=True)

    class Meta:
        model = Document
        fields = [
            *("id", "name", "media_type", "size", "status", "error", "warning"),
            *("passage_count", "replaces", "job_id", "url", "created_at"),
        ]


class DocumentUploadSerializer(Serializer):
    file = serializers.FileField(allow_empty_file=True)


@extend_schema(parameters=[OpenApiParameter("baseId", OpenApiTypes.UUID, "path")])
class DocumentViewSet(Nested, mixins.DestroyModelMixin, ReadOnlyViewSet[Document]):
    """A knowledge base's files."""

    queryset = Document.objects.with_jobs()
    serializer_class = DocumentSerializer
    filterset_fields = ["name", "media_type"]
    parser_classes = [MultiPartParser]
    parent_field = "base"

    def dispatch(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        response = super().dispatch(request, *args, **kwargs)
        is_browser = "text/html" in request.headers.get("accept", "")
        if is_browser and self.action == "content" and response.status_code in (401, 403, 404):
            # Someone has followed a citation, and cannot have the file.
            with suppress(NoReverseMatch):
                return HttpResponseRedirect(reverse("cited-source", args=[kwargs["pk"]]))
        return response

    @extend_schema(
        request=DocumentUploadSerializer,
        responses={200: DocumentSerializer, 201: DocumentSerializer},
    )
    def create(self, request: Request, baseId: str) -> Response:
        """Upload a file, which a job then indexes. One that is already there gives 200.

        It replaces a document of the same name, once it is ready.
        """
        base = self.parent()
        if len(request.FILES.getlist("file")) > 1:
            raise invalid({"file": ["Send one file at a time."]})
        upload = self.read(DocumentUploadSerializer)["file"]
        if cause := uploads.refusal(upload):
            raise invalid({"file": [cause]})
        document, is_new = uploads.take(base, upload, self.user)
        return Response(DocumentSerializer(document).data, 201 if is_new else 200)

    @extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY})
    @action(detail=True)
    def content(self, request: Request, baseId: str, pk: str) -> HttpResponse:
        """The file as it was uploaded. Only a PDF is shown in place; the rest are downloads."""
        document = self.get_object()
        try:
            with document.content.open("rb") as opened:
                content = opened.read()
        except FileNotFoundError:
            raise Problem(410, "gone", "Its content is missing from the data folder.") from None
        is_pdf = document.media_type == PDF
        disposition = content_disposition_header(not is_pdf, document.name)
        headers = {**INERT, "content-disposition": disposition}
        if is_pdf:
            # A sandbox can block the browser's PDF viewer, which has its own.
            del headers["content-security-policy"]
        return HttpResponse(content, PDF if is_pdf else "application/octet-stream", headers=headers)
