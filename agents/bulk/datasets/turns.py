"""A row from one turn, with the answer that it should have had."""

from uuid import UUID

import msgspec
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from agents.bulk.datasets import editing
from agents.bulk.datasets.conversations import chat_of
from agents.bulk.datasets.mapping import EARLIER, EXPECTED
from agents.bulk.datasets.models import Dataset, Row
from agents.bulk.datasets.rows import is_chat
from agents.bulk.datasets.templating import PLACEHOLDER, find, placeholder
from agents.files import files_in
from agents.models import StoredFile, Turn
from agents.review.models import sources
from capabilities.messages import Message, Text
from llm_instances.wires.history import as_text

INPUT = "input"
PURPOSE = "add to a dataset"  # in the audit log


def team_of(turn: Turn, user: User) -> UUID | None:
    """The team of the agent, or of the key, that the turn was with."""
    conversation = turn.conversation
    review_id = conversation.review_id
    source = conversation.agent or (sources(user).get(review_id) if review_id else None)
    return source.team_id if source else None


def asked_in(turn: Turn) -> list[dict[str, str]]:
    """The chat up to the turn's question. Raises `ValidationError` if text cannot hold it."""
    before = turn.conversation.turns.filter(number__lt=turn.number, status=Turn.Status.DONE)
    *earlier, (question, *_) = turns = [each.messages for each in (*before, turn)]
    _write_out_files([messages[0] for messages in turns])
    chat = [*chat_of(earlier), {"role": "user", "content": question.text}]
    return [said | {"content": said["content"].replace("\0", "")} for said in chat]


def _write_out_files(questions: list[Message]) -> None:
    """Put each document's text in its place, as a model that cannot read files gets it."""
    ids = [file.id for file in files_in(questions) if file.id]
    stored = StoredFile.objects.filter(pk__in=ids).values_list("pk", "text")
    texts = {str(pk): text for pk, text in stored}
    for question in questions:
        paragraphs = []
        for file in files_in([question]):
            file.text = texts.get(file.id, "")
            if not file.text:
                name = file.name or file.media_type
                raise ValidationError(f"A row holds only text, and the file “{name}” has none.")
            paragraphs.append(as_text(file))
        question.parts = [Text("\n\n".join(filter(None, [*paragraphs, question.text])))]


@transaction.atomic
def begin(dataset: Dataset, turn: Turn, expected: str, user: User) -> Row:
    """Save a new dataset, whose first row is the turn."""
    dataset.title = dataset.title or f"Tests for {turn.conversation.agent or 'an agent'}"[:200]
    dataset.columns = [INPUT, EXPECTED]
    dataset.input_template, dataset.expected_column = placeholder(INPUT), EXPECTED
    dataset.full_clean(exclude=["created_by", "notes"])
    dataset.save()
    return add(dataset, turn, expected, user)


@transaction.atomic
def add(dataset: Dataset, turn: Turn, expected: str, user: User) -> Row:
    """Raises `ValidationError`. A turn that the dataset has already gets the new answer."""
    conversation = turn.conversation
    if conversation.user_id != user.pk and team_of(turn, user) not in (None, dataset.team_id):
        raise ValidationError("Someone else's turn can go only to a dataset of its agent's team.")
    editing.begin_change(dataset)
    values = _question(dataset, asked_in(turn))
    if expected or dataset.expected_column:
        dataset.expected_column = dataset.expected_column or _column(dataset, EXPECTED)
        values[dataset.expected_column] = expected
    dataset.save(update_fields=["columns", "expected_column"])
    numbers = dataset.sources.filter(turn_id=turn.pk).values("number")
    if twin := dataset.rows.filter(number__in=numbers).first():
        return editing.change(dataset, twin.number, values)
    row = editing.add(dataset, values)
    dataset.sources.create(
        number=row.number,
        turn_id=turn.pk,
        conversation_id=conversation.pk,
        user_id=conversation.user_id,
        key_id=conversation.key_id,
        end_user_id=conversation.end_user_id,
        said_at=turn.created_at,
    )
    return row


def _question(dataset: Dataset, chat: list[dict[str, str]]) -> dict[str, str]:
    """The values with which the dataset's template asks just what the turn did."""
    if not (only := PLACEHOLDER.fullmatch(dataset.input_template.strip())):
        raise ValidationError(
            f"The template of “{dataset}” is more than one column, so its rows cannot ask what "
            "this turn did. Choose another dataset, or a new one."
        )
    column = find(only[1], dataset.columns)
    if is_chat(dataset):
        return {column: msgspec.json.encode(chat).decode()}
    *earlier, question = chat
    values = {column: question["content"]}
    if earlier:
        values[_column(dataset, EARLIER)] = msgspec.json.encode(earlier).decode()
    return values


def _column(dataset: Dataset, name: str) -> str:
    if not find(name, dataset.columns):
        dataset.columns.append(name)
    return find(name, dataset.columns)
