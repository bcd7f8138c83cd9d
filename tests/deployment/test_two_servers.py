"""Two web processes on real PostgreSQL and Redis. The tests share them, so each cleans up."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import count

import httpx
import psycopg
import pytest

from tests.deployment import nginx, restartable
from tests.deployment.conftest import Deployment, wait_for
from tests.support import services
from tests.support.dialects import anthropic, openai_responses
from tests.support.provider import Provider
from turing.core import config_cache

ANSWER = anthropic.says("Hi", stream=False, usage=(10, 1000))


class Pair(Deployment):
    def open(self, stack):
        self.provider = Provider()
        stack.callback(self.provider.close)
        self.postgres = stack.enter_context(restartable.postgres())
        self.redis_port, self.stack = services.free_port(), stack
        self.start_redis()
        self.env["DATABASE_URL"] = self.postgres.url
        self.env["REDIS_URL"] = f"redis://127.0.0.1:{self.redis_port}"
        self.env["TURING_DATABASE_WAIT_SECONDS"] = "4"
        stack.callback(self.close)
        self.env["TURING_STOP_SECONDS"] = "120"
        self.second = self.start("up", "--port", "0", "--workers", "2")
        self.first = self.up()
        self.urls = [str(self.api.base_url), self.url_of(self.second)]
        self.http = stack.enter_context(httpx.Client(trust_env=False, timeout=60))
        site = {"vendor": "anthropic", "url": self.provider.url, "apiKey": "secret"}
        # A reply of 1,000 tokens costs $0.40.
        prices = {"pricesJson": {"inputPerMillion": 0, "outputPerMillion": 400}}
        self.instance = self.make("llm", title="c", modelName="claude-sonnet-5-6", **site, **prices)

    def start_redis(self):
        self.redis = self.stack.enter_context(services.redis(self.redis_port))

    def make(self, path, **body):
        return self.api.post(f"/api/{path}", json=body).raise_for_status().json()

    def key(self, **limits):
        return self.make("gateway/key", title="Test", **limits)

    def ask(self, server, key, **more):
        body = {"model": "c", "max_tokens": 1000, "messages": [{"role": "user", "content": "Hi"}]}
        url = f"{self.urls[server]}/v1/messages"
        return self.http.post(url, json=body | more, headers={"x-api-key": key["key"]})

    def sql(self, query, *values):
        with psycopg.connect(self.postgres.url) as connection:
            return [value for (value,) in connection.execute(query, values)]

    def recorded(self, key):
        query = "SELECT end_user_id FROM usage_usagerecord WHERE key_id = %s AND status = 'ok'"
        return self.sql(query, key["id"])

    def readiness(self):
        return [self.http.get(f"{url}/readyz") for url in self.urls]


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    with ExitStack() as stack:
        pair = Pair(tmp_path_factory.mktemp("pair"))
        pair.open(stack)
        yield pair


@pytest.fixture
def pair(started):
    if started.second.poll() is not None:
        started.second = started.start("up", "--port", "0")
        started.urls[1] = started.url_of(started.second)
    started.provider.default = ANSWER
    started.provider.requests.clear()
    return started


def test_a_closed_gate_and_a_revoked_key_hold_on_both_within_a_second(pair):
    key, revoked = pair.key(), pair.key()
    gate = f"/api/llm/{pair.instance['id']}/capability/anthropic-web-search"
    search = [{"type": "web_search_20250305", "name": "web_search"}]

    def statuses():
        asked = ((key, {"tools": search}), (revoked, {}))
        return [pair.ask(n, who, **more).status_code for n in (0, 1) for who, more in asked]

    pair.api.put(gate, json={"enabled": True}).raise_for_status()
    wait_for(lambda: statuses() == [200] * 4)
    pair.provider.requests.clear()
    pair.api.put(gate, json={"enabled": False}).raise_for_status()
    pair.api.delete(f"/api/gateway/key/{revoked['id']}").raise_for_status()
    time.sleep(1)
    assert statuses() == [400, 401] * 2 and not pair.provider.requests


def test_a_deactivated_persons_key_and_token_end_on_both_within_a_second(pair):
    dana = pair.make("user", username="dana", roles=["developer"])
    token = {"authorization": f"Bearer {pair.run('token', 'dana').stdout.strip()}"}
    key = pair.api.post("/api/gateway/key", json={"title": "Laptop"}, headers=token).json()

    def statuses():
        listed = [pair.http.get(f"{url}/api/gateway/key", headers=token) for url in pair.urls]
        return {reply.status_code for reply in (*listed, pair.ask(0, key), pair.ask(1, key))}

    assert statuses() == {200}
    for active in (False, True):
        pair.api.patch(f"/api/user/{dana['id']}", json={"isActive": active}).raise_for_status()
        time.sleep(1)
        assert statuses() == {401}


def test_a_new_key_is_never_let_in_without_its_budget(pair):
    for _ in range(3):
        pair.ask(1, pair.key()).raise_for_status()
        assert pair.ask(1, pair.key(budgetUsd=0.01)).status_code == 429


def test_ten_racing_requests_cannot_overspend_a_budget(pair):
    key = pair.key(budgetUsd=1)
    pair.provider.default = replace(ANSWER, body=(0.3, ANSWER.data))
    with ThreadPoolExecutor(10) as pool:
        statuses = pool.map(lambda n: pair.ask(n % 2, key).status_code, range(10))
    assert sorted(statuses) == [200] * 2 + [429] * 8
    assert len(pair.provider.requests) == len(pair.recorded(key)) == 2


def test_while_redis_restarts_calls_go_on_and_readiness_says_why(pair):
    key = pair.key()
    pair.redis.kill()
    pair.redis.wait()
    for reply in pair.readiness():
        assert reply.status_code == 200
        assert reply.json()["checks"]["redis"] == "Redis is not answering."
    assert [pair.ask(server, key).status_code for server in (0, 1)] == [200, 200]
    pair.start_redis()
    assert [reply.status_code for reply in pair.readiness()] == [200, 200]


def test_a_restart_of_postgresql_is_named_and_a_call_that_ends_in_it_is_recorded(pair):
    key, stopped = pair.key(budgetUsd=100), threading.Event()
    pair.provider.default = lambda request: stopped.wait(60) and ANSWER
    with ThreadPoolExecutor(2) as pool:
        running = [pool.submit(pair.ask, server, key) for server in (0, 1)]
        pair.provider.wait_for(2)
        with pair.postgres.stopped():
            stopped.set()
            assert [call.result().status_code for call in running] == [200, 200]
            refused = [pair.ask(0, key), pair.ask(1, key), pair.api.get("/api/llm")]
            for reply in refused + pair.readiness():
                assert reply.status_code == 503 and "database is not answering" in reply.text
    assert len(pair.provider.requests) == 2

    wait_for(lambda: len(pair.recorded(key)) == 2)
    spent = pair.sql("SELECT usd FROM budgets_account WHERE subject = %s", key["id"])
    assert list(map(float, spent)) == [0.8]
    for server in (0, 1):
        wait_for(lambda server=server: pair.ask(server, key).is_success)
    wait_for(lambda: len(pair.recorded(key)) == 4)  # by way of the disk, if it is that soon after


def test_answers_that_end_while_postgresql_is_stopped_are_delivered_and_stored_later(pair):
    key, stopped = pair.key(), threading.Event()
    site = {"vendor": "openai", "url": pair.provider.url, "apiKey": "secret"}
    pair.make("llm", title="o", modelName="gpt-5", **site)
    agent = pair.make("agent", title="Helper", llmInstanceIds=[pair.instance["id"]])
    call = openai_responses.function_call("call_" + "1" * 30, "look", "{}")
    thought = openai_responses.reasoning("A private thought", encrypted_content="opaque")

    def answer(request):
        stopped.wait(60)
        stream = request.json.get("stream", False)
        if "responses" in request.path:
            return openai_responses.answer([thought, call], stream=stream)
        if "tool_result" in request.data.decode():
            return anthropic.says("Paid for", stream=stream)
        if "Think" in request.data.decode():
            signed = {"type": "thinking", "thinking": "A private thought", "signature": "abc"}
            used = {"type": "tool_use", "id": "toolu_" + "1" * 30, "name": "look", "input": {}}
            return anthropic.reply(signed, used, stream=stream, stop="tool_use")
        return anthropic.calls(("toolu_2", "unknown", {}), stream=stream)

    def post(path, **body):
        return pair.http.post(pair.urls[0] + path, json=body, headers={"x-api-key": key["key"]})

    pair.provider.default, chat = answer, f"/api/agent/{agent['id']}/chat"
    think = [{"role": "user", "content": "Think"}]
    with ThreadPoolExecutor(3) as pool:
        running = [
            pool.submit(post, "/v1/responses", model="o", input="Hi", store=True),
            pool.submit(post, "/v1/chat/completions", model="c", messages=think),
            pool.submit(pair.api.post, chat, json={"message": "Hi"}),
        ]
        pair.provider.wait_for(3)
        with pair.postgres.stopped():
            time.sleep(config_cache.FRESH_SECONDS)  # so that no answer may rest on the cache
            stopped.set()
            response, _, turn = [each.result().raise_for_status().json() for each in running]
            waiting = list((pair.folder / "data/unrecorded").iterdir())
            assert {".json", ".turn", ".state", ".response"} <= {path.suffix for path in waiting}
            assert not any(b"private thought" in path.read_bytes() for path in waiting)
    assert turn["text"] == "Paid for"

    wait_for(lambda: not list((pair.folder / "data/unrecorded").glob("*-*")))
    saved = "SELECT messages_json FROM agents_turn WHERE id = %s AND status = 'done'"
    assert "Paid for" in pair.sql(saved, turn["turnId"])[0]
    assert pair.sql(
        "SELECT count(*) FROM usage_usagerecord WHERE turn_id = %s", turn["turnId"]
    ) == [2]
    assert pair.sql("SELECT count(*) FROM gateway_carriedstate") != [0]
    again = {"model": "o", "input": "More", "previous_response_id": response["id"]}
    wait_for(lambda: post("/v1/responses", **again).is_success)


def test_a_paused_postgresql_hangs_nothing(pair):
    key, paused = pair.key(budgetUsd=100), threading.Event()
    pair.provider.default = lambda request: paused.wait(60) and ANSWER
    with ThreadPoolExecutor(40) as pool:
        running = pool.submit(pair.ask, 0, key)
        pair.provider.wait_for(1)
        with pair.postgres.paused():
            paused.set()
            # More than there are threads to read with, and no two can share a read.
            refused = [pool.submit(pair.ask, 0, {"key": f"key{n}"}) for n in range(30)]
            refused.append(pool.submit(pair.ask, 0, key))
            refused += [pool.submit(pair.api.get, path) for path in ("/api/llm", "/readyz")]
            assert {each.result().status_code for each in refused} == {503}
            assert running.result().status_code == 200
    wait_for(lambda: not list((pair.folder / "data/unrecorded").glob("*-*")))
    assert len(pair.recorded(key)) == len(pair.provider.requests) == 1
    wait_for(lambda: pair.ask(0, key).is_success)


QUICK_RESTART = """
import asyncio
from django.db import connection
from turing.core import db

