import io

import pytest
from pypdf import PdfReader

from capabilities.descriptor import Kind
from capabilities.registry import registry
from llm_instances.probes import samples
from llm_instances.probes.recipes import RECIPES
from tests.support.calls import KEY
from tests.support.chat import dialect
from tests.support.live import make_instance
from tests.support.provider import Answer
from tests.support.recordings import recording

CLAUDE = {"vendor": "anthropic", "model_name": "claude-sonnet-4-5"}
GPT = {"vendor": "openai", "model_name": "gpt-5.4"}
GEMINI = {"vendor": "gemini", "model_name": "gemini-2.5-flash"}
SITES = {"anthropic": CLAUDE, "openai-responses": GPT, "gemini": GEMINI}
CONFIGS = {
    "openai-file-search": {"vectorStoreIds": ["vs_1"]},
    "gemini-file-search": {"vectorStoreIds": ["store"]},
    "openai-mcp": {"serverUrl": "https://mcp.example.com", "requireApproval": "never"},
}
# A key, a recording whose reply shows it, and what the result then says.
SHOWN = [
    ("anthropic-web-search", "anthropic", "pause-turn-web-search-vcr", "called web_search"),
    ("anthropic-web-fetch", "anthropic", "anthropic-web-fetch-tool", "called web_fetch"),
    ("anthropic-code-execution", "anthropic", "text-editor-code-execution-tool-7", "code_exec"),
    ("anthropic-bash", "anthropic", "lingua-bash-tool", "called bash"),
    ("anthropic-memory", "anthropic", "memory-tool", "called memory"),
    ("anthropic-computer-use", "anthropic", "computer-use-f3", "called computer"),
    ("anthropic-extended-thinking", "anthropic", "thinking-part-redacted-5", "encrypted"),
    ("prompt-caching", "anthropic", "compaction-usage-with-cache-f", "from the cache"),
    ("openai-web-search", "openai-responses", "tools-websearch", "called web_search"),
    ("openai-code-interpreter", "openai-responses", "return-image-stream", "code_execution"),
    ("openai-file-search", "openai-responses", "file-search-tool-stream", "called file_search"),
    ("openai-image-generation", "openai-responses", "image-generation-jpeg", "image/jpeg"),
    ("openai-mcp", "openai-responses", "mcp-tool-approval", "The model called"),
    ("reasoning-effort", "openai-responses", "image-generation-jpeg", "reasoning tokens"),
    ("logprobs", "openai-responses", "with-responses-logprobs", "log probabilities"),
    ("service-tier", "openai-responses", "service-tier-affects", "“priority”"),
    ("gemini-google-search", "gemini", "native-with-builtin-tools-stream", "called web_search"),
    ("gemini-url-context", "gemini", "model-web-fetch-tool", "called web_fetch"),
    ("gemini-code-execution", "gemini", "chat-code-execution", "called code_execution"),
    ("gemini-file-search", "gemini", "file-search-tool-ceec", "called file_search"),
    ("reasoning-effort", "gemini", "thinking-gensyncmultimodal", "reasoning"),
]


def instance_for(key, provider, site):
    return make_instance(url=provider.url, gates={key: CONFIGS.get(key)}, **site)


def recorded(wire, name):
    """The first generated reply of a recording."""
    paths = ("/messages", "/responses", "enerateContent", "/chat/completions")
    exchanges = recording(wire, name)
    return next(e for e in exchanges if e.request["url"].partition("?")[0].endswith(paths)).answer


def says(wire, text):
    return dialect(wire).says(text, stream=False)


@pytest.mark.parametrize(("key", "wire", "name", "said"), SHOWN)
def test_a_real_reply_shows_it_and_a_plain_one_does_not(probe, provider, key, wire, name, said):
    instance = instance_for(key, provider, SITES[wire])
    provider.answer(recorded(wire, name))
    result = probe(instance, key)
    assert (result.outcome, said in result.detail) == ("fired", True), result.detail
    provider.default = says(wire, "I did just that.")
    assert probe(instance, key).outcome == "not_fired"
    dialect(wire).check(provider.bodies[0])


def test_search_that_is_built_into_a_model_shows_in_its_citations(probe, provider):
    site = {"vendor": "perplexity", "model_name": "sonar", "wire": "openai-chat"}
    provider.answer(recorded("openai-chat", "citations-with-perplexity"))
    assert (
        probe(instance_for("openai-web-search", provider, site), "openai-web-search").outcome
        == "fired"
    )


