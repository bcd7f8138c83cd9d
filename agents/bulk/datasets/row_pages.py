"""The pages that add, edit and remove one row, or make one from a turn."""

from typing import Any
from uuid import UUID

from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from agents.bulk.datasets import editing, turns
from agents.bulk.datasets.forms import RowForm, TurnForm
from agents.bulk.datasets.models import Dataset, Row, RowSource
from agents.models import Feedback, Turn
from agents.review.access import open_turn
from turing.core import teams
from turing.core.admin.workbench import user_of
from turing.core.problems import Problem
from turing.core.visibility import visible

CHANGED_MEANWHILE = (
    "Not saved yet: someone changed this row while it was open. Save again to replace their change."
)


def edit_row(request: HttpRequest, pk: UUID, number: int | None = None) -> HttpResponse:
    user = user_of(request, "datasets.change_dataset")
    dataset = get_object_or_404(visible(Dataset.objects.all(), user), pk=pk)
    row = None if number is None else get_object_or_404(dataset.rows, number=number)
    cells = dataset.cells(row.values if row else {})
    form, theirs = RowForm(cells, request.POST if request.method == "POST" else None), None
    if row and "remove" in request.POST:
        editing.remove(dataset, row.number)
        messages.success(request, f"Row {row.number} was removed. Past runs keep it.")
        return redirect(dataset)
    if form.is_valid():
        if row and form.edited and request.POST.get("drawn") != str(row.added_in):
            form.add_error(None, CHANGED_MEANWHILE)
            theirs = {column: cells[column] for column in form.edited}
        else:
            try:
                saved = _save_row(dataset, row, form.edited)
            except ValidationError as error:
                form.add_error(None, ValidationError(error.messages))
            else:
                messages.success(request, f"Row {saved.number} was saved.")
                return redirect(dataset)
    title = f"Row {number} of {dataset}" if row else f"Add a row to {dataset}"
    return _page(request, "row", title, original=dataset, form=form, row=row, theirs=theirs)


def add_turn(request: HttpRequest) -> HttpResponse:
    user = user_of(request, "datasets.change_dataset")
    if "turn" not in request.GET:
        return redirect("admin:datasets_dataset_changelist")
    try:
        turn = open_turn(user, request.GET["turn"], turns.PURPOSE)
        chat = turns.asked_in(turn)
    except Problem:
        raise Http404 from None
    except ValidationError as error:
        return _page(request, "turn", "Add to a dataset", obstacle=error.messages[0])
    answer = (turn.reply or {}).get("text", "")
    complaint = Feedback.objects.filter(turn=turn, rating=Feedback.Rating.DOWN).first()
    initial = {"expected": "" if complaint else answer, "dataset": _usual_dataset(turn, user)}
    form = TurnForm(user, request.POST if request.method == "POST" else None, initial=initial)
    if form.is_valid():
        try:
            row = _save_turn(request, turn, **form.cleaned_data)
        except ValidationError as error:
            form.add_error(None, ValidationError(error.messages))
        else:
            messages.success(request, f"The turn is row {row.number} of “{row.dataset}”.")
            return redirect(row.dataset)
    shown = {"form": form, "chat": chat, "answer": answer, "complaint": complaint}
    return _page(request, "turn", "Add to a dataset", **shown)


def _save_row(dataset: Dataset, row: Row | None, values: dict[str, str]) -> Row:
    return editing.change(dataset, row.number, values) if row else editing.add(dataset, values)


def _save_turn(
    request: HttpRequest, turn: Turn, expected: str, dataset: Dataset | None, title: str
) -> Row:
    if dataset:
        return turns.add(dataset, turn, expected, user_of(request))
    user = user_of(request, "datasets.add_dataset")
    theirs = turns.team_of(turn, user)
    team_id = theirs if theirs and teams.reaches(user, theirs) else teams.home_team_id(user)
    if not team_id:
        raise ValidationError("It is unclear which team a new dataset is for. Choose a dataset.")
    return turns.begin(Dataset(title=title, created_by=user, team_id=team_id), turn, expected, user)


def _usual_dataset(turn: Turn, user: User) -> UUID | None:
    """The one to which a turn of the same agent was last added."""
    same = Turn.objects.filter(conversation__agent=turn.conversation.agent_id)
    sources = visible(RowSource.objects.filter(turn_id__in=same.values("pk")), user)
    return sources.values_list("dataset", flat=True).last()


def _page(request: HttpRequest, name: str, title: str, **context: Any) -> HttpResponse:
    shared = admin.site.each_context(request) | {"title": title, "opts": Dataset._meta}
    return render(request, f"datasets/{name}.html", shared | context)
