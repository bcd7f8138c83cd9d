"""/api/dataset."""

from typing import Any

from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from agents.bulk.datasets import downloads, editing, importing, preview, turns
from agents.bulk.datasets.conversations import from_conversations
from agents.bulk.datasets.models import Dataset, Row
from agents.bulk.datasets.reading.base import Options
from agents.bulk.datasets.reading.delimited import SEPARATORS
from agents.bulk.datasets.reading.text import ENCODINGS
from agents.bulk.datasets.serializers import ExportSerializer, LowerCaseChoiceField, export_schema
from agents.models import Agent
from agents.review.access import open_turn
from turing.core import auth
from turing.core.problems import invalid, not_found
from turing.core.rest.fields import IdField, JsonField, ListField
from turing.core.rest.formats import JsonParser
from turing.core.rest.query import Query
from turing.core.rest.serializers import ModelSerializer, Serializer
from turing.core.rest.teams import give_team, team_id_field
from turing.core.rest.views import ModelViewSet

SOURCES = ("file", "rows", "conversations", "turn")


class SeparatorField(LowerCaseChoiceField):
    def to_internal_value(self, data: Any) -> Any:
        names = {mark: name for name, mark in SEPARATORS.items()}
        return super().to_internal_value(names.get(str(data), data))


class DatasetSerializer(ModelSerializer[Dataset]):
    columns = serializers.ListField(child=serializers.CharField(), read_only=True)
    notes = serializers.ListField(child=serializers.CharField(), read_only=True)

    class Meta:
        model = Dataset
        fields = [
            *("id", "slug", "title", "columns", "row_count", "input_template", "expected_column"),
            *("version", "notes", "private", "created_at", "updated_at"),
        ]


class DatasetMappingSerializer(Serializer):
    input_template = serializers.CharField(required=False, allow_blank=True, trim_whitespace=False)
    expected_column = serializers.CharField(required=False, allow_blank=True)


class ConversationChoiceSerializer(Serializer):
    agent_id = IdField(Agent, "agent", required=False)
    since = serializers.DateField(required=False)
    ids = ListField(child=serializers.UUIDField(), required=False)


class CorrectedTurnSerializer(Serializer):
    turn_id = serializers.UUIDField()
    expected = serializers.CharField(allow_blank=True, help_text="The answer it should have had.")


class NewDatasetSerializer(DatasetMappingSerializer):
    title = serializers.CharField(required=False, help_text="For a file, its name by default.")
    slug = serializers.CharField(required=False, allow_blank=True)
    team_id = team_id_field()
    file = serializers.FileField(required=False)
    rows = serializers.ListField(required=False, help_text="Objects, one for each row.")
    conversations = ConversationChoiceSerializer(required=False)
    turn = CorrectedTurnSerializer(required=False)
    encoding = LowerCaseChoiceField(list(ENCODINGS), required=False)
    separator = SeparatorField(list(SEPARATORS), required=False)
    header_row = serializers.IntegerField(required=False, min_value=0, max_value=1000)
    sheet = serializers.CharField(required=False, allow_blank=True)


class DatasetRowSerializer(ModelSerializer[Row]):
    class Meta:
        model = Row
        fields = ["number", "values"]


class RowValuesSerializer(Serializer):
    number = serializers.IntegerField(read_only=True)
    values = JsonField(help_text="By column.")


class NewRowSerializer(Serializer):
    values = JsonField(required=False, help_text="By column.")
    turn_id = serializers.UUIDField(required=False)
    expected = serializers.CharField(required=False, allow_blank=True)


class ExampleMessageSerializer(Serializer):
    role = serializers.CharField()
    text = serializers.CharField()


class ExampleSerializer(Serializer):
    number = serializers.IntegerField()
    messages = ExampleMessageSerializer(many=True)
    expected = serializers.CharField()


class DatasetPreviewSerializer(Serializer):
    rows = ExampleSerializer(many=True)


class DatasetEstimateQuerySerializer(Serializer):
    agent_id = IdField(Agent, "agent")
    llm_instance_id = serializers.UUIDField(required=False)
    repeats = serializers.IntegerField(min_value=1, max_value=1000, default=1)


class DatasetEstimateSerializer(Serializer):
    calls = serializers.IntegerField()
    input_tokens = serializers.IntegerField()
    output_tokens = serializers.IntegerField()
    cost_usd = serializers.FloatField(allow_null=True, help_text="Null if the price is unknown.")
    notes = serializers.ListField(child=serializers.CharField())


