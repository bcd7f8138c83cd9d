import pytest

from tests.support.calls import KEY, connect, request_for, sent


@pytest.mark.parametrize(
    "url", ["http://host:8000", " http://host:8000/v1/ ", "http://host:8000/v1/messages"]
)
def test_a_pasted_url_is_normalised(url):
    connection = connect("anthropic", url=url)
    http = sent(connection, request_for(connection))
    assert (http.url, http.headers["x-api-key"]) == ("http://host:8000/v1/messages", KEY)


@pytest.mark.parametrize(
    ("model", "reasoning", "most"),
    [
        ("claude-3-haiku-20240307", "none", 4096),
        ("anthropic.claude-3-5-sonnet-20240620-v1:0", "none", 8192),
        ("claude-3-7-sonnet@20250219", "budget", 64_000),
        ("claude-opus-4-20250514", "budget", 32_000),
        ("us.anthropic.claude-haiku-4-5-20251001-v1:0", "budget", 64_000),
        ("claude-opus-4-5@20251101", "budget", 64_000),
        ("global.anthropic.claude-opus-4-6-v1", "effort", 128_000),
        ("claude-opus-4-10", "effort", 128_000),
    ],
)
def test_a_model_is_known_under_every_hosts_spelling(model, reasoning, most):
    abilities = connect("anthropic", model).target.abilities
    assert (abilities.reasoning, abilities.max_output_tokens) == (reasoning, most)
