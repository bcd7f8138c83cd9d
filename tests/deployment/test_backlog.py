"""What waited on disk is stored once, and undoes nothing that came after it."""

import pytest
from django.core import serializers
from django.utils import timezone

from agents import files
from agents.chat.store import PendingFile, PendingTurn
from agents.models import Conversation, StoredFile, Turn
from capabilities.messages import File
from turing.core import backlog


@pytest.fixture
def turn(db, settings, tmp_path):
    settings.DATA_DIR = settings.MEDIA_ROOT = tmp_path
    conversation = Conversation.objects.create()
    return conversation.turns.create(number=1, messages_json="[1,2]", lease_until=timezone.now())


def replayed(*writes):
    for write in writes:
        backlog._save(write)
    assert backlog.replay() == len(writes) and not backlog.waiting()


def test_an_earlier_save_of_a_turn_does_not_undo_a_later_one(turn):
    replayed(PendingTurn(str(turn.pk), {"messages_json": "[1]"}))
    assert Turn.objects.get().messages_json == "[1,2]"
    replayed(
        PendingTurn(str(turn.pk), {"messages_json": "[1,2,3]", "status": "done"}),
        PendingTurn(str(turn.pk), {"messages_json": "[1,2,4,5]"}),
    )
    assert Turn.objects.values_list("messages_json", "status").get() == ("[1,2,3]", "done")


@pytest.mark.parametrize("erased", [False, True])
def test_a_file_gets_its_row_unless_its_conversation_has_gone(
    turn, erased, django_capture_on_commit_callbacks
):
    conversation = str(turn.conversation_id)
    file = File(media_type="text/plain", data=b"Hi", name="a.txt")
    row = files.store_content(file, "", "", conversation)
    pending = PendingFile(conversation, serializers.serialize("json", [row]))
    if erased:
        turn.conversation.delete()
    with django_capture_on_commit_callbacks(execute=True):
        replayed(pending, pending)
    assert [each.content.read() for each in StoredFile.objects.all()] == [b"Hi"] * (not erased)
    assert row.content.storage.exists(row.content.name) != erased


def test_a_damaged_file_is_set_aside_and_holds_up_no_other(turn, tmp_path):
    backlog._save(PendingTurn(str(turn.pk), {"messages_json": "[]", "status": "done"}))
    (tmp_path / "unrecorded/0.turn").write_text("{")
    backlog.replay()
    assert Turn.objects.get().status == "done" and (tmp_path / "unrecorded/0.turn.failed").exists()