class DatasetViewSet(ModelViewSet[Dataset]):
    """Tables of inputs, for batches and evals."""

    queryset = Dataset.objects.all()
    serializer_class = DatasetSerializer
    filterset_fields = ["slug", "title"]
    parser_classes = [JsonParser, MultiPartParser]
    permissions = {
        "preview": "datasets.view_dataset",
        "add_row": "datasets.change_dataset",
        "remove_row": "datasets.change_dataset",
    }

    @extend_schema(request=NewDatasetSerializer, responses={201: DatasetSerializer})
    def create(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """From one of `file`, `rows`, `conversations` and `turn`. All rows are stored, or none."""
        body = self.read(NewDatasetSerializer)
        if sum(name in body for name in SOURCES) != 1 or len(request.FILES.getlist("file")) > 1:
            raise invalid({"body": ["Send one of: a file, rows, conversations, a turn."]})
        own = ("title", "slug", "input_template", "expected_column")
        dataset = Dataset(created_by=self.user, **_only(own, body))
        give_team(dataset, body.get("team"), self.user)
        if "file" in body:
            options = Options(**_only(("encoding", "separator", "header_row", "sheet"), body))
            importing.from_file(dataset, body["file"], options)
        elif "rows" in body:
            importing.from_rows(dataset, body["rows"])
        elif "turn" in body:
            turn = open_turn(self.user, body["turn"]["turn_id"], turns.PURPOSE)
            turns.begin(dataset, turn, body["turn"]["expected"], self.user)
        else:
            auth.require(self.user, "agents.view_conversation")
            from_conversations(dataset, self.user, **body["conversations"])
        return Response(DatasetSerializer(dataset).data, 201)

    @Query(paged=True)
    @extend_schema(responses=DatasetRowSerializer(many=True))
    @action(detail=True)
    def rows(self, request: Request, pk: str) -> Response:
        dataset = self.get_object()
        page = self.paginate_queryset(dataset.rows.all())
        return self.get_paginated_response([_shown(dataset, row) for row in page])

    @extend_schema(request=NewRowSerializer, responses={201: DatasetRowSerializer})
    @rows.mapping.post
    def add_row(self, request: Request, pk: str) -> Response:
        """From `values`, or from the turn `turnId` with the answer that it should have had."""
        dataset, body = self.get_object(), self.read(NewRowSerializer)
        if body.keys() == {"values"}:
            row = editing.add(dataset, body["values"])
        elif body.keys() == {"turn_id", "expected"}:
            turn = open_turn(self.user, body["turn_id"], turns.PURPOSE)
            row = turns.add(dataset, turn, body["expected"], self.user)
        else:
            raise invalid({"body": ["Send either values, or turnId and expected."]})
        return Response(_shown(dataset, row), 201)

    @extend_schema(responses=DatasetRowSerializer)
    @action(detail=True, url_path="rows/(?P<number>[^/]+)")
    def row(self, request: Request, pk: str, number: str) -> Response:
        dataset = self.get_object()
        return Response(_shown(dataset, editing.row_of(dataset, _number(number))))

    @extend_schema(request=RowValuesSerializer, responses=DatasetRowSerializer)
    @row.mapping.patch
    def change_row(self, request: Request, pk: str, number: str) -> Response:
        """Change the columns that are sent. Runs that have started keep the row as it was."""
        dataset, values = self.get_object(), self.read(RowValuesSerializer)["values"]
        return Response(_shown(dataset, editing.change(dataset, _number(number), values)))

    @extend_schema(responses={204: None})
    @row.mapping.delete
    def remove_row(self, request: Request, pk: str, number: str) -> Response:
        """The other rows keep their numbers, and runs that have started keep this one."""
        editing.remove(self.get_object(), _number(number))
        return Response(status=204)

    @extend_schema(request=DatasetMappingSerializer, responses=DatasetPreviewSerializer)
    @action(["post"], detail=True)
    def preview(self, request: Request, pk: str) -> Response:
        """What the first rows would send, with the saved mapping or another. It saves nothing."""
        dataset = self.get_object()
        for name, value in self.read(DatasetMappingSerializer).items():
            setattr(dataset, name, value)
        dataset.clean()
        return Response(DatasetPreviewSerializer({"rows": preview.examples(dataset)}).data)

    @Query(DatasetEstimateQuerySerializer)
    @extend_schema(responses=DatasetEstimateSerializer)
    @action(detail=True)
    def estimate(self, request: Request, pk: str) -> Response:
        """What running an agent over every row should cost. It calls no model."""
        auth.require(self.user, "agents.view_agent")
        dataset, query = self.get_object(), self.query
        instance_id = str(query.get("llm_instance_id", ""))
        found = preview.estimate_for(dataset, query["agent"], instance_id, query["repeats"])
        return Response(DatasetEstimateSerializer(found).data)

    @Query(ExportSerializer)
    @export_schema
    @action(detail=True)
    def export(self, request: Request, pk: str) -> StreamingHttpResponse:
        kind = self.query["format"]
        return downloads.download(self.get_object(), kind)


def _number(text: str) -> int:
    if not (text.isdecimal() and len(text) < 10):
        raise not_found("row")
    return int(text)


def _shown(dataset: Dataset, row: Row) -> dict[str, Any]:
    return {"number": row.number, "values": dataset.cells(row.values)}


def _only(names: tuple[str, ...], body: dict[str, Any]) -> dict[str, Any]:
    return {name: body[name] for name in names if name in body}
