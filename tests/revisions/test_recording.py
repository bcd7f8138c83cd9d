"""What makes a revision, what it holds, and what it never freezes."""

from importlib import import_module

import pytest
from django.apps import apps
from django.utils import timezone

from agents.knowledge.models import KnowledgeBase
from agents.models import Agent, AgentRevision, Turn
from agents.revisions import recording, running, values
from agents.tools.mcp_servers.models import McpServer
from agents.tools.services.models import Service
from llm_instances.models import InstanceCapability
from llm_instances.usage.models import UsageRecord
from tests.revisions.conftest import CLAUDE
from tests.support.chat import http_tool, instance_on
from turing.core.models import Team

SEARCH = "anthropic-web-search"


def test_each_field_of_an_agent_is_frozen_or_is_meant_to_hold_for_all_revisions():
    for_all = {"id", "created_at", "updated_at", "title", "slug", "description", "team"}
    for_all |= {"open_to_all", "review", "review_id", "deciding_team", "publishing"}
    for_all |= {"require_passing_eval", "require_second_person"}
    assert {f.name for f in Agent._meta.fields} == {*values.FROZEN, "approval_team", *for_all}


def test_a_run_of_edits_is_one_revision_until_a_use_a_pause_or_another_person(managed, bo):
    agent = managed()
    assert agent.edit(systemPrompt="Two")["revision"] == 1
    assert agent.answers() == (1, "Two")
    agent.edit(systemPrompt="Three")
    assert agent.edit(systemPrompt="Two")["publishedRevision"] == 1  # it undid the edit
    agent.edit(systemPrompt="Four")
    AgentRevision.objects.update(created_at=timezone.now() - recording.QUICK)
    agent.edit(systemPrompt="Five")
    agent.edit(bo, systemPrompt="Six")
    agent.edit(title="Renamed", openToAll=True)
    assert agent.history == [
        (4, "bo", "Six"),
        (3, "ann", "Five"),
        (2, "ann", "Four"),
        (1, "ann", "Two"),
    ]
    assert agent.answers() == (4, "Six")
    for rows in (Turn.objects.order_by("created_at"), UsageRecord.objects.order_by("id")):
        assert list(rows.values_list("revision", flat=True)) == [1, 4]
    assert len(bo.get("/api/usage?revision=4").json()["results"]) == 1


def test_a_change_from_a_shell_gets_its_revision_before_it_runs(managed):
    agent, row = managed(), Agent.objects.get()
    row.system_prompt = "Two"
    row.save()
    assert agent.answers() == (2, "Two")
    with pytest.raises(TypeError):
        running.agent_at(1, pk=row.pk).save()


def test_an_edit_during_a_turn_does_not_change_it(managed, provider, servers):
    tool = http_tool(site := servers())
    agent = managed(customToolIds=[str(tool.pk)])

    def edit(seen):
        agent.edit(systemPrompt="Two", customToolIds=[])
        return CLAUDE.says("Found", stream=False)

    site.default = edit
    provider.answer(CLAUDE.calls(("c", "lookup", {"q": "x"}), stream=False))
    assert agent.answers() == (1, "One")
    assert [len(body["tools"]) for body in provider.bodies] == [1, 1]
    assert agent.answers() == (2, "Two")


def test_the_diff_tells_of_text_and_verdicts_and_a_gate_binds_old_revisions(managed, ann):
    agent = managed(gates=[SEARCH], nativeCapabilities=[SEARCH], systemPrompt="Keep\nOld")
    agent.chat()
    agent.edit(nativeCapabilities=[], systemPrompt="Keep\nNew", temperature=0.5)
    diff = ann.get(f"{agent.url}/revision/2/diff").json()
    assert diff["systemPrompt"] == "@@ -1,2 +1,2 @@\n Keep\n-Old\n+New"
    assert [change["setting"] for change in diff["settings"]] == ["Tools", "Temperature"]
    assert "Loses Web Search on Claude." in [change["message"] for change in diff["verdicts"]]

    InstanceCapability.put(agent.instance, SEARCH, False, None)
    assert agent.chat(revision=1).json()["degraded"][0]["reason"] == "instance_gate_off"


