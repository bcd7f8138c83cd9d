"""Entra and STS, played by mock servers."""

import os
import ssl
import time
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs

import pytest
import trustme

from llm_instances import transport
from llm_instances.vendors import aws_signing, entra
from llm_instances.wires.base import Call
from llm_instances.wires.errors import ProviderError
from tests.support.calls import connect
from tests.support.provider import Answer, Provider

ROLE = "arn:aws:iam::123456789012:role/models"
TOKEN = "an-entra-token-that-is-long"
LIST = Call("/models", method="GET")


@pytest.fixture(autouse=True)
def no_cloud_around(monkeypatch, tmp_path, upstream):
    for name in [name for name in os.environ if name.startswith(("AWS_", "AZURE_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AZURE_TOKEN_CREDENTIALS", "WorkloadIdentityCredential")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    upstream.default = Answer({})
    aws_signing.session.cache_clear()
    yield
    aws_signing.session.cache_clear()
    aws_signing._assumed.cache_clear()
    entra._login.cache_clear()


@pytest.fixture
def authority(monkeypatch, tmp_path):
    server, issuer, context = Provider(), trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    issuer.issue_cert("127.0.0.1").configure_cert(context)
    issuer.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    accept = server.server.get_request

    def secured():
        link, address = accept()
        return context.wrap_socket(link, server_side=True), address

    def answer(seen):
        if seen.method == "POST":
            return server.grant
        names = {"token_endpoint": "token", "authorization_endpoint": "login", "issuer": "v2.0"}
        return Answer({name: f"{server.url}/acme/{path}" for name, path in names.items()})

    server.server.get_request, server.default = secured, answer
    server.url = server.url.replace("http:", "https:")
    server.grant = Answer({"access_token": TOKEN, "expires_in": 3600, "token_type": "Bearer"})
    yield server
    server.close()


def forms(server):
    return [parse_qs(seen.data.decode()) for seen in server.requests if seen.method == "POST"]


def azure(upstream, authority, key):
    login = {"login": "entra", "tenantId": "acme", "clientId": "app", "authorityUrl": authority.url}
    return connect("azure-openai", "gpt", upstream.url, key=key, options=login)


async def test_a_client_secret_buys_one_token_until_it_ends(upstream, authority, monkeypatch):
    connection = azure(upstream, authority, "client-secret")
    for _ in range(2):
        await transport.fetch(connection, LIST)
    [asked] = forms(authority)
    assert (asked["client_secret"], asked["scope"]) == (
        ["client-secret"],
        [connection.vendor.entra_scope],
    )
    assert upstream.requests[1].headers["authorization"] == f"Bearer {TOKEN}"
    assert "client-secret" not in str(upstream.requests)
    later = time.time() + 3500
    monkeypatch.setattr(time, "time", lambda: later)
    upstream.answer(Answer({"error": {"message": f"{TOKEN} lacks a role"}}, 403))
    with pytest.raises(ProviderError, match=r"\*{8} lacks a role"):
        await transport.fetch(connection, LIST)
    assert len(forms(authority)) == 2


async def test_with_no_secret_the_servers_identity_logs_in(
    upstream, authority, monkeypatch, tmp_path
):
    (federated := tmp_path / "token").write_text("from-the-cluster")
    monkeypatch.setenv("AZURE_FEDERATED_TOKEN_FILE", str(federated))
    monkeypatch.setenv("AZURE_TENANT_ID", "acme")
    monkeypatch.setenv("AZURE_AUTHORITY_HOST", authority.url)
    await transport.fetch(azure(upstream, authority, ""), LIST)
    assert forms(authority)[0]["client_assertion"] == ["from-the-cluster"]
    assert upstream.requests[0].headers["authorization"] == f"Bearer {TOKEN}"


async def test_a_refused_login_is_the_credentials_fault(upstream, authority):
    authority.grant = Answer({"error": "invalid_client", "error_description": "Expired"}, 401)
    with pytest.raises(ProviderError, match=r"Entra gave no token.*Expired") as raised:
        await transport.fetch(azure(upstream, authority, "old-secret"), LIST)
    assert (raised.value.cause, upstream.requests) == ("credential", [])


@pytest.fixture
def sts(servers, monkeypatch):
    server, ends = servers(), datetime.now(UTC) + timedelta(hours=1)
    monkeypatch.setenv("AWS_ENDPOINT_URL_STS", server.url)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "SERVERS")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "servers-secret")
    server.default = Answer(
        "<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>ROLES</AccessKeyId>"
        "<SecretAccessKey>s</SecretAccessKey><SessionToken>session</SessionToken>"
        f"<Expiration>{ends.isoformat()}</Expiration></Credentials></AssumeRoleResult>"
        "</AssumeRoleResponse>",
        content_type="text/xml",
    )
    return server


@pytest.mark.parametrize("own", [{}, {"accessKeyId": "OWN"}])
async def test_a_role_is_assumed_once_and_signs(upstream, sts, own):
    options = {"region": "eu-west-1", "roleArn": ROLE, "externalId": "acme"} | own
    connection = connect("bedrock", "m", upstream.url, key="secret" * bool(own), options=options)
    for _ in range(2):
        await transport.fetch(connection, LIST)
    [asked] = forms(sts)
    assert (asked["RoleArn"], asked["ExternalId"]) == ([ROLE], ["acme"])
    assert f"Credential={'OWN' if own else 'SERVERS'}/" in sts.requests[0].headers["authorization"]
    signed = upstream.requests[1].headers
    assert "Credential=ROLES/" in signed["authorization"]
    assert signed["x-amz-security-token"] == "session"


async def test_a_refused_role_sends_nothing(upstream, sts):
    sts.default = Answer(
        "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>", 403
    )
    connection = connect("bedrock", "m", upstream.url, key="", options={"roleArn": ROLE})
    with pytest.raises(ProviderError, match="AccessDenied") as raised:
        await transport.fetch(connection, LIST)
    assert (raised.value.cause, upstream.requests) == ("credential", [])
