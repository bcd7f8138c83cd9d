"""Test the student against its teacher on the held-out part, as an ordinary eval."""

from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import Any

import msgspec
from django.contrib.auth.models import User
from django.db import transaction

from agents.bulk.datasets.conversations import CONVERSATION
from agents.bulk.datasets.mapping import CHAT
from agents.bulk.datasets.models import Dataset, Row, RowSource
from agents.bulk.datasets.templating import placeholder
from agents.bulk.distillation.models import Distillation
from agents.bulk.evals import runs
from agents.bulk.evals.models import Eval, EvalRun
from capabilities.messages import Json
from llm_instances.models import LlmInstance
from turing.core.problems import Problem

MOST_CASES = 1000
RUBRIC = (
    "The answer is as correct and as complete as the expected answer, and does not contradict "
    "it. The wording may differ."
)


@transaction.atomic
def start(distillation: Distillation, user: User, judge: LlmInstance | None) -> EvalRun:
    """Start the eval. With no judge, answers must equal the teacher's, or pass its graders."""
    distillation.lock()
    distillation.require_ready()
    student, earlier = distillation.require_student(), distillation.comparison
    if earlier and earlier.job.can_cancel:
        raise Problem(409, "comparison_under_way", "A comparison is under way. Wait, or cancel it.")
    title = f"{distillation.title[:185]} (held out)"
    evaluation = earlier.eval if earlier else Eval(title=title, min_pass_rate=0)
    evaluation.agent = distillation.agent
    evaluation.dataset = earlier.dataset if earlier else _dataset(distillation, title)
    if source := distillation.eval_run:
        evaluation.graders, evaluation.judge = source.graders, judge or source.judge
    else:
        evaluation.graders = [{"type": "rubric", "value": RUBRIC} if judge else {"type": "exact"}]
        evaluation.judge = judge
    evaluation.variants = [
        {"label": "Teacher", "llmInstanceId": str(distillation.teacher_id)},
        {"label": "Student", "llmInstanceId": str(student.pk)},
    ]
    evaluation.save()
    distillation.comparison = run = runs.start(evaluation, user=user)
    distillation.save(update_fields=["comparison"])
    return run


def usual_judge(distillation: Distillation) -> LlmInstance | None:
    run = distillation.comparison or distillation.eval_run
    return run.judge if run else distillation.teacher


def scores(distillation: Distillation) -> list[dict[str, Any]]:
    """Return the teacher's and the student's scores, or none if the student has changed."""
    run = distillation.comparison
    current = run and run.variants[-1].get("llmInstanceId") == str(distillation.student_id)
    return list(run.summary["variants"]) if run and run.summary and current else []


def _dataset(distillation: Distillation, title: str) -> Dataset:
    dataset = Dataset(
        title=title, team_id=distillation.team_id, created_by=distillation.created_by, private=True
    )
    if source := distillation.eval_run:
        numbers = distillation.examples.filter(held_out=True).values_list("case", flat=True)
        rows = list(source.cases.rows.filter(number__in=list(numbers[:MOST_CASES])))
        cases = [row.values for row in rows]
        renumbered = {row.number: number for number, row in enumerate(rows, 1)}
        turns = list(source.dataset.sources.filter(number__in=renumbered))
        for turn in turns:
            turn.pk, turn.dataset, turn.number = None, dataset, renumbered[turn.number]
        for name in ("columns", "input_template", "expected_column", "private"):
            setattr(dataset, name, getattr(source.cases, name))
    else:
        cases, turns = list(islice(_cases(distillation), MOST_CASES)), []
        dataset.columns, dataset.expected_column = [CHAT, "expected", CONVERSATION], "expected"
        dataset.input_template = placeholder(CHAT)
    if not cases:
        raise Problem(409, "nothing_held_out", "No example was held out, so none can be asked.")
    dataset.row_count = len(cases)
    dataset.save()
    Row.objects.bulk_create(
        Row(dataset=dataset, number=number, values=values) for number, values in enumerate(cases, 1)
    )
    RowSource.objects.bulk_create(turns)
    return dataset


def _cases(distillation: Distillation) -> Iterator[dict[str, str]]:
    """Make a case of each answer, with the questions and answers before it."""
    examples = distillation.examples.filter(held_out=True)
    for line, source in examples.values_list("line", "conversation_id").iterator():
        messages = msgspec.json.decode(line)["messages"]
        chat: list[Json] = []
        for message, following in zip_longest(messages, messages[1:]):
            ends_turn = following is None or following["role"] == "user"
            if message["role"] == "assistant" and ends_turn:
                asked = msgspec.json.encode(chat).decode()
                expected = message["content"].replace("\0", "")
                yield {CHAT: asked, "expected": expected, CONVERSATION: str(source or "")}
                chat.append(message)
            elif message["role"] == "user":
                chat.append(message)