def test_a_restore_brings_back_all_of_it_and_the_migration_freezes_the_same(managed, provider, ann):
    server = McpServer.objects.create(title="Shop", url=provider.url)
    attached = {
        "customToolIds": [str(http_tool(provider, name).pk) for name in "ab"],
        "knowledgeBaseIds": [str(KnowledgeBase.objects.create(title="Manuals").pk)],
        "mcpServerIds": [str(server.pk)],
    }
    team = str(Team.objects.get().pk)
    agent = managed(**attached, mcpToolsJson={str(server.pk): ["buy"]}, approvalTeamId=team)
    before, first = ann.get(agent.url).json(), running.find(pk=agent.pk)
    other = [str(instance_on("anthropic", provider).pk)]
    agent.edit(
        **{name: [] for name in attached}, llmInstanceIds=other, approvalTeamId=None, redact=True
    )

    restored = agent.do("restore", 1).json()
    assert (restored["number"], restored["restoredFrom"], restored["live"]) == (3, 1, True)
    after = ann.get(agent.url).json()
    assert {n for n in after if after[n] != before[n]} == {
        "updatedAt",
        "revision",
        "publishedRevision",
    }
    assert restored["settings"].keys() <= after.keys()

    AgentRevision.objects.all().delete()
    import_module("agents.migrations.0009_first_revisions").record(apps, None)
    migrated = running.find(pk=agent.pk)
    assert (migrated.number, migrated.value, migrated.names) == (1, first.value, first.names)


def test_what_an_old_revision_names_fails_closed_once_it_is_gone(managed, provider):
    tool, base = http_tool(provider), KnowledgeBase.objects.create(title="Manuals")
    agent = managed(customToolIds=[str(tool.pk)], knowledgeBaseIds=[str(base.pk)])
    agent.chat()
    agent.edit(customToolIds=[], knowledgeBaseIds=[])
    tool.delete()
    base.team, base.title = Team.objects.create(title="Other"), "Their secret"
    base.save()
    reply = agent.chat(revision=1).json()
    assert "tools" not in provider.bodies[-1]
    assert [v["message"].partition(" of ")[0] for v in reply["degraded"]] == [
        "The HTTP tool “lookup”",
        "The knowledge base “Manuals”",
    ]
    refusal = agent.do("restore", 1)
    assert (refusal.status_code, len(refusal.json()["obstacles"])) == (409, 2)


def test_renames_reach_the_published_revision_and_need_no_publishing(managed, provider, ann):
    tool = http_tool(provider)
    service = Service.objects.create(title="Voice", kind="openai-speech", url=provider.url)
    config = {"capabilityConfigJson": {"turing-speak": {"service": "voice"}}}
    agent = managed(
        customToolIds=[str(tool.pk)], approvalTools=["lookup"], publishing="manual", **config
    )
    tool.name, service.slug = "find", "mouth"
    tool.save()
    service.save()
    assert len(agent.history) == 1
    agent.edit(customToolIds=[], approvalTools=[], capabilityConfigJson={})
    tool.name = "seek"
    tool.save()
    live = running.agent_at(pk=agent.pk)
    assert live.approval_tools == ["seek"]
    assert live.capability_config_json == {"turing-speak": {"service": "mouth"}}
    assert AgentRevision.objects.get(number=1).value["approval_tools"] == ["lookup"]
    service.delete()
    assert Service.objects.create(title="Mouth", kind="openai-speech").slug == "mouth-2"


def test_a_secret_cannot_get_into_a_revision(managed, ann):
    agent = managed()
    config = {"anthropic-mcp": {"authToken": "hunter2"}}
    refusal = ann.patch(agent.url, json={"capabilityConfigJson": config})
    assert (refusal.status_code, "authToken" in refusal.text) == (400, True)
    assert "hunter2" not in str(AgentRevision.objects.values())
