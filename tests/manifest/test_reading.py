import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from agents.models import Agent
from tests.manifest.samples import SMALL
from turing.manifest.errors import ConfigError
from turing.manifest.reading import ConfigFile
from turing.manifest.snapshot import dump

TEXT = st.text() | st.sampled_from(["no", "1e3", "<<", "~", "010", "TRUE", "a\n b \n", "a\x85b"])
SCALARS = TEXT | st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner), max_leaves=4
)


@given(st.dictionaries(TEXT, VALUES, max_size=3))
def test_what_is_written_is_read_back(value):
    assert ConfigFile(dump(value).encode()).value == value


@pytest.mark.parametrize("line", ["Be kind 🙂", "\ue00001f642", "\U0010ffff"])
def test_a_prompt_keeps_its_lines_whatever_its_characters(line):
    written = dump(value := {"prompt": f"{line}\nBe brief.\n"})
    assert written == f"prompt: |\n  {line}\n  Be brief.\n"
    assert ConfigFile(written.encode()).value == value


@given(st.text("ab:-[]{},&*<!|>'\"#? \t\n"))
def test_any_text_is_read_or_refused_with_a_line(text):
    try:
        ConfigFile(text.encode())
    except ConfigError as fault:
        assert fault.line


@pytest.mark.parametrize(
    "saved",
    [
        SMALL.encode("utf-8-sig"),
        SMALL.encode("utf-16"),
        SMALL.replace("\n", "\r\n"),
        f"# Ours\n---\n{SMALL}",
        json.dumps(yaml.safe_load(SMALL)),
        json.dumps(yaml.safe_load(SMALL), indent="\t").encode("utf-8-sig"),
    ],
    ids=["bom", "utf-16", "crlf", "marker", "json", "json-with-tabs"],
)
def test_a_file_means_the_same_however_it_is_saved(apply, saved):
    apply(SMALL)
    assert apply(saved) == "Nothing to change.\n"


@pytest.mark.parametrize("text", ["no", "On", "true", "2027-01-02", "007", "1.10", "1e3", "12:30"])
def test_text_is_taken_as_typed(apply, text):
    apply(SMALL.replace("Helper 😀", text) + f"    redact: yes\n    redactTerms: [{text}]\n")
    assert (Agent.objects.get().title, Agent.objects.get().redact_terms) == (text, [text])


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("version: 1", "", "line 1: The file needs the line `version: 1`"),
        ("version: 1", "version: 2", "line 1: version: This Turing reads version 1"),
        ("agents:", "agent:", "line 9: agent: There is no such field. Did you mean agents?"),
        ("modelName", "model_name", "line 6: instances.claude.model_name: There is no such"),
        ("    title: Claude\n", "", "line 3: instances.claude.title: This field is required"),
        ("    vendor", "\tvendor", "Indent with spaces, not tabs"),
        ("vendor: anthropic", "title: B", "line 5: instances.claude.title: It is also on line 4"),
        ("search: true", "serch: true", "Did you mean anthropic-web-search?"),
        ("search: true", "search:", "line 8: instances.claude.gates.anthropic-web-search.enabled"),
        ("anthropic-web-search: true", "openai-web-search: true", "does not apply"),
        (": true", ": {enabled: true, configJson: {maxUses: x}}", "search.configJson: anthropic"),
        ("[claude]", "[claud]", "line 12: agents.helper.llmInstances.0: There is no instance"),
        ("[claude]", "[]", "line 12: agents.helper.llmInstances: This list may not be empty"),
        ("[claude]", "claude", "Expected a list"),
        ("[anthropic-web-search]", "", "line 13: agents.helper.nativeCapabilities: Write []"),
        ("title: Claude", "title: [a]", "Expected text"),
        ("title: Claude", "title: !!python/name:os.getcwd", "line 4: Tags are not read"),
        ("title: Claude", "title: *nowhere", "line 4: This is not valid YAML"),
        ("title: Claude", "title: a\n    slug: other", "heading must be its slug"),
        ("title: Claude", "title: a\n    apiKey: $KEY", "Write the whole value as ${VARIABLE}"),
        ("title: Claude", "title: a\n    apiKey:", "or leave the line out"),
        ("title: Claude", "title: {apiKey: ${KEY}}", 'put "${VARIABLE}" in quotes'),
        ("  helper:", "  my helper:", "line 10: agents.my helper.slug"),
        ("😀", "\n    temperature: nan", "line 12: agents.helper.temperature"),
        ("😀", "\n    mcpToolsJson: {shop: [buy]}", "Add it to mcpServers"),
        ("agents:", "routes: {a: {}}\nagents:", "line 9: routes.a.llmInstances: This field is"),
        (
            "agents:",
            "routes:\n  a:\n    targets:\n    - {llmInstance: claude, weight: 0}\nagents:",
            "line 12: routes.a.targets.0.weight",
        ),
        ("version: 1", "```yaml\nversion: 1", "Remove the ``` lines"),
        ("version: 1", "version:\xa01", "no-break space"),
        ("agents:", "// Ours\nagents:", "Start a comment with #"),
        ("agents:", "---\nagents:", "Keep one document in a file"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_saved(refusal, old, new, error):
    assert error in refusal(SMALL.replace(old, new, 1))


def test_another_encoding_is_refused(refusal):
    latin = SMALL.replace("😀", "é!").encode("latin-1")
    assert "line 11: This is not text" in refusal(latin)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: &a [*a]", "levels deep"),
        ("a: &a {<<: *a}", "levels deep"),
        ("[" * 100_000, "levels deep"),
        (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 1000}]", "64 MB"),
        (f"a: &a [{'x, ' * 200}]\nb: [{'*a, ' * 200}]", "10,000 names and values"),
    ],
    ids=["loop", "merged-loop", "deep", "long", "wide"],
)
def test_nesting_and_aliases_are_bounded(text, cause, monkeypatch):
    monkeypatch.setattr("turing.manifest.reading.MAX_VALUES", 10_000)
    with pytest.raises(ConfigError, match=cause):
        ConfigFile(text.encode())