def test_a_remote_tool_is_never_run_unapproved(probe, provider):
    probe(instance_for("openai-mcp", provider, GPT), "openai-mcp")
    assert provider.bodies[0]["tools"][0]["require_approval"] == "always"


def test_a_fetch_keeps_to_the_allowed_domains(probe, provider):
    gates = {"anthropic-web-fetch": {"allowedDomains": ["docs.example.org"]}}
    probe(make_instance(url=provider.url, gates=gates, **CLAUDE), "anthropic-web-fetch")
    assert "https://docs.example.org" in str(provider.bodies[0]["messages"])


@pytest.mark.parametrize(
    ("key", "answer", "outcome"),
    [
        ("structured-outputs", '{"colour": "red"}', "fired"),
        ("structured-outputs", "Red.", "not_fired"),
        ("native-pdf", "It is Marigold.", "fired"),
        ("native-pdf", "I see no document.", "not_fired"),
        ("citations", "Marigold.", "not_fired"),
        ("context-editing", "OK.", "accepted"),
    ],
)
def test_the_answer_itself_is_judged(probe, provider, key, answer, outcome):
    provider.answer(says("anthropic", answer))
    assert probe(instance_for(key, provider, CLAUDE), key).outcome == outcome


def test_only_the_pdf_itself_holds_its_word():
    [page] = PdfReader(io.BytesIO(samples.PDF.data), strict=True).pages
    assert samples.WORD in page.extract_text() and not samples.PDF.text


def test_the_providers_error_is_kept_without_the_key(probe, provider):
    instance = instance_for("anthropic-web-search", provider, CLAUDE)
    provider.answer(recorded("anthropic", "authentication-error"), Answer({"error": KEY}, 400))
    result = probe(instance, "anthropic-web-search")
    assert (result.outcome, result.cost_usd) == ("error", 0) and "API key" in result.detail
    assert probe(instance, "anthropic-web-search").detail == "********"


def test_a_tool_that_ran_and_failed_is_an_error(probe, provider):
    answer = says("anthropic", "Sorry.")
    failure = {"type": "web_search_tool_result_error", "error_code": "unavailable"}
    answer.body["content"][:0] = [
        {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {}},
        {"type": "web_search_tool_result", "tool_use_id": "s1", "content": failure},
    ]
    provider.answer(answer)
    result = probe(instance_for("anthropic-web-search", provider, CLAUDE), "anthropic-web-search")
    assert result.outcome == "error" and "unavailable" in result.detail


def test_a_step_that_failed_quietly_is_an_error(probe, provider):
    instance = instance_for("token-counting", provider, CLAUDE)
    provider.default = says("anthropic", "OK.")
    provider.answer(Answer({"input_tokens": 9}), provider.default, Answer({"error": "No."}, 404))
    assert [probe(instance, "token-counting").outcome for _ in range(2)] == ["fired", "error"]


@pytest.mark.parametrize(
    ("key", "outcome", "said"),
    [
        ("predicted-outputs", "stopped", "does not support Predicted Outputs"),
        ("openai-realtime-voice", "unprobeable", "voice call"),
        ("turing-date-time", "unprobeable", "Turing runs it"),
    ],
)
def test_what_cannot_be_sent_costs_nothing(probe, provider, key, outcome, said):
    result = probe(instance_for(key, provider, GPT), key)
    assert (result.outcome, provider.requests) == (outcome, []) and said in result.detail


def test_recipes_and_the_catalog_agree():
    theirs = [
        c for c in registry().values() if c.kind is not Kind.PLATFORM and c.provider != "TURING"
    ]
    assert [c.key for c in theirs if not {c.key, c.function} & RECIPES.keys()] == []
    assert RECIPES.keys() <= {name for c in theirs for name in (c.key, c.function)}


def test_a_summary_is_asked_for_with_reasoning_on(probe, provider):
    answer = says("openai-responses", "Fourteen.")
    summary = [{"type": "summary_text", "text": "Counting primes."}]
    answer.body["output"].insert(0, {"type": "reasoning", "id": "rs_1", "summary": summary})
    provider.answer(answer)
    result = probe(instance_for("reasoning-summary", provider, GPT), "reasoning-summary")
    assert result.outcome == "fired"
    assert provider.bodies[0]["reasoning"] == {"effort": "high", "summary": "auto"}
