"""Today's code opens what each released format wrote, and carries on its work."""

import base64
import copy
import json

import pytest

from tests.support.live import eventually
from tests.upgrade.changes import INTENDED
from tests.upgrade.hosts import THINKING
from tests.upgrade.shipped import migration_hashes
from tests.upgrade.write import DOCUMENTS, PASSWORD, PIXEL, WORDS


def test_shipped_migrations_are_unchanged(known):
    today = migration_hashes()
    rewritten = [name for name, digest in known["migrations"].items() if today.get(name) != digest]
    assert not rewritten, "These have shipped. Restore them, and add a new migration."


def test_the_old_data_has_rows_in_every_table(upgraded):
    tables = upgraded.before.tables
    assert "agents_turn" in tables
    assert [name for name, rows in tables.items() if not rows] == []


def test_every_row_keeps_every_value(upgraded, known):
    expected = copy.deepcopy(upgraded.before.tables)
    for migration, change in INTENDED.items():
        assert migration in migration_hashes()
        if migration not in known["migrations"]:
            change(expected)
    lost = [
        f"{table}: {difference(row, upgraded.after.tables.get(table, []))}"
        for table, rows in expected.items()
        for row in rows
        if not any(row.items() <= new.items() for new in upgraded.after.tables.get(table, []))
    ]
    assert not lost, "\n".join(["If these are meant, say so in tests/upgrade/changes.py:", *lost])


def difference(old, rows):
    """Says how the nearest of `rows` differs from `old`."""
    differences = (
        [
            f"{column} was {value!r}, and is {repr(new[column]) if column in new else 'gone'}"
            for column, value in old.items()
            if (column, value) not in new.items()
        ]
        for new in rows
    )
    return "; ".join(min(differences, key=len, default=["it is empty or gone"]))


def test_files_and_triggers_are_kept(upgraded):
    assert upgraded.before.files.items() <= upgraded.after.files.items()
    # SQLite drops a table's triggers when a migration remakes it.
    assert upgraded.before.triggers
    assert set(upgraded.before.triggers) <= set(upgraded.after.triggers)


def test_the_configuration_means_the_same(api, known):
    agent = api.read(f"/api/agent/{known['clerk']}")
    assert agent["systemPrompt"] == "Say “ja” — it's polite.\nBe brief."
    assert agent["llmInstanceIds"] == [known["claude"], known["gpt"]]
    assert agent["customToolIds"] == [known["tool"]]
    assert agent["knowledgeBaseIds"] == [known["base"]]
    plan = api.read(f"/api/agent/{known['clerk']}/plan")["capabilities"]
    reasons = {verdict["key"]: verdict["reason"] for verdict in plan}
    assert reasons["anthropic-memory"] is None
    assert reasons["anthropic-web-fetch"] == "instance_gate_off"
    gate = api.read(f"/api/llm/{known['claude']}/capability/anthropic-web-search")
    assert (gate["enabled"], gate["configJson"]) == (True, {"maxUses": 3})
    assert api.read(f"/api/budget/{known['budget']}")["maxUsd"] == 123.45


def test_the_records_mean_the_same(api, known):
    usage = api.read(f"/api/usage/{known['usage']['id']}")
    for name in ("source", "llmInstanceId", "model", "inputTokens", "outputTokens", "costUsd"):
        assert usage[name] == known["usage"][name]
    assert usage["capabilities"][0]["key"] == "anthropic-web-search"
    assert [memory["text"] for memory in api.rows("/api/memory")] == ["Zoë"]
    assert api.read(f"/api/eval-run/{known['run']}")["summary"]["variants"][0]["passRate"] == 1
    training = api.get(f"/api/distillation/{known['distillation']}/train").text.splitlines()
    answers = {json.loads(line)["messages"][-1]["content"] for line in training}
    assert answers == {f"{word}!" for word in WORDS}
    assert "Clerk" in [entry["name"] for entry in api.rows("/api/audit", kind="agent")]
    files = [api.get(f"/api/file/{file}/content").content for file in known["files"]]
    assert files == ["Paid 12.50 €".encode(), PIXEL]


def test_people_can_still_log_in(upgraded, known):
    with upgraded.client(cookies={"sessionid": known["session"]}) as browser:
        assert browser.get("/admin/").status_code == 200
    with upgraded.client() as browser:
        assert browser.submit("/admin/login/", username="zoë", password=PASSWORD).is_redirect
        assert browser.get("/api/job").status_code == 200  # her own permission
        assert browser.get("/api/dataset").status_code == 200  # her role's
        assert browser.get("/api/gateway/key").status_code == 403


