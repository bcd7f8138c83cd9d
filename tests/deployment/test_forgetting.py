"""Erasure of one end user, and retention."""

from datetime import timedelta
from pathlib import Path

import pytest
from django.core.files.storage import storages
from django.core.management import CommandError, call_command
from django.utils import timezone

from agents.bulk.batches.models import Batch
from agents.bulk.datasets.conversations import from_conversations
from agents.bulk.datasets.models import Dataset
from agents.bulk.evals.models import Eval, EvalRun
from agents.models import Conversation
from agents.models.conversation import Turn
from agents.models.memory import Memory
from agents.models.stored_file import StoredFile
from agents.tools.sandbox.workspace import folder_of
from llm_instances.budgets.models import Account, Budget
from llm_instances.usage.models import UsageRecord
from tests.support.chat import Talk
from tests.support.dialects import anthropic
from tests.support.live import make_agent, make_instance
from turing.core.models import AuditEntry, Job
from turing.jobs import delete_old_conversations


@pytest.fixture
def visit(live, provider):
    """Leaves all that an end user can, and returns the paths of it on disk."""
    provider.default = anthropic.says("Hi", stream=False)
    agent = make_agent(make_instance(url=provider.url))

    def leave(api, end_user):
        api.post("/api/file", files={"file": ("a.txt", b"a")}, data={"endUserId": end_user})
        reply = Talk(api, agent).say(endUserId=end_user)
        conversation = Conversation.objects.get(pk=reply["conversationId"])
        owner = {"user": conversation.user, "end_user_id": end_user}
        Memory.objects.create(agent=agent, path="/memories/a", size=0, **owner)
        workspace = Path(storages["workspaces"].path(folder_of(str(conversation.pk))))
        workspace.mkdir(parents=True)
        return workspace, Path(StoredFile.objects.filter(**owner).first().content.path)

    return leave


def holders():
    return [
        sorted(model.objects.values_list("end_user_id", flat=True))
        for model in (Conversation, StoredFile, Memory, UsageRecord)
    ]


def test_erasing_empties_the_copies_in_datasets_and_the_answers_to_them(api, visit):
    visit(api, "ann"), visit(api, "bob")
    first = Conversation.objects.get(end_user_id="ann")
    dataset = from_conversations(Dataset(title="Chats"), first.user)
    setup = {"agent": first.agent, "dataset": dataset}
    batch = Batch.objects.create(**setup)
    evaluation, job = Eval.objects.create(title="Chats", **setup), Job.objects.create(kind="x")
    run = EvalRun.objects.create(eval=evaluation, job=job, **setup)
    for row in dataset.rows.all():
        batch.results.create(number=row.number, text="Hi")
        grades = [{"passed": True, "detail": "Says Hi"}]
        run.results.create(
            row=row, case=row.number, variant=0, repeat=1, answer="Hi", grades=grades
        )
    assert "Dataset rows emptied: 1." in call_command("erase", "ann")
    assert [any(row.values.values()) for row in dataset.rows.all()] == [False, True]
    assert [result.text for result in batch.results.all()] == ["", "Hi"]
    left = [(result.answer, result.grades[0]["detail"]) for result in run.results.all()]
    assert left == [("", ""), ("Hi", "Says Hi")]


def test_erasing_removes_one_person_and_keeps_the_books(api, visit):
    Budget.objects.create(scope="end_user", max_requests=9)
    gone, kept = visit(api, "ann"), visit(api, "bob")
    assert "conversations: 1, files: 1, memories: 1" in call_command("erase", "ann")
    assert holders() == [["bob"], ["bob"], ["bob"], ["", "bob"]]
    assert [path.exists() for path in gone + kept] == [False, False, True, True]
    assert Account.objects.get().subject == "bob"
    for nobody, why in (("ann", "Nothing is stored"), ("", "empty")):
        with pytest.raises(CommandError, match=why):
            call_command("erase", nobody)


def test_an_id_that_two_callers_use_is_not_erased_by_guess(api, visit, client_for, make_user):
    visit(api, "42")
    visit(client_for(make_user("chat user")), "42")
    with pytest.raises(CommandError, match=r"operator.*chat user"):
        call_command("erase", "42")
    call_command("erase", "42", user="operator")
    assert Conversation.objects.get().user.username == "chat user"
    call_command("erase", "42", everywhere=True)
    assert holders() == [[], [], [], ["", ""]]


def test_a_budget_leaves_no_end_users_id_in_the_audit_log(db):
    budget = Budget.objects.create(scope="end_user", subject="ann@example.com", max_requests=9)
    budget.delete()
    entries = AuditEntry.objects.filter(kind="budget")
    assert entries.count() == 2
    assert "ann@" not in str(list(entries.values()))


def test_erasing_waits_for_a_running_turn(api, visit):
    visit(api, "ann")
    Turn.objects.update(status="running", lease_until=timezone.now() + timedelta(minutes=1))
    with pytest.raises(CommandError, match="turn running"):
        call_command("erase", "ann")


def test_retention_is_off_until_set_and_counts_from_the_last_turn(api, visit, settings):
    (workspace, _), _ = visit(api, "quiet"), visit(api, "active")
    long_ago = timezone.now() - timedelta(days=31)
    Conversation.objects.update(created_at=long_ago)
    quiet = Turn.objects.filter(conversation__end_user_id="quiet")
    quiet.update(created_at=long_ago, lease_until=long_ago)
    assert delete_old_conversations(None) == {"conversations": 0}
    settings.RETENTION_DAYS = 30
    assert delete_old_conversations(None) == {"conversations": 1}
    assert Conversation.objects.get().end_user_id == "active"
    assert not workspace.exists() and UsageRecord.objects.count() == 2
