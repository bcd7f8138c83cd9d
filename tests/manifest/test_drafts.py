import pytest

from agents.revisions import publishing, running
from tests.support.chat import http_tool
from tests.support.live import make_agent, make_instance


def file(fields):
    return f"version: 1\nagents: {{helper: {{{fields}}}}}"


def live():
    return running.agent_at(slug="helper").system_prompt


@pytest.fixture(autouse=True)
def _agent(db, provider):
    make_agent(make_instance(url=provider.url), tools=[http_tool(provider)], system_prompt="One")


def test_a_file_changes_the_draft_and_can_publish_it(apply, turing):
    assert "revision 2 is a draft" in apply(file("publishing: manual, systemPrompt: Two"))
    apply(file("systemPrompt: Two"))  # to leave the line out publishes nothing
    apply(file("systemPrompt: Two"), "--publish", "--dry-run")
    assert live() == "One"
    assert ["Two" in turing("explain", "helper", "--json", *o) for o in ([], ["--draft"])] == [
        False,
        True,
    ]
    assert "clients now get revision 2" in apply(file("systemPrompt: Two"), "--publish")
    assert live() == "Two"


def test_a_file_obeys_the_rules(apply, refusal, make_user):
    apply(text := file("publishing: manual, requireSecondPerson: true, systemPrompt: Two"))
    assert "two people" in refusal(text, "--publish")
    assert "Only an operator" in refusal(file("publishing: automatic, requireSecondPerson: false"))
    assert live() == "One"
    publishing.approve(draft := running.find(running.DRAFT, slug="helper"), make_user("author"))
    assert "two people" in refusal(text, "--publish")  # that one may have written the file
    publishing.approve(draft, make_user("author", "other"))
    apply(text, "--publish")
    assert live() == "Two"


def test_prune_spares_what_clients_still_get(apply, refusal):
    text = file("publishing: manual, customTools: []") + "\ncustomTools: {}"
    assert "used by Helper" in refusal(text, "--prune")
    assert "1 deleted" in apply(text, "--prune", "--publish")


def test_an_export_names_its_drafts_or_has_what_clients_get(apply, turing):
    apply(file("publishing: manual"))
    before = turing("export")
    apply(file("systemPrompt: Two, customTools: []"))
    assert turing("export", "--published") == before
    assert (drafted := turing("export")).startswith("# The agent helper is its unpublished draft")
    assert "already applied" in apply(drafted)
