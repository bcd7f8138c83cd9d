import json
import re

import pytest
from django.core.management import CommandError
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.knowledge.models import Document, KnowledgeBase
from agents.models import Agent
from agents.tools.mcp_servers.models import McpServer
from llm_instances.models import InstanceCapability, LlmInstance
from tests.manifest.samples import FULL, SECRETS, SMALL
from turing.core.models import AppliedFields, AuditEntry
from turing.first_start import seed
from turing.manifest.sections import SECTIONS

V = "version: 1\n"


@pytest.fixture
def full(apply, turing, monkeypatch):
    """The export of an install that has one of everything. Its variables are unset again."""
    with monkeypatch.context() as patch:
        for name, value in SECRETS.items():
            patch.setenv(name, value)
        assert "hidden" not in apply(FULL)
    return turing("export")


def test_an_export_holds_no_secret_and_no_id(full):
    assert "hidden" not in full
    assert not re.search(r"[0-9a-f]{8}-[0-9a-f]{4}-", full)
    variables = re.findall(r"\$\{(\w+)\}", full)
    assert len(variables) == len(set(variables)) == 8
    assert {"INSTANCE_A_B_API_KEY_2", "MCP_SERVER_FILES_A"} <= set(variables)


def test_every_column_that_people_set_is_in_the_file():
    for section in SECTIONS:
        meta = section.queryset.model._meta
        columns = {field.name for field in meta.concrete_fields if field.editable}
        if section.name == "budgets":
            columns -= {"scope", "subject", "period"}  # its heading says these
        assert columns <= {
            getattr(field, "flag", field.source) for field in section.fields.values()
        }


def test_an_export_applies_without_a_write(full, apply):
    def traces():
        stamps = [list(section.queryset.values_list("updated_at")) for section in SECTIONS]
        return stamps, AuditEntry.objects.count()

    before = traces()
    assert apply(full, "--prune").endswith("Nothing to change.\n")
    assert traces() == before
    assert LlmInstance.objects.get(slug="claude").api_key == SECRETS["KEY"]


def test_a_knowledge_base_needs_no_embedding_instance(apply, turing):
    assert "1 added" in apply(V + "knowledgeBases: {notes: {title: Notes}}")
    assert "embeddingInstance: null" in (exported := turing("export"))
    assert apply(exported).endswith("Nothing to change.\n")


def test_an_export_with_the_demo_applies_where_there_is_none(apply, turing):
    seed(demo=True, first=False)
    exported = turing("export")
    assert "2 deleted" in apply(V + "instances:\nagents:", "--prune")
    apply(exported.replace("vendor: scripted", "vendor: Scripted"))
    assert turing("export") == exported


def test_an_export_rebuilds_an_empty_install(full, apply, turing, monkeypatch):
    apply(V + "".join(f"{section.name}:\n" for section in SECTIONS), "--prune")
    assert [s.name for s in SECTIONS if s.queryset.exists()] == ["teams"]  # the default team
    for name in re.findall(r"\$\{(\w+)\}", full):
        monkeypatch.setenv(name, f"new-{name}\n")
    apply(full)
    assert turing("export") == full
    assert LlmInstance.objects.get(slug="a_b").api_key == "new-INSTANCE_A_B_API_KEY_2"
    assert Agent.objects.get(slug="helper").custom_tools.get().host == "two.example"


@pytest.mark.parametrize(
    ("old", "new", "variable"),
    [
        ("one.example", "new.example", "HTTP_TOOL_LOOKUP_AUTH_TOKEN"),
        ("shop.example", "new.example", "MCP_SERVER_SHOP_AUTH_TOKEN"),
        ("tools.example", "new.example", "INSTANCE_CLAUDE_ANTHROPIC_MCP_AUTH_TOKEN"),
        ('url: ""', "url: https://new.example", "INSTANCE_A_B_API_KEY"),
    ],
)
def test_a_moved_secret_needs_its_variable(full, apply, refusal, monkeypatch, old, new, variable):
    moved = full.replace(old, new, 1)
    assert f"again. Set {variable}," in refusal(moved)
    monkeypatch.setenv(variable, SECRETS["TOKEN"])
    assert "new.example" in apply(moved)


def test_one_new_variable_does_not_move_the_rest_of_an_environment(
    full, apply, refusal, monkeypatch
):
    monkeypatch.setenv("MCP_SERVER_FILES_A", "rotated")
    assert "Set MCP_SERVER_FILES_B" in refusal(full.replace("no-such-program", "another"))
    assert "env.A: changed" in apply(full)
    assert McpServer.objects.get(slug="files").environment == {"A": "rotated", "B": "hidden-token"}


def test_a_new_secret_needs_a_variable_that_is_not_empty(refusal, monkeypatch):
    monkeypatch.setenv("KEY", "")
    assert "line 7: instances.claude.apiKey: KEY is not set" in refusal(FULL)


def test_an_empty_text_removes_a_secret(full, apply):
    assert "apiKey: removed" in apply(V + 'instances: {claude: {apiKey: ""}}')
    assert LlmInstance.objects.get(slug="claude").api_key == ""


