"""Each page of the manual, followed from top to bottom beside a real `turing up`."""

import json
import shutil
import subprocess

import httpx
import pytest

from llm_instances.vendors import vendors
from tests.docs import model
from tests.docs.examples import DOCS, MANUAL, ROOT, examples_in, left_to, manual
from tests.docs.shell import KEYS, Shell
from tests.support import services
from tests.support.live import eventually
from tests.support.provider import Provider


@pytest.fixture(scope="module")
def first_start(tmp_path_factory):
    """The data folder of a new install, and the script that gives a shell the `api` function."""
    provider = Provider()
    shell = Shell(tmp_path_factory.mktemp("first-start"), provider.url)
    examples = [*left_to("test_the_first_start_makes_an_instance_of_each_key"), manual("rest")[0]]
    kept = shell.follow(
        examples, after="api llm > instances.json; declare -p TOKEN; declare -f api"
    )
    (shell.folder / "rc").write_text(kept)
    provider.close()
    # No example may run unless the mock stands in for the vendors.
    instances = json.loads((shell.folder / "instances.json").read_text())["results"]
    assert all(each["endpointUrl"].startswith(provider.url) for each in instances)
    return shell.folder


@pytest.fixture
def shell(tmp_path, provider):
    provider.default = model.answer
    return Shell(tmp_path, provider.url)


@pytest.fixture
def follow(first_start, shell):
    def run(page, serve=True):
        shutil.copytree(first_start / "data", shell.folder / "data")
        before = (first_start / "rc").read_text() + ("turing up" if serve else "")
        shell.follow([example for example in manual(page) if not example.test], before)

    return run


def test_the_first_start_makes_an_instance_of_each_key(first_start):
    instances = json.loads((first_start / "instances.json").read_text())["results"]
    assert {each["slug"] for each in instances if each["apiKeySet"]} == {"anthropic", "openai"}


def test_operators(follow, provider):
    follow("operators")
    assert provider.requests == []


def test_teams(follow, provider):
    follow("teams")
    assert provider.requests == []


def test_authors(follow, provider):
    follow("authors")
    assert provider.requests == []


def test_documents(follow, provider):
    follow("documents")
    assert [tool["name"] for tool in provider.bodies[0]["tools"]] == ["search_knowledge_ferry"]


def test_rest(follow, provider):
    follow("rest")
    first, second = provider.requests[:2]
    assert first.headers["x-api-key"] == KEYS["ANTHROPIC_API_KEY"]
    assert [(tool["name"], tool["max_uses"]) for tool in first.json["tools"]] == [("web_search", 3)]
    assert len(second.json["messages"]) == 3
    assert sum("refund" in request.path for request in provider.requests) == 1


def test_gateway(follow, provider):
    follow("gateway")
    reached = [(seen.path.split("/")[1], "tools" in seen.json) for seen in provider.requests]
    claude, gpt = "api.anthropic.com", "api.openai.com"
    assert reached == [(claude, False), (gpt, False), (claude, False), (gpt, True)]


def test_responses(follow, provider):
    follow("responses")
    assert ["Peru" in json.dumps(body) for body in provider.bodies[:3]] == [True] * 3
    assert "summary" in json.dumps(provider.bodies[3])


def test_clients(follow, provider):
    follow("clients")
    assert [seen.path for seen in provider.requests].count("/searx.example/search") == 1


def test_from_litellm(follow, provider):
    follow("from-litellm")
    assert [body["model"] for body in provider.bodies] == ["claude-haiku-4-5"]


def test_jobs(follow, provider):
    follow("jobs")
    efforts = [body.get("output_config", {}).get("effort", "") for body in provider.bodies]
    assert sorted(efforts) == [""] * 6 + ["high"] * 3 + ["low"] * 3


def test_deployment(follow, provider):
    follow("deployment")
    assert provider.requests == []


def test_backups(follow, shell):
    follow("backups")
    original, restored = (shell.folder / name / "encryption.key" for name in ("data", "restored"))
    assert restored.read_text() == original.read_text()


def test_extending(follow, provider):
    follow("extending", serve=False)
    assert [body["seed"] for body in provider.bodies] == [7, 7]
    assert provider.requests[0].path == "/api.acme.example/v1/chat/completions"


