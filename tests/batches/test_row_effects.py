"""The files that rows make, and rows that are cut off after a tool has acted."""

import csv
from base64 import b64encode
from copy import deepcopy
from pathlib import Path

import pytest

from agents.bulk.batches import results
from agents.bulk.batches.models import Batch, ResultFile
from agents.bulk.forgetting import empty
from tests.batches.test_loop_batches import chat, loop_batch  # noqa: F401
from tests.support.chat import http_tool
from tests.support.provider import Answer
from turing.core.jobs.run import LeaseLost
from turing.core.models import Job

CALL = chat.calls(("c1", "lookup", {"q": "x"}), stream=False)
DONE = chat.says("Done", stream=False)
PNG = b"\x89PNG\r\n\x1a\n\xff"


def with_image(answer):
    body = deepcopy(answer.body)
    url = f"data:image/png;base64,{b64encode(PNG).decode()}"
    body["choices"][0]["message"]["images"] = [{"image_url": {"url": url}}]
    return Answer(body)


@pytest.fixture
def service(servers):
    server = servers()
    server.default = Answer({"found": True})
    return server


@pytest.mark.parametrize("ending", ["deleted", "erased"])
def test_a_rows_file_is_kept_until_the_row_goes(loop_batch, provider, service, api, ending):  # noqa: F811
    refusal = Answer({"error": {"message": "Too long."}}, 400)
    provider.answer(with_image(CALL), refusal, CALL, with_image(DONE))
    batch = loop_batch("a", agent={"tools": [http_tool(service)]})
    batch.finish()
    batch.post("retry")
    assert batch.finish()["succeeded"] == 1
    [file] = batch.rows[0]["files"]
    assert (api.get(file["url"]).content, batch.rows[0]["degraded"]) == (PNG, [])
    [line] = csv.DictReader(api.get(f"{batch.url}/export?format=csv").text.splitlines())
    assert line["files"] == file["url"]
    path = Path(ResultFile.objects.get().content.path)  # the first attempt's has gone
    if ending == "deleted":
        api.delete(batch.url).raise_for_status()
    else:
        empty(Batch.objects.get().dataset, [1])
    assert (api.get(file["url"]).status_code, path.exists()) == (404, False)


def test_a_dead_workers_row_runs_again_only_if_no_tool_has_acted(
    loop_batch,  # noqa: F811
    provider,
    service,
    monkeypatch,
):
    def die(*args):
        raise LeaseLost

    clock = chat.calls(("c1", "get_current_time", {}), stream=False)
    provider.answer(CALL, DONE, clock, DONE)
    agent = {"tools": [http_tool(service)], "picks": ["turing-date-time"]}
    batch = loop_batch("ab", agent=agent, concurrency=1)
    with monkeypatch.context() as patch:
        patch.setattr(results, "keep", die)
        patch.setattr("agents.bulk.pool.SAVE_SECONDS", 60)
        batch.tick()
    assert len(provider.requests) == 4
    assert [(row["status"], row["error"]) for row in batch.rows] == [("started", "")]

    Job.objects.update(status="queued", lease=None)
    ended = batch.finish()
    assert (ended["failed"], ended["succeeded"], len(service.requests)) == (1, 1, 1)
    assert "after it had called lookup" in batch.rows[0]["error"]
    batch.post("retry")
    assert (batch.finish()["failed"], batch.texts) == (0, ["a!", "b!"])


def test_a_row_that_a_stop_cuts_off_says_so_at_once(loop_batch, provider, service):  # noqa: F811
    provider.answer(CALL, Answer({"error": {"message": "Bad key."}}, 401))
    batch = loop_batch("a", agent={"tools": [http_tool(service)]})
    ended = batch.finish()
    assert (ended["status"], ended["failed"]) == ("failed", 1)
    assert "after it had called lookup" in batch.rows[0]["error"]