def test_only_secrets_expand(apply):
    apply(SMALL)
    assert Agent.objects.get().system_prompt == "Be brief.\nKeep ${HOME} as it is.\n"


def test_a_dry_run_shows_the_diff_and_the_plans_and_saves_nothing(full, apply, turing, monkeypatch):
    AppliedFields.objects.all().delete()
    monkeypatch.setenv("NEW", "hidden-anew")
    entries = AuditEntry.objects.count()
    change = 'instances: {claude: {apiKey: "${NEW}", gates: {anthropic-web-search: off}}}'
    shown = apply(V + change, "--dry-run")
    assert shown.startswith(
        "~ instance claude\n"
        "    apiKey: changed\n"
        "    gates.anthropic-web-search.enabled: true -> false\n\n"
        "Plans:\nhelper on claude\n    loses anthropic-web-search: Web Search is switched off"
    )
    assert "hidden" not in shown
    assert "legacy" not in shown
    assert (turing("export"), AuditEntry.objects.count()) == (full, entries)
    assert LlmInstance.objects.get(slug="claude").api_key == SECRETS["KEY"]


def test_a_swap_is_compared_with_the_instance_that_answered(full, apply):
    shown = apply(V + "agents: {helper: {llmInstances: [a-b]}}")
    assert "helper on a-b\n    loses anthropic-web-search" in shown
    assert "legacy has no enabled instance left" in apply(V + "instances: {a-b: {enabled: no}}")


def test_what_no_file_has_named_stays(full, apply, turing):
    AppliedFields.objects.all().delete()  # as if it had all been made in the admin
    apply(V + "instances: {claude: {gates: {}}}\nagents: {helper: {strict: true}}")
    assert turing("export") == full.replace("strict: false", "strict: true", 1)


def test_pruning_keeps_to_the_sections_of_the_file(full, apply):
    AppliedFields.objects.all().delete()
    assert "- agent legacy" in apply(V + "agents: {helper: {}}", "--prune")
    gates = "{claude: {gates: {anthropic-web-search: true}}, a-b: {}, a_b: {}}"
    apply(f"{V}instances: {gates}", "--prune")
    assert [gate.key for gate in InstanceCapability.objects.all()] == ["anthropic-web-search"]
    assert (Agent.objects.count(), McpServer.objects.count()) == (1, 2)


def test_pruning_refuses_what_is_in_use_or_holds_documents(full, refusal):
    assert "it is used by the agent “Helper”" in refusal(V + "mcpServers:", "--prune")
    Document.objects.create(base=KnowledgeBase.objects.get(), name="a.txt", size=1)
    assert "its documents" in refusal(V + "agents:\nknowledgeBases:", "--prune")


def test_each_thing_gets_one_audit_entry_that_names_the_file(apply):
    earlier = list(AuditEntry.objects.values_list("pk", flat=True))
    apply(SMALL)
    entries = AuditEntry.objects.exclude(pk__in=earlier)
    assert [(entry.action, entry.via) for entry in entries] == [("created", "command")] * 3
    assert all(re.fullmatch(r"turing apply .*turing\.yaml", entry.origin) for entry in entries)


def test_explain_gives_the_plan_of_the_chosen_instance(apply, turing):
    apply(SMALL)
    AppliedFields.objects.all().delete()
    spare = "instances: {spare: {title: Spare, vendor: anthropic, modelName: claude-sonnet-5-6}}"
    apply(V + spare + "\nagents: {helper: {strict: true, llmInstances: [claude, spare]}}")
    assert re.search(r"fires +anthropic-web-search", turing("explain", "helper"))
    shown = turing("explain", "helper", "--instance", "spare")
    assert re.search(r"dropped +anthropic-web-search\n.*\n +Fix: ", shown)
    assert "It is strict" in shown
    assert json.loads(turing("explain", "helper", "--json"))["tools"] == ["web_search"]
    with pytest.raises(CommandError, match="Did you mean helper"):
        turing("explain", "helpr")
    with pytest.raises(CommandError, match="There are: claude, spare"):
        turing("explain", "helper", "--instance", "other")


def test_only_an_entry_that_differs_costs_queries(apply):
    def queries(count):
        agents = "".join(f"  a{n}: {{title: A, llmInstances: [demo]}}\n" for n in range(count))
        budgets = "".join(f"  agent/a{n}/day: {{maxUsd: 1}}\n" for n in range(count))
        text = f"{V}instances: {{demo: {{title: D, vendor: ollama, modelName: m}}}}\n"
        text += f"agents:\n{agents}budgets:\n{budgets}"
        apply(text)
        with CaptureQueriesContext(connection) as captured:
            assert "1 changed" in apply(text.replace("title: A", "title: B", 1))
        return len(captured)

    assert queries(2) == queries(12)


def test_a_file_full_of_faults_is_not_read_to_its_end(refusal):
    agents = "".join(f"  a{n}: {{title: A, llmInstances: [gone]}}\n" for n in range(150))
    assert refusal(f"{V}agents:\n{agents}").endswith("And many more.")
