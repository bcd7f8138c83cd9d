"""Rows change, and what has run or is running keeps the rows that it began with."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from agents.bulk.batches import actions
from agents.bulk.batches.models import Batch
from agents.bulk.datasets.models import Dataset, Row
from agents.bulk.datasets.rows import messages_for
from agents.bulk.evals import runs
from agents.chat.store import dump
from agents.files import store
from agents.models import Conversation, Turn
from capabilities.messages import File, Message, Text
from tests.api.rows import make_conversation, make_long_conversation
from tests.evals.conftest import finish, make_eval, work  # noqa: F401
from tests.support.datasets import make_dataset
from tests.support.live import make_agent
from turing.core.jobs.runner import claim, perform
from turing.core.models import AuditEntry
from turing.erasure import erase
from turing.jobs import delete_old_conversations

pytestmark = pytest.mark.usefixtures("live")
# ruff: noqa: F811


@pytest.fixture
def me(make_user):
    return make_user("author")


@pytest.fixture
def api(client_for, me):
    return client_for(me)


def listed(api, dataset):
    rows = api.get(f"/api/dataset/{dataset.pk}/rows").json()["results"]
    return {row["number"]: next(iter(row["values"].values())) for row in rows}


def rework(api, dataset):
    path = f"/api/dataset/{dataset.pk}/rows"
    assert api.patch(f"{path}/1", json={"values": {"Country ": "Spain"}}).status_code == 200
    assert api.delete(f"{path}/2").status_code == 204
    assert api.post(path, json={"values": {"country": "Chad"}}).json()["number"] == 4
    assert listed(api, dataset) == {1: "Spain", 3: "Peru", 4: "Chad"}


def asked(provider):
    said = sorted(body["messages"][-1]["content"] for body in provider.bodies)
    provider.requests.clear()
    return said


def test_an_eval_run_keeps_its_rows_and_the_next_gets_the_new_ones(make_eval, api, provider):
    evaluation = make_eval()
    first = runs.start(evaluation)
    rework(api, evaluation.dataset)
    assert work(first).passed and asked(provider) == ["France", "Italy", "Peru"]
    lines = api.get(f"/api/eval-run/{first.pk}/export?format=jsonl").text.splitlines()
    assert [json.loads(line)["input"] for line in lines] == ["France", "Italy", "Peru"]

    evaluation.refresh_from_db()
    evaluation.baseline = first
    second = finish(evaluation)
    assert asked(provider) == ["Chad", "Peru", "Spain"]
    against = second.summary["variants"][0]["againstBaseline"]
    assert (second.summary["cases"], against["cases"], against["regressedCount"]) == (3, 1, 0)

    assert Row.objects.count() == 5
    second.delete()
    api.delete(f"/api/eval-run/{first.pk}").raise_for_status()
    assert Row.objects.count() == 3


def test_a_batch_keeps_its_rows_and_the_next_skips_the_gap(make_eval, api, me, provider):
    evaluation = make_eval()

    def started():
        batch = Batch.objects.create(agent=evaluation.agent, dataset=evaluation.dataset)
        actions.start(batch, me)
        return batch

    def exported(batch):
        perform(claim(batch.job_id))
        text = api.get(f"/api/batch/{batch.pk}/export?format=jsonl").text
        return [(r["values"]["country"], r["status"]) for r in map(json.loads, text.splitlines())]

    first = started()
    rework(api, evaluation.dataset)
    assert exported(first) == [(name, "succeeded") for name in ("France", "Italy", "Peru")]
    assert exported(started()) == [(name, "succeeded") for name in ("Spain", "Peru", "Chad")]


def test_changes_are_audited_without_their_text_and_leave_nothing_behind(api):
    rework(api, make_dataset([{"country": name} for name in ("France", "Italy", "Peru")]))
    entries = AuditEntry.objects.filter(kind="dataset", actor="author").order_by("pk")
    assert [e.after for e in entries] == [{"rowEdited": 1}, {"rowRemoved": 2}, {"rowAdded": 4}]
    assert Row.objects.count() == 3


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"inptu": "x"}, "There is no column “inptu”"),
        ({"input": " "}, "The row is empty"),
        ({"input": "a\0"}, "Null characters"),
        ({"input": "x" * 1_000_001}, "over 1,000,000 characters"),
        ({"earlier turns": "Hi"}, "must be empty, or a chat"),
    ],
)
def test_a_bad_row_is_refused(api, values, cause):
    dataset = make_dataset([{"input": "Hi", "earlier turns": ""}])
    reply = api.patch(f"/api/dataset/{dataset.pk}/rows/1", json={"values": values})
    assert reply.status_code == 400 and cause in reply.json()["detail"]
    assert listed(api, dataset) == {1: "Hi"}


def test_a_row_that_changed_while_its_page_was_open_is_not_overwritten_unseen(api, me, client):
    dataset = make_dataset(["Hi"])
    page = f"/admin/datasets/dataset/{dataset.pk}/row/1/"
    client.force_login(me)
    api.patch(f"/api/dataset/{dataset.pk}/rows/1", json={"values": {"input": "Theirs"}})
    refused = client.post(page, {"drawn": 0, "column0": "Mine"}).text
    assert "Theirs" in refused and "Mine" in refused and listed(api, dataset) == {1: "Theirs"}
    client.post(page, {"drawn": 1, "column0": "Mine"})
    assert listed(api, dataset) == {1: "Mine"}
    client.post(page, {"remove": ""})
    assert listed(api, dataset) == {} and client.get(dataset.get_absolute_url()).status_code == 200


@pytest.mark.parametrize("column", ["question", "messages", None])
def test_a_turn_becomes_a_row_with_its_earlier_turns(api, me, column):
    turn = make_long_conversation(make_agent(), me, 3).turns.get(number=2)
    body = {"turnId": str(turn.pk), "expected": "Wrong"}
    if column:
        pk = make_dataset([{column: "Hi"}]).pk
        api.post(f"/api/dataset/{pk}/rows", json=body).raise_for_status()
    else:
        pk = api.post("/api/dataset", json={"turn": body}).raise_for_status().json()["id"]
    api.post(f"/api/dataset/{pk}/rows", json=body | {"expected": "Right"}).raise_for_status()

    dataset = Dataset.objects.get(pk=pk)
    values = dataset.rows.last().values
    said = [message.text for message in messages_for(dataset, values)]
    assert said == ["Question 1", "Answer 1", "Question 2"]
    assert (values[dataset.expected_column], dataset.row_count) == ("Right", 2 if column else 1)
    assert api.get(f"/api/dataset/{pk}/export").text.count("Right") == 1


def test_an_attached_document_becomes_its_text_and_a_picture_is_refused(api, me):
    def add(file):
        turn = make_conversation(make_agent(), me).turns.get()
        store(file, me.pk)
        asked = Message("user", [File(file.media_type, file.name, id=file.id), Text("Sum up")])
        Turn.objects.filter(pk=turn.pk).update(messages_json=dump([asked]))
        return api.post("/api/dataset", json={"turn": {"turnId": str(turn.pk), "expected": "x"}})

    add(File("text/plain", "a.txt", b"Enclosed", text="Enclosed")).raise_for_status()
    assert Row.objects.get().values["input"].endswith("Enclosed\n</document>\n\nSum up")
    assert "“a.png” has none" in add(File("image/png", "a.png", b"x")).json()["detail"]


def test_a_turn_is_refused_if_it_is_private_or_the_template_would_change_it(api, me, make_user):
    dataset, agent = make_dataset(["Hi"], input_template="Translate {{input}}"), make_agent()

    def add(user):
        turn = make_conversation(agent, user).turns.get()
        body = {"turnId": str(turn.pk), "expected": "x"}
        return api.post(f"/api/dataset/{dataset.pk}/rows", json=body)

    assert add(make_user("chat user")).status_code == 404
    assert "more than one column" in add(me).json()["detail"]


@pytest.mark.parametrize("way", ["erasure", "retention"])
def test_a_row_from_a_turn_is_forgotten_even_after_its_conversation(
    way, make_eval, api, me, settings
):
    evaluation = make_eval()
    path = f"/api/dataset/{evaluation.dataset_id}/rows"
    turn = make_conversation(evaluation.agent, me, end_user_id="ann").turns.get()
    Turn.objects.update(created_at=timezone.now() - timedelta(days=9))
    api.post(path, json={"turnId": str(turn.pk), "expected": "Secret"}).raise_for_status()
    evaluation.refresh_from_db()
    run = finish(evaluation)
    api.patch(f"{path}/4", json={"values": {"expected": "Secret too"}})
    Conversation.objects.all().delete()

    if way == "erasure":
        assert erase("ann")["datasetRows"] == 1
    else:
        settings.RETENTION_DAYS = 7
        delete_old_conversations(None)
    assert list(listed(api, evaluation.dataset)) == [1, 2, 3]
    assert "Secret" not in str(list(Row.objects.values_list("values")))
    kept = api.get(f"/api/eval-run/{run.pk}/result?case=4").json()["results"]
    assert [(result["answer"], result["values"]["country"]) for result in kept] == [("", "")]
