import pytest

from tests.support.chat import dialect, http_tool, talk_on
from tests.support.provider import Answer
from turing.core.outbound import is_public

CLAUDE = dialect("anthropic")
PAGE = """<html><head><title>Tides</title><script>evil()</script></head><body><article>
<p>The tide at the harbour turns twice a day, and the ferry leaves on the morning ebb.</p>
<p>See <a href="/times">the times</a> before you set out for the island café.</p>
</article></body></html>"""


@pytest.fixture
def use(api, provider):
    """Has the model call a tool, and gives the call as the client sees it."""

    def use(name, arguments, **agent):
        provider.answer(
            CLAUDE.calls(("c", name, arguments), stream=False), CLAUDE.says("Done", stream=False)
        )
        return talk_on(api, "anthropic", provider, **agent).say()["toolCalls"][0]

    return use


@pytest.fixture
def site(servers, settings):
    site = servers()
    settings.ALLOWED_PRIVATE_HOSTS = [f"127.0.0.1:{site.port}"]
    return site


def crawl(use, url, **agent):
    return use("fetch_webpage", {"url": url}, picks=["turing-web-crawler"], **agent)


def test_the_crawler_returns_readable_text_and_links(use, site):
    site.answer(Answer(PAGE, content_type="text/html"))
    call = crawl(use, site.url)
    assert "island café" in call["result"]
    assert f"the times: {site.url}/times" in call["result"]
    assert "evil" not in call["result"]
    assert call["sources"][0]["title"] == "Tides"


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"])
def test_the_crawler_cannot_reach_a_private_address(use, servers, host):
    private = servers()
    call = crawl(use, f"http://{host}:{private.port}/")
    assert call["isError"]
    assert "TURING_ALLOWED_PRIVATE_HOSTS" in call["result"]
    assert private.requests == []


def test_no_redirect_leads_to_a_host_that_is_not_allowed(use, site, servers):
    private = servers()
    site.default = Answer(b"", 307, headers={"location": private.url})
    assert crawl(use, site.url)["isError"]
    assert use("lookup", {"q": "x"}, tools=[http_tool(site)])["isError"]
    assert (len(site.requests), private.requests) == (2, [])


def test_only_global_unicast_addresses_are_public():
    private = "10.0.0.1 100.64.0.1 0.0.0.0 224.0.0.1 fe80::1 fd00::1 64:ff9b::a00:1 2002:a00:1::"
    assert not any(map(is_public, private.split()))
    assert is_public("1.1.1.1")


def test_the_operators_domain_list_binds_the_crawler(use, site):
    gates = {"anthropic-web-fetch": {"allowedDomains": ["example.com"]}}
    assert "outside the domains" in crawl(use, site.url, gates=gates)["result"]
    assert site.requests == []


def test_arguments_change_neither_the_route_nor_the_operators_query(use, servers):
    site = servers().answer(Answer("ok"))
    tool = http_tool(site, path="/items/{q}?tenant=ours", method="GET")
    use("lookup", {"q": "../x?y#z", "tenant": "theirs", "n": 0}, tools=[tool])
    assert site.requests[0].path == "/items/..%2Fx%3Fy%23z?tenant=ours&n=0"


def test_a_tools_token_is_sent_to_its_host_alone_and_never_shown(use, site, servers):
    home = servers().answer(Answer(b"", 302, headers={"location": site.url}))
    site.answer(Answer("Bad token secret-token-123", 403))
    call = use("lookup", {"q": "x"}, tools=[http_tool(home, auth_token="secret-token-123")])
    assert home.requests[0].headers["authorization"] == "Bearer secret-token-123"
    assert "authorization" not in site.requests[0].headers
    assert call["result"] == "HTTP 403: Bad token ********"


def test_the_clock_knows_time_zones(use):
    picks = ["turing-date-time"]
    assert "+09:00" in use("get_current_time", {"timezone": "Asia/Tokyo"}, picks=picks)["result"]
    assert use("get_current_time", {"timezone": "../etc"}, picks=picks)["isError"]


def test_a_stranger_cannot_redirect_back_into_a_tools_own_host(use, site, servers):
    own = servers().answer(Answer(b"", 302, headers={"location": site.url}))
    site.default = Answer(b"", 302, headers={"location": f"{own.url}/private"})
    assert use("lookup", {"q": "x"}, tools=[http_tool(own)])["isError"]
    assert [request.path for request in own.requests] == ["/lookup"]
    assert site.requests[0].headers["accept-encoding"] == "identity"


@pytest.mark.parametrize("media_type", ["image/svg+xml", "image/tiff", "image/png"])
def test_a_picture_that_a_provider_would_refuse_is_not_sent_as_one(use, site, provider, media_type):
    site.default = Answer(b"<svg/>", content_type=media_type)
    assert not use("lookup", {"q": "x"}, tools=[http_tool(site)])["isError"]
    assert "base64" not in str(provider.bodies[-1])
