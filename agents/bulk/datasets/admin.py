"""The datasets' pages: import, map columns, look at the rows, and see the cost."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from agents.admin import turn_actions
from agents.bulk.datasets import downloads, importing, limits, preview, row_pages
from agents.bulk.datasets.conversations import from_conversations
from agents.bulk.datasets.forms import ConversationsForm, EstimateForm, MappingForm, UploadForm
from agents.bulk.datasets.models import Dataset
from agents.bulk.datasets.reading.base import Options
from turing.core.admin.base import ModelAdmin
from turing.core.admin.workbench import user_of
from turing.core.problems import Problem
from turing.core.visibility import visible

ROWS_PER_PAGE = 20

turn_actions.register(
    turn_actions.TurnAction("Add to a dataset", "admin:datasets_turn", "datasets.change_dataset")
)


@admin.register(Dataset)
class DatasetAdmin(ModelAdmin):
    change_form_template = "datasets/change_form.html"
    empty_text = (
        "A dataset is a table of inputs for batches and evals. "
        "Upload CSV, XLSX or JSONL, or take saved conversations."
    )
    form = MappingForm
    fields = ("title", "input_template", "expected_column", "slug")
    list_display = ("title", "size", "column_names", "created_by", "created_at")
    list_select_related = ("created_by",)
    search_fields = ("title", "slug")

    def get_urls(self) -> list[URLPattern]:
        views: dict[str, Callable[..., Any]] = {
            "upload/": require_POST(self.upload),
            "conversations/": require_POST(self.conversations),
            "turn/": row_pages.add_turn,
            "<uuid:pk>/rows/": self.rows,
            "<uuid:pk>/add-row/": row_pages.edit_row,
            "<uuid:pk>/preview/": require_POST(self.try_mapping),
            "<uuid:pk>/export/": self.export,
        }
        guard = self.admin_site.admin_view
        pages = [
            path(route, guard(view), name=f"datasets_{route.split('/')[-2]}")
            for route, view in views.items()
        ]
        row = path("<uuid:pk>/row/<int:number>/", guard(row_pages.edit_row), name="datasets_row")
        return [*pages, row, *super().get_urls()]

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        user_of(request, "datasets.add_dataset")
        context = {
            **self.admin_site.each_context(request),
            "title": "Add dataset",
            "opts": self.opts,
            "upload": UploadForm(request.user),
            "conversations": ConversationsForm(request.user, auto_id="conversations_%s"),
            "most_rows": limits.MAX_ROWS,
            "most_megabytes": limits.MAX_FILE_BYTES >> 20,
        }
        return render(request, "datasets/add.html", context)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if dataset := context["original"]:
            context |= _rows(request, dataset)
            context |= {
                "examples": preview.examples(dataset),
                "estimate_form": EstimateForm(request.user),
            }
        return super().render_change_form(request, context, *args, **kwargs)

    def upload(self, request: HttpRequest) -> HttpResponse:
        def make(dataset: Dataset, file: Any, **options: Any) -> None:
            importing.from_file(dataset, file, Options(**options))

        user = user_of(request, "datasets.add_dataset")
        return self._add(request, user, UploadForm(user, request.POST, request.FILES), make)

    def conversations(self, request: HttpRequest) -> HttpResponse:
        def make(dataset: Dataset, **choice: Any) -> None:
            from_conversations(dataset, user, **choice)

        user = user_of(request, "datasets.add_dataset", "agents.view_conversation")
        return self._add(request, user, ConversationsForm(user, request.POST), make)

    def rows(self, request: HttpRequest, pk: UUID) -> HttpResponse:
        return render(request, "datasets/rows.html", _rows(request, _viewed(request, pk)))

    def try_mapping(self, request: HttpRequest, pk: UUID) -> HttpResponse:
        """The preview and the estimate for the mapping as it is typed. It saves nothing."""
        dataset = _viewed(request, pk)
        if "input_template" in request.POST:
            mapping = MappingForm(request.POST, instance=dataset)
            if not mapping.is_valid():
                return render(request, "datasets/errors.html", {"form": mapping})
        context: dict[str, Any] = {"examples": preview.examples(dataset)}
        chosen = EstimateForm(request.user, request.POST)
        if chosen.is_valid() and (agent := chosen.cleaned_data["agent"]):
            user_of(request, "agents.view_agent")
            try:
                context["estimate"] = preview.estimate_for(dataset, agent)
            except Problem as problem:
                context["obstacle"] = problem.detail
        return render(request, "datasets/preview.html", context)

    def export(self, request: HttpRequest, pk: UUID) -> StreamingHttpResponse:
        if (kind := request.GET.get("format", "csv")) not in downloads.FORMATS:
            raise Http404
        return downloads.download(_viewed(request, pk), kind)

    @admin.display(description="Rows", ordering="row_count")
    def size(self, dataset: Dataset) -> str:
        return f"{dataset.row_count:,}"

    @admin.display(description="Columns")
    def column_names(self, dataset: Dataset) -> str:
        return ", ".join(dataset.columns[:5]) + ", …" * (len(dataset.columns) > 5)

    def _add(
        self, request: HttpRequest, user: User, form: forms.Form, make: Callable[..., None]
    ) -> HttpResponse:
        """Make the dataset, or draw only the errors, so that the browser keeps the chosen file."""
        if form.is_valid():
            given = dict(form.cleaned_data)
            dataset = Dataset(title=given.pop("title"), created_by=user)
            if team := given.pop("team", None):
                dataset.team = team
            try:
                make(dataset, **given)
            except ValidationError as error:
                form.add_error(None, ValidationError(error.messages))
            else:
                self.log_addition(request, dataset, [{"added": {}}])
                return HttpResponse(headers={"hx-redirect": dataset.get_absolute_url()})
        return render(request, "datasets/errors.html", {"form": form})


def _viewed(request: HttpRequest, pk: UUID) -> Dataset:
    user = user_of(request, "datasets.view_dataset")
    return get_object_or_404(visible(Dataset.objects.all(), user), pk=pk)


def _rows(request: HttpRequest, dataset: Dataset) -> dict[str, Any]:
    page = Paginator(range(dataset.row_count), ROWS_PER_PAGE).get_page(request.GET.get("page"))
    rows = dataset.rows[max(page.start_index() - 1, 0) : page.end_index()]
    cells = [(row.number, list(dataset.cells(row.values).values())) for row in rows]
    return {"dataset": dataset, "page": page, "rows": cells}
