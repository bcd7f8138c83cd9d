"""A file belongs to the key that uploaded it, and is used where it is held."""

from itertools import count

import anthropic
import httpx
import openai
import pytest
from asgiref.sync import async_to_sync

from llm_instances.budgets.models import Budget
from tests.support.chat import dialect
from tests.support.distillation import work
from tests.support.gateway import Gateway, degraded, make_route
from tests.support.live import make_instance
from tests.support.provider import Answer
from turing.core import jobs
from turing.core.models import Job
from turing.gateway import state
from turing.gateway.models import Route, StoredFile
from turing.gateway.request import LONG_MESSAGE_BYTES

NOTE = ("note.txt", b"Hi\x00\xff", "text/plain")
WIRES = {"completions": "openai-chat", "responses": "openai-responses", "messages": "anthropic"}


@pytest.fixture
def host(provider):
    numbers = count(1)

    def answer(seen):
        last, is_claude = seen.path.rpartition("/")[2], "anthropic-version" in seen.headers
        if last in WIRES:
            return dialect(WIRES[last]).says("Hi", stream=False)
        if last == "content":
            return Answer(NOTE[1], content_type="text/plain")
        file = {"id": f"file-{next(numbers)}" if last == "files" else last, "filename": NOTE[0]}
        if seen.method == "DELETE":
            return Answer(file | {"deleted": True, "object": "file", "type": "file_deleted"})
        if is_claude:
            file |= {"type": "file", "mime_type": NOTE[2], "size_bytes": 4}
            return Answer(file | {"created_at": "2027-01-01T00:00:00Z"})
        file |= {"object": "file", "purpose": "user_data", "status": "processed", "bytes": 4}
        return Answer(file | {"created_at": 1})

    provider.default = answer
    return provider


def upload(gateway, model=""):
    files = gateway.openai().files
    return files.create(file=NOTE, purpose="user_data", extra_headers={"x-turing-model": model}).id


def ask(gateway, model, file_id, **fields):
    content = [{"type": "file", "file": {"file_id": file_id}}]
    body = {"model": model, "messages": [{"role": "user", "content": content}]}
    return gateway.post("/chat/completions", body | fields)


def test_openais_files(gateway, host):
    make_instance("anthropic", host.url), make_instance("openai", host.url)
    ids, files = [upload(gateway) for _ in range(3)], gateway.openai().files
    assert (b'name="model"' in host.requests[0].data, NOTE[1] in host.requests[0].data) == (0, 1)
    assert [file.id for file in files.list(limit=2)] == ids[::-1]
    assert [file.id for file in files.list(limit=1, order="asc")] == ids
    assert files.list(purpose="batch").data == []
    assert (files.retrieve(ids[0]).bytes, files.content(ids[0]).content) == (4, NOTE[1])

    Budget.objects.create(scope="install", period="day", max_requests=1)
    assert files.delete(ids[0]).deleted
    assert (host.requests[-1].method, len(files.list().data)) == ("DELETE", 2)
    with pytest.raises(openai.NotFoundError):
        files.retrieve(ids[0])


@pytest.mark.parametrize("beta", [False, True])
def test_anthropics_files(gateway, host, beta):
    make_instance("openai", host.url)
    model, client = make_instance("anthropic", host.url).slug, gateway.anthropic()
    files = client.beta.files if beta else client.files
    ids = [files.upload(file=NOTE).id for _ in range(3)]
    assert [file.id for file in files.list(ids=ids[:1])] == ids[:1]
    assert (files.retrieve_metadata(ids[0]).size_bytes, files.download(ids[0]).read()) == (
        4,
        NOTE[1],
    )
    document = {"type": "document", "source": {"type": "file", "file_id": ids[0]}}
    asked = {
        "model": model,
        "max_tokens": 99,
        "messages": [{"role": "user", "content": [document]}],
    }
    assert client.messages.create(**asked).content[0].text == "Hi"

    assert [files.delete(file.id).id for file in files.list(limit=2)] == ids[::-1]
    with pytest.raises(anthropic.PermissionDeniedError):
        client.messages.create(**asked)


def test_another_key_cannot_list_read_delete_or_name_it(gateway, host):
    model = make_instance("openai", host.url, ["openai-image-generation"]).slug
    other = Gateway.open(gateway.url)
    file_id, files = upload(gateway), other.openai().files
    assert files.list().data == []
    for attempt in (files.retrieve, files.content, files.delete):
        with pytest.raises(openai.NotFoundError):
            attempt(file_id)
    edit = {"model": model, "prompt": "A hat", "images": [{"file_id": file_id}]}
    assert ask(other, model, file_id).status_code == 403
    assert other.post("/images/edits", edit).status_code == 403
    assert len(host.requests) == 1

    host.answer(Answer({"data": []}))
    assert gateway.post("/images/edits", edit).status_code == 200


