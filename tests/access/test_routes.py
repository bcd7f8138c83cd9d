"""Every route is called by every kind of caller, and held to the table of who may."""

import re
from contextlib import contextmanager, nullcontext

import httpx
import pytest
from django.db import transaction
from django.test import Client
from django.urls import get_resolver
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.access.who_may import ANYONE, OPERATORS, OWNERS, PAGES, REST, ROUTER, USERS, calls
from tests.access.world import CANARY, PRIVATE, address, echo, own_rows, shared_rows
from tests.api.rows import make_call
from turing.asgi import router
from turing.core.models import Token
from turing.core.models.team import DEFAULT_TEAM_ID
from turing.gateway.endpoints import GOOGLE
from turing.gateway.models import Key

# The last is posted no option to change.
NOTHING_THERE = {"/api/", "/v1", "/admin/*", "/admin/agents/agent/*/options/"}
NOTHING_THERE |= {"/admin/login/oidc/", "/admin/login/oidc/callback/"}  # while sign-on is off
NOTHING_THERE |= {"/v1/files/*", "/v1/files/*/content"}  # the key has uploaded none
NOTHING_THERE |= {"/api/approval/*/decline"}  # the call before it has approved
NOTHING_THERE |= {"/v1/responses/*", "/v1/responses/*/input_items"}  # the key has made none
NOTHING_THERE |= {"/v1/exchanges/*/feedback"}  # the key keeps none
NOTHING_THERE |= {"/sources/*/"}  # no reply has cited the document
NOTHING_THERE |= {"/api/review/*/file/*/content"}  # the file is not of that conversation


def shape(pattern):
    pattern = pattern.replace(GOOGLE, "/v1")
    pattern = re.sub(r"\(\?:/.*\)\?$", "", pattern)
    pattern = re.sub(r"\((?:[^()]|\([^()]*\))*\)|<[^>]*>|\[\^/\]\+", "*", pattern)
    return re.sub(r"/\?|[\^$\\]", "", pattern)


def django_routes(patterns, prefix="/"):
    for entry in patterns:
        if hasattr(entry, "url_patterns"):
            yield from django_routes(entry.url_patterns, prefix + str(entry.pattern))
        else:
            yield shape(prefix + str(entry.pattern)), entry.callback


def test_the_table_holds_every_route_and_no_other():
    served = set()
    for route, view in django_routes(get_resolver().url_patterns):
        usual = ["GET"] if route.startswith("/api/") else ["GET", "POST"]
        served |= {(method.upper(), route) for method in getattr(view, "actions", usual)}
    served = {call for call in served if call[0] != "HEAD"}
    assert served == {call[:2] for call in calls(REST | PAGES)}

    routed = {(route.method, shape(route.pattern)) for _, route in router.routes}
    assert routed == {call[:2] for call in calls(ROUTER)}


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


@pytest.mark.parametrize("caller", sorted(ANYONE))
def test_each_route_admits_whom_the_table_says_and_shows_nothing_more(
    caller, live, provider, make_user
):
    provider.default = echo
    other = make_user("operator", "other")
    shared = shared_rows(provider.url, other)
    own_rows(other, shared)
    user = make_user("admin" if caller == "chat token" else caller, "me")
    rows = shared | own_rows(user, shared)
    if caller in OWNERS:
        rows["usage"] = rows["usagerecord"] = make_call(
            llm_instance_id=rows["llm"].pk, user_id=str(user.pk), team_id=str(DEFAULT_TEAM_ID)
        )

    limit = [str(rows["agent"].pk)] if caller == "chat token" else None
    credential = Key(title="Mine") if caller == "gateway key" else Token(user=user, agent_ids=limit)
    headers = {} if caller == "anonymous" else {"authorization": f"Bearer {credential.mint()}"}
    client = Client(headers=headers, raise_request_exception=False)
    browser = Client(headers=headers, raise_request_exception=False)

    def call_router(method, path):
        if method == "WEBSOCKET":
            try:
                with connect(f"ws{live.removeprefix('http')}{path}", additional_headers=headers):
                    return 101, b""
            except InvalidStatus as refusal:
                return refusal.response.status_code, bytes(refusal.response.body)
        reply = httpx.request(method, live + path, headers=headers, verify=False, timeout=60)
        return reply.status_code, reply.content

    def call_rest(method, path):
        with undone() if method == "DELETE" else nullcontext():
            reply = client.generic(method, path)
        return reply.status_code, reply.getvalue()

    def call_page(method, path):
        if caller in USERS and "_auth_user_id" not in browser.session:
            browser.force_login(user)
        reply = browser.generic(method, path)
        to_login = reply.get("location", "").startswith("/admin/login/?next=")
        return 401 if to_login else reply.status_code, reply.getvalue()

    unseen = [CANARY]
    unseen += [f"{PRIVATE}other"] * (caller != "admin")
    unseen += [f"{PRIVATE}operators"] * (caller not in OPERATORS)
    wrong = []
    for table, call in ((ROUTER, call_router), (PAGES, call_page), (REST, call_rest)):
        for method, route, who in calls(table):
            status, body = call(method, address(route, rows))
            if caller in who:
                # The body is empty and the mock refuses, so most are let in and then fail.
                missing = status == 404 and route not in NOTHING_THERE
                right = status not in (401, 403, 500) and not missing
            else:
                right = status in (401, 403, 405)
            if not right:
                wrong.append(f"{method} {route} gave {status}")
            wrong += [f"{method} {route} shows {text}" for text in unseen if text.encode() in body]
    assert not wrong, "\n".join(wrong)
    assert caller in USERS or caller == "chat token" or not provider.requests
