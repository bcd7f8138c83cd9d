import pytest
from asgiref.sync import async_to_sync

from agents.bulk.distillation import tuning
from llm_instances.models import InstanceCapability, LlmInstance
from tests.support.calls import KEY
from tests.support.distillation import store, work
from tests.support.live import make_instance
from tests.support.provider import Answer
from turing.core.jobs import Later
from turing.core.problems import Problem
from turing.gateway import routing


@pytest.fixture
def submit(ready, tuner):
    def submit(**fields):
        response = ready.post("/tuning", llmInstanceId=str(tuner.instance.pk), **fields)
        assert response.status_code == 201, response.text
        return f"/tuning/{response.json()['id']}"

    return submit


def creations(tuner):
    return [r.path for r in tuner.server.requests].count("/v1/fine_tuning/jobs")


def test_the_training_part_is_tuned_and_the_student_serves_nobody(ready, tuner, submit, agent):
    InstanceCapability.put(tuner.instance, "stored-completions", False)
    assert tuner.server.requests == []
    path = submit(epochs=2)
    work()
    assert list(tuner.files.values()) == [ready.api.get(f"{ready.url}/train").content]
    assert tuner.jobs[0]["model"] == "base-1"
    assert tuner.jobs[0]["method"]["supervised"]["hyperparameters"] == {"n_epochs": 2}
    assert ready.post("/tuning", llmInstanceId=str(tuner.instance.pk)).status_code == 409
    assert ready.api.delete(ready.url).status_code == 409

    for step in range(1, 151):
        tuner.say(f"Step {step};", type="metrics", data={"step": step, "total_steps": 200})
    work()
    assert [ready.get(path)["job"][name] for name in ("done", "total")] == [150, 200]
    tuner.say(f"Done for {KEY}")
    tuner.finish()
    work()

    ended = ready.get(path)
    assert (ended["job"]["status"], ended["trainedTokens"]) == ("succeeded", 900)
    assert [ended["log"].count(text) for text in ("Step 1;", "Step 150;", "Done", KEY)] == [
        1,
        1,
        1,
        0,
    ]
    student = LlmInstance.objects.get(pk=ready.get()["studentId"])
    assert (student.model_name, student.api_key) == ("ft:1", "")
    assert set(student.provider_account.instances.all()) == {student, tuner.instance}
    assert student.connection().endpoint.api_key == KEY
    assert not student.gates.get(key="stored-completions").enabled
    assert not student.agents.exists()
    assert {r.headers["authorization"] for r in tuner.server.requests} == {f"Bearer {KEY}"}

    assert student.slug not in routing.model_names()
    with pytest.raises(Problem, match="No route or instance"):
        async_to_sync(routing.failover_for)(student.slug)
    assert ready.post("/promote").status_code == 200
    assert student.slug in routing.model_names()


@pytest.mark.parametrize("reply", [Answer("{", cut=True), Answer({"error": "Oops"}, 500)])
def test_a_job_whose_reply_is_lost_is_found_and_not_sent_again(reply, ready, tuner, submit):
    tuner.after_create = lambda: reply
    path = submit()
    work()
    assert ready.get(path)["remoteId"] == ""
    work()
    assert (ready.get(path)["remoteId"], creations(tuner)) == ("ftjob-0", 1)


def test_a_worker_that_stops_before_saving_does_not_submit_twice(ready, tuner, submit, monkeypatch):
    def stop(*args):
        raise Later

    path = submit()
    with monkeypatch.context() as patch:
        patch.setattr(tuning.TuningTracker, "_record", stop)
        work()
    work()
    assert (ready.get(path)["remoteId"], creations(tuner), len(tuner.files)) == ("ftjob-0", 1, 1)


def test_only_a_person_sends_an_unanswered_request_again(ready, tuner, submit, monkeypatch):
    tuner.refusal = Answer({"error": "Oops"}, 503)
    path = submit()
    work()
    tuner.refusal = None
    work()
    monkeypatch.setattr(tuning, "GRACE_SECONDS", 0)
    work()
    assert "not sent again" in ready.get(path)["job"]["error"]
    assert creations(tuner) == 1
    ready.post(f"{path}/retry")
    work()
    assert len(tuner.jobs) == 1


def test_a_rate_limit_is_waited_out(ready, tuner, submit):
    tuner.refusal = Answer({"error": "Slow down"}, 429)
    path = submit()
    work()
    tuner.refusal = None
    work()
    assert (ready.get(path)["remoteStatus"], len(tuner.files)) == ("validating_files", 1)


def test_cancelling_cancels_at_the_endpoint(ready, tuner, submit):
    path = submit()
    work()
    ready.post(f"{path}/cancel")
    work()
    assert ready.get(path)["job"]["status"] == tuner.jobs[0]["status"] == "cancelled"
    ready.post(f"{path}/retry")
    work()
    assert "submit anew" in ready.get(path)["job"]["error"]
    assert creations(tuner) == 1


def test_a_cancel_that_the_endpoint_missed_is_not_shown_as_done(ready, tuner, submit):
    path = submit()
    work()
    ready.post(f"{path}/cancel")
    tuner.server.answer(Answer({"error": "Down"}, 503))
    work()
    assert "may go on there" in ready.get(path)["job"]["error"]


def test_a_request_that_may_still_arrive_is_not_shown_as_cancelled(ready, tuner, submit):
    tuner.refusal = Answer({"error": "Timeout"}, 504)
    path = submit()
    work()
    ready.post(f"{path}/cancel")
    work()
    assert "may still start" in ready.get(path)["job"]["error"]


def test_a_model_that_is_finished_when_the_cancel_comes_is_kept(ready, tuner, submit):
    path = submit()
    work()
    tuner.finish()
    ready.post(f"{path}/cancel")
    work()
    assert ready.get()["studentId"]


def test_a_refusal_says_that_tuning_has_closed_and_takes_the_file_back(ready, tuner, submit):
    tuner.refusal = Answer({"error": {"message": f"Not for {KEY}."}}, 403)
    path = submit()
    work()
    error = ready.get(path)["job"]["error"]
    assert "Not for ********." in error
    assert "self-serve fine-tuning closed" in error
    assert tuner.files == {}


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Answer("404 page not found", 404), "train elsewhere"),
        (Answer("<html>", content_type="text/html"), "is not a JSON object. Check the URL"),
        (Answer("", 307, headers={"location": "/v1/moved"}), "a redirect"),
    ],
)
def test_no_data_leaves_for_an_endpoint_that_cannot_tune(reply, cause, ready, tuner, submit):
    tuner.server.answer(reply)
    path = submit()
    work()
    assert cause in ready.get(path)["job"]["error"]
    assert [request.method for request in tuner.server.requests] == ["GET"]


def test_a_failed_job_shows_the_endpoints_reason(ready, tuner, submit):
    path = submit()
    work()
    tuner.jobs[0] |= {"status": "failed", "error": {"code": "x", "message": "Line 3 is bad."}}
    work()
    assert "Line 3 is bad." in ready.get(path)["job"]["error"]


def test_what_cannot_work_is_refused_at_once(agent, operator, distil, tuner, provider):
    store(agent, operator, ("Hi", "Hello"))
    made, claude = distil(agent), make_instance("anthropic", provider.url)
    assert "llmInstanceId" in made.post("/tuning", llmInstanceId=str(claude.pk)).json()["errors"]
    refusal = made.post("/tuning", llmInstanceId=str(tuner.instance.pk)).json()
    assert refusal["code"] == "too_few_examples"