def backend():
    return connection.cursor().execute("SELECT pg_backend_pid()").fetchone()[0]

def end(*backends):
    for pid in backends:
        connection.cursor().execute("SELECT pg_terminate_backend(%s, 5000)", [pid])

async def main():
    await asyncio.to_thread(end, await db.run(backend), await db.commit(backend))
    [failure] = await asyncio.gather(db.commit(backend), return_exceptions=True)
    assert isinstance(failure, db.OUTAGE)
    await db.run(backend)

db.IDLE_SECONDS = 60  # however busy the machine is
asyncio.run(main())
"""


def test_once_one_connection_fails_the_others_are_tested_before_use(pair):
    done = pair.run("shell", "--no-imports", "-c", QUICK_RESTART)
    assert done.returncode == 0, done.stderr


def test_a_slow_query_is_not_taken_for_an_outage(pair):
    slow = "from django.db import connection as c; c.cursor().execute('SELECT pg_sleep(0.5)')"
    done = pair.run("shell", "--no-imports", "-c", slow, TURING_DATABASE_WAIT_SECONDS="0.5")
    assert done.returncode == 0, done.stderr


def test_a_rolling_restart_behind_nginx_fails_no_request(pair):
    key, done, replies = pair.key(), threading.Event(), []
    streamed = anthropic.says("Hi", stream=True)
    slow = [replace(each, body=(0.05, each.data)) for each in (ANSWER, streamed)]
    pair.provider.default = lambda request: slow[request.json["stream"]]
    ports = [httpx.URL(url).port for url in pair.urls]

    def client(stream):
        while not done.is_set():
            reply = pair.ask(2, key, stream=stream)
            replies.append(reply.is_success and (not stream or "message_stop" in reply.text))

    def restart(server, port):
        server.terminate()
        assert server.wait() == 0
        server = pair.start("up", "--port", str(port))
        pair.url_of(server)
        pair.http.get(f"http://127.0.0.1:{port}/readyz").raise_for_status()
        served = len(replies)
        wait_for(lambda: len(replies) > served + 20)
        return server

    with nginx.balancing(pair.folder, ports) as url, ThreadPoolExecutor(8) as pool:
        pair.urls[2:] = [url]
        clients = [pool.submit(client, n % 2 == 0) for n in range(8)]
        try:
            wait_for(lambda: len(replies) > 20)
            pair.first = restart(pair.first, ports[0])
            pair.second = restart(pair.second, ports[1])
        finally:
            done.set()
            wait(clients)
            del pair.urls[2:]
    assert [client.result() for client in clients] == [None] * 8
    assert all(replies) and len(replies) == len(pair.recorded(key)) == len(pair.provider.requests)


def test_killing_one_under_load_loses_no_row_of_a_finished_request(pair):
    key, numbers, finished, done = pair.key(), count(), ([], []), threading.Event()
    streamed = anthropic.says("Hi", stream=True)
    pair.provider.default = lambda request: streamed if request.json.get("stream") else ANSWER

    def client(server, stream):
        with suppress(httpx.TransportError):
            while not done.is_set():
                name = str(next(numbers))
                reply = pair.ask(server, key, stream=stream, metadata={"user_id": name})
                if reply.is_success and (not stream or "message_stop" in reply.text):
                    finished[server].append(name)

    with ThreadPoolExecutor(8) as pool:
        clients = [pool.submit(client, n % 2, n < 4) for n in range(8)]
        try:
            wait_for(lambda: len(finished[1]) > 100)
            pair.second.kill()
            pair.second.wait()
            before = len(finished[0])
            wait_for(lambda: len(finished[0]) > before + 20)
        finally:
            done.set()
    assert [client.result() for client in clients] == [None] * 8
    recorded = pair.recorded(key)
    assert len(recorded) == len(set(recorded)) and {*finished[0], *finished[1]} <= set(recorded)