def test_architecture(shell):
    shell.follow(manual("architecture"))
    assert not (shell.folder / "data").exists()


def test_a_postgresql_backup_restores(shell, request):
    with services.postgres() as url:
        empty = url.rpartition("/")[0] + "/empty"
        shell.env |= {"DATABASE_URL": url, "EMPTY_DATABASE_URL": empty}
        before = 'psql "$DATABASE_URL" -c "create database empty"; turing up'
        exported = shell.follow(left_to(request.node.name), before, after="turing export")
    assert "apiKey: ${INSTANCE_ANTHROPIC_API_KEY}" in exported


def test_nginx_passes_requests_on(provider, tmp_path, request):
    program = shutil.which("nginx") or pytest.skip("nginx is not on PATH")
    [example] = left_to(request.node.name)
    port = services.free_port()
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temp = "".join(f"{kind}_temp_path {tmp_path};" for kind in kinds)
    location = example.code.replace("http://127.0.0.1:8000", provider.url)
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {tmp_path}/pid; events {{}}"
        f"http {{ access_log off; {temp} server {{ listen 127.0.0.1:{port}; {location} }} }}"
    )
    with subprocess.Popen([program, "-e", "stderr", "-c", tmp_path / "nginx.conf"]) as server:
        try:
            eventually((tmp_path / "pid").exists)
            sent = {"host": "turing.example.com", "x-forwarded-for": "made up"}
            httpx.post(f"http://127.0.0.1:{port}", headers=sent, content=bytes(2**22))
        finally:
            server.terminate()
    [seen] = provider.requests
    passed = [seen.headers[name] for name in ("host", "x-forwarded-for", "x-forwarded-proto")]
    assert (passed, len(seen.data)) == (["turing.example.com", "127.0.0.1", "http"], 2**22)


def test_compose_accepts_the_examples(shell, request):
    if not shutil.which("docker-compose"):
        pytest.skip("docker-compose is not on PATH")
    shutil.copy(ROOT / "docker-compose.yml", shell.folder)
    dry = 'docker() { [ "$1" = compose ] && docker-compose "${@:2}" --help > /dev/null; }'
    config = shell.follow(left_to(request.node.name), dry, "docker-compose config --format json")
    parts = json.loads(config)["services"]
    assert len(parts["postgres"]["environment"]["POSTGRES_PASSWORD"]) == 48
    assert all("seccomp=unconfined" in parts[name]["security_opt"] for name in ("web", "worker"))


def test_compose_passes_on_credentials_and_proxies(shell):
    if not shutil.which("docker-compose"):
        pytest.skip("docker-compose is not on PATH")
    shutil.copy(ROOT / "docker-compose.yml", shell.folder)
    names = [name for vendor in vendors().values() for name in vendor.key_variables]
    names += ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_REGION"]
    names += ["GOOGLE_APPLICATION_CREDENTIALS", "HTTPS_PROXY", "http_proxy"]
    given = {name: name.lower() for name in names}
    shell.env |= given | {"POSTGRES_PASSWORD": "unused", "NO_PROXY": ".corp.example"}
    parts = json.loads(shell.run("docker-compose config --format json")[1])["services"]
    for part in (parts["web"], parts["worker"]):
        assert given.items() <= part["environment"].items()
        assert part["extra_hosts"] == ["host.docker.internal=host-gateway"]
        direct = {"127.0.0.1", "host.docker.internal", ".corp.example"}
        assert direct <= set(part["environment"]["no_proxy"].split(","))


@pytest.mark.parametrize("page", MANUAL)
def test_every_example_of_a_page_has_a_test(page):
    own = f"test_{page}".replace("-", "_")
    tests = {example.test or own for example in manual(page)}
    assert own in tests or not tests
    assert tests <= globals().keys()


def test_only_what_needs_docker_is_not_run():
    not_run = [example for page in MANUAL for example in manual(page) if not example.runs]
    assert all("docker" in example.code for example in not_run)


def test_the_reference_has_no_example_that_nothing_runs():
    assert [each.place for page in DOCS.glob("reference/*.md") for each in examples_in(page)] == []