@pytest.mark.parametrize(
    ("path", "host", "secret"),
    [
        ("/api/mcp-server/{mcp}/test", "stock.invalid", "throwaway-mcp-key"),
        ("/api/service/{service}/test", "search.invalid", "throwaway-service-key"),
        ("/api/vendor-account/{account}/import", "bills.invalid", "throwaway-admin-key"),
    ],
    ids=["mcp", "service", "account"],
)
def test_a_secret_still_reaches_its_host(api, hosts, known, path, host, secret):
    assert api.get("/readyz").status_code == 200
    api.post(path.format(**known), json={})
    assert secret in str(eventually(lambda: hosts.sent(host))[0].headers)


def test_the_knowledge_base_finds_by_words_and_by_meaning(api, hosts, known, upgraded, written):
    base = f"/api/knowledge-base/{known['base']}"
    if written.name == "postgresql":  # its vectors move to pgvector, with no step to take
        table = f"SELECT to_regclass('knowledge_vectors_{known['base'].replace('-', '')}') AS name"
        eventually(lambda: upgraded.database.query(table)[0]["name"])

    def best(query):
        found = api.write(f"{base}/search", query=query)
        assert (found["method"], found["notes"]) == ("hybrid", [])
        return found["results"][0]["text"]

    assert best("boat") == best("leaving Tromsø") == DOCUMENTS["ferry.md"]
    assert best("bread") == best("Sunday") == DOCUMENTS["bakery.md"]
    assert not any(hosts.sent("/embeddings", text[:12]) for text in DOCUMENTS.values())

    assert api.write(f"{base}/read") == {"queued": len(DOCUMENTS)}
    eventually(lambda: all(d["status"] == "ready" for d in api.read(f"{base}/document")["results"]))
    assert best("boat") == DOCUMENTS["ferry.md"]

    added = api.upload(f"{base}/document", "museum.md", b"The museum is free.")
    eventually(lambda: api.read(f"{base}/document/{added['id']}")["status"] == "ready")
    assert best("free") == best("paintings") == "The museum is free."


def test_the_conversation_goes_on_from_its_approval(api, hosts, known):
    def say(**body):
        path = f"/api/agent/{known['clerk']}/chat"
        return api.write(path, conversationId=known["conversation"], **body)["text"]

    assert not hosts.sent("shop.invalid")
    assert say(approvals=[{"callId": known["approval"], "approved": True}]) == "Done!"
    [refund] = hosts.sent("shop.invalid/orders/17/refund")
    assert "throwaway-tool-key" in refund.headers["authorization"]

    assert say(message="<thanks>") == "thanks!"
    [request] = hosts.sent("/messages", "<thanks>")
    assert request.headers["x-api-key"] == "throwaway-claude-key"
    assert request.json["mcp_servers"][0]["authorization_token"] == "throwaway-gate-key"
    history = json.dumps(request.json["messages"], ensure_ascii=False)
    attached = ("Paid 12.50 €", base64.b64encode(PIXEL).decode())
    for said in (*attached, "Remember me.", "Refund order 17.", "refunded"):
        assert said in history
    assert api.get(f"/api/conversation/{known['conversation']}/trace").status_code == 200


def test_the_gateway_recalls_what_it_carried(gateway, hosts, known):
    request = copy.deepcopy(known["completion"])
    [call] = request["messages"][-1]["tool_calls"]
    request["messages"].append({"role": "tool", "tool_call_id": call["id"], "content": "<rain>"})
    reply = gateway.write("/v1/chat/completions", **request)
    assert reply["choices"][0]["message"]["content"] == "rain!"
    assert THINKING in hosts.sent("/messages", "<rain>")[0].json["messages"][1]["content"]

    gateway.write("/v1/responses", model="gpt", input="Go", previous_response_id=known["response"])
    assert hosts.sent("/responses")[0].json["previous_response_id"] == known["response"]


@pytest.mark.parametrize("model", ["smart", "agent/echo"])
def test_the_key_keeps_its_routes_and_agents(gateway, model):
    asked = [{"role": "user", "content": "<hello>"}]
    reply = gateway.write("/v1/chat/completions", model=model, messages=asked)
    assert reply["choices"][0]["message"]["content"] == "hello!"


def test_the_batches_finish_and_repeat_no_work(api, hosts, known):
    for batch in (known["loop_batch"], known["provider_batch"]):
        path = f"/api/batch/{batch}"
        eventually(lambda path=path: api.read(path)["job"]["finishedAt"])
        assert api.read(path)["job"]["status"] == "succeeded"
        assert [row["text"] for row in api.rows(f"{path}/result")] == [f"{w}!" for w in WORDS]
    asked = [len(hosts.sent("/messages", f"<{word}>")) for word in WORDS]
    assert asked == [0] * 4 + [1] * 8
    assert len(hosts.batch_api.batches) == 1
