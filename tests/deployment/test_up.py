import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.support.services import free_port


def logs_in(url, password, **headers):
    with httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=60) as browser:
        csrf = browser.get("/admin/login/").cookies["csrftoken"]
        form = {"username": "admin", "password": password, "csrfmiddlewaretoken": csrf}
        reply = browser.post("/admin/login/", data=form, headers={"cookie": f"csrftoken={csrf}"})
        return reply if reply.status_code == 302 else None


def test_the_first_start_alone_prints_a_password_and_it_logs_in(turing):
    first = turing.up(from_nothing=True)
    password = re.search(r"with the password (\S+)", first.said())[1]
    assert turing.api.get("/api/job").status_code == 200
    assert turing.api.get("/static/admin/css/base.css").status_code == 200
    first.send_signal(signal.SIGINT)
    assert first.wait() == 0
    assert "Traceback" not in first.said()

    second = turing.up(TURING_ADMIN_PASSWORD="too late to matter")
    assert "password" not in second.said()
    assert logs_in(turing.api.base_url, password)
    unknown = turing.run("token", "nobody")
    assert (unknown.returncode, unknown.stdout) == (1, "")
    assert "No active user is named nobody" in unknown.stderr


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_servers_that_start_together_make_one_admin(turing, request, database):
    folders = [turing.folder / "data"] * 2
    if database == "postgres":
        request.getfixturevalue("postgres")
        folders = [turing.folder / "one", turing.folder / "other"]
    servers = [turing.start("up", "--port", "0", TURING_DATA_DIR=str(f)) for f in folders]
    for server in servers:
        assert turing.api.get(f"{turing.url_of(server)}/readyz").status_code == 200
    assert sorted("with the password" in server.said() for server in servers) == [False, True]


def test_behind_a_tls_proxy_login_works_and_cookies_are_secure(turing):
    port, public = free_port(), "https://turing.example"
    server = turing.start(
        "up", "--port", str(port), TURING_PUBLIC_URL=f"{public}/", TURING_ADMIN_PASSWORD="$given"
    )
    assert turing.url_of(server) == public
    assert "$given" not in server.said()
    proxied = {"host": "turing.example", "origin": public, "x-forwarded-proto": "https"}
    reply = logs_in(f"http://127.0.0.1:{port}", "$given", **proxied)
    assert all("Secure" in cookie for cookie in reply.headers.get_list("set-cookie"))


def test_a_port_in_use_is_named(turing):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = turing.run("up", "--port", str(port))
    assert done.returncode == 1
    assert f"Port {port} is in use" in done.stderr


def test_an_unreachable_database_is_named_without_its_password(turing):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"postgres://turing:hunter2@127.0.0.1:{deaf.getsockname()[1]}/turing"
        done = turing.run("up", "--port", "0", DATABASE_URL=url)
    assert done.returncode == 1
    assert "Check DATABASE_URL" in done.stderr
    assert "hunter2" not in done.stderr and "Traceback" not in done.stderr


def test_a_worker_without_redis_says_what_to_do(turing):
    assert "needs REDIS_URL" in turing.run("worker").stderr


def test_serving_imports_no_heavy_library(turing):
    code = "import sys, turing.asgi, turing.urls, turing.server; print(*sys.modules)"
    heavy = {"botocore", "celery", "genai_prices", "pypdf", "redis", "trafilatura"}
    heavy |= {"anydoc", "openpyxl", "pdfplumber", "pypdfium2", "python_calamine", "turbohtml"}
    heavy |= {"jsonpath_rfc9535", "markdown_it", "nh3"}
    assert not heavy & set(turing.python(code).split())


def test_the_pages_and_rest_are_loaded_by_their_first_request(turing):
    code = "import sys, turing.asgi, turing.management.commands.up\n"
    # What a request finds on its way must not load them by another road. See `core.discovery`.
    code += "from agents.tools.registry import executors; executors()\n"
    code += "from llm_instances.dependants import unreserved; unreserved()\n"
    code += "print(*sys.modules)"
    loaded = set(turing.python(code).split())
    assert not loaded & {
        "agents.admin",
        "turing.core.admin",
        "rest_framework.serializers",
        "turing.urls",
    }


def test_reading_a_first_web_page_warns_of_nothing(turing):
    # A plain install has no `requests`, which would silence the warning.
    code = "import sys; sys.modules['requests'] = None\n"
    code += "import turing.asgi, agents.tools.builtin.crawler, trafilatura"
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, env=turing.env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_programs_that_a_worker_starts_would_not_hold_the_port(turing):
    server = turing.up("--workers", "2")
    assert turing.api.get("/readyz").status_code == 200
    ours = [os.readlink(file) for file in Path(f"/proc/{server.pid}/fd").iterdir()]
    [listener] = [f"ino:\t{each.strip('socket:[]')}\n" for each in ours if "socket:" in each]
    children = Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split()

    def none_is_inherited():
        try:
            files = [
                f.read_text() for pid in children for f in Path(f"/proc/{pid}/fdinfo").iterdir()
            ]
        except FileNotFoundError:  # one was closed meanwhile
            return False
        flags = [int(re.search(r"flags:\s+(\d+)", f)[1], 8) for f in files if listener in f]
        return flags and all(flag & os.O_CLOEXEC for flag in flags)

    turing.wait_for(none_is_inherited)


@pytest.mark.parametrize(
    ("command", "name", "value"),
    [
        ("up", "DATABASE_URL", "postgres://turing:canary@db:port/turing"),
        ("up", "TURING_TIME_ZONE", "Mars/Olympus"),
        ("export", "TURING_JOB_CONCURRENCY", "0"),
        ("export", "TURING_LOG_LEVEL", "loud"),
    ],
)
def test_a_wrong_variable_is_named_in_one_line(turing, command, name, value):
    refused = turing.run(command, **{name: value})
    [line] = refused.stderr.splitlines()
    assert refused.returncode == 1 and line.startswith(f"{name} must") and "canary" not in line