def test_a_request_goes_to_the_account_that_holds_its_file(gateway, host):
    first = make_instance("openai", host.url, api_key="another-account")
    holder, sibling = (make_instance("openai", host.url) for _ in range(2))
    file_id, model = upload(gateway, holder.slug), make_route(first, sibling, holder)

    assert ask(gateway, model, file_id).headers["x-gateway-instance"] == str(holder.pk)
    assert ask(gateway, sibling.slug, file_id).status_code == 200
    assert ask(gateway, first.slug, file_id).json()["error"]["code"] == "file_held_elsewhere"


def test_a_file_is_found_beside_a_long_text(gateway, host):
    other = make_instance("openai", host.url, api_key="another-account")
    holder = make_instance("openai", host.url)
    file = {"type": "file", "file": {"file_id": upload(gateway, holder.slug)}}
    text = {"type": "text", "text": "x" * LONG_MESSAGE_BYTES}
    messages = [{"role": "user", "content": [file, text]}]
    body = {"model": make_route(other, holder), "messages": messages}

    assert gateway.post("/chat/completions", body).headers["x-gateway-instance"] == str(holder.pk)


def test_a_file_serves_every_model_of_a_pattern(gateway, host):
    make_route(make_instance("openai", host.url), model="gpt-*")
    assert ask(gateway, "gpt-5.5", upload(gateway, "gpt-5.4")).status_code == 200
    assert host.requests[-1].json["model"] == "gpt-5.5"


def test_an_overflow_takes_no_file_to_another_account(gateway, host):
    small = make_route(make_instance("openai", host.url), model="small")
    make_route(make_instance("openai", host.url, api_key="another-account"), model="large")
    Route.objects.filter(model=small).update(overflow_route=Route.objects.get(model="large"))
    file_id = upload(gateway, small)
    host.answer(Answer({"error": {"code": "context_length_exceeded", "message": "Long."}}, 400))
    assert (ask(gateway, small, file_id).status_code, len(host.requests)) == (400, 2)


def test_a_file_keeps_a_chat_request_on_the_protocol_that_carries_it(gateway, host):
    model = make_instance("openai", host.url).slug
    tool = {"type": "function", "function": {"name": "f"}}
    response = ask(gateway, model, upload(gateway), tools=[tool])
    assert (b"file-1" in host.requests[-1].data, len(degraded(response))) == (True, 1)


def test_a_file_is_out_of_reach_once_its_instance_is(gateway, host):
    instance, narrow = (
        make_instance("openai", host.url),
        Gateway.open(gateway.url, all_models=False),
    )
    with pytest.raises(openai.BadRequestError, match="No instance that this key may use"):
        upload(narrow)
    narrow.key.instances.add(instance)
    file_id = upload(narrow)
    narrow.key.instances.clear()
    with pytest.raises(openai.BadRequestError, match="cannot reach"):
        narrow.openai().files.content(file_id)
    narrow.key.delete()
    assert not StoredFile.objects.exists()


def test_a_file_that_expired_or_went_at_its_host_leaves_the_list(gateway, host):
    make_instance("openai", host.url)
    file_id, files = upload(gateway), gateway.openai().files
    host.answer(lambda seen: Answer(host.default(seen).body | {"expires_at": 2}))
    upload(gateway)
    host.answer(Answer({"error": {"message": "No such file."}}, 404))
    with pytest.raises(openai.NotFoundError):
        files.delete(file_id)
    assert files.list().data == []


def test_a_key_can_download_what_its_own_call_made(gateway, host):
    instance, other = make_instance("anthropic", host.url), Gateway.open(gateway.url)
    async_to_sync(state.own)(str(gateway.key.pk), ["chart"], str(instance.pk), 0)
    assert gateway.anthropic().files.download("chart").read() == NOTE[1]
    with pytest.raises(anthropic.NotFoundError):
        other.anthropic().files.download("chart")


@pytest.mark.parametrize("query", ["limit=0", "page=x", "after=gone", "purpose=%00", "order=up"])
def test_a_bad_list_is_refused(gateway, query):
    response = httpx.get(f"{gateway.url}/v1/files?{query}", headers={"x-api-key": gateway.secret})
    assert response.status_code == 400


def test_a_deleted_keys_files_are_deleted_at_their_providers(live, gateway, host):
    make_instance("openai", host.url), make_instance("anthropic", host.url)
    ids = [upload(gateway), gateway.anthropic().beta.files.upload(file=NOTE).id]
    upload(Gateway.open(live))
    gateway.key.delete()
    host.answer(Answer({}, 404), Answer({"error": {"message": "Busy"}}, 400))
    work()
    job = Job.objects.get(kind="gateway.delete_files")
    assert "still have 1 of 2 files" in job.error
    jobs.retry(job)
    work()
    assert Job.objects.get(pk=job.pk).result == {"deleted": 2}
    deleted = {seen.path for seen in host.requests if seen.method == "DELETE"}
    assert deleted == {f"/v1/files/{each}" for each in ids}
