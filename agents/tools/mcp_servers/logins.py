"""Connect to a server's OAuth, or disconnect: the pages, and what REST shares with them."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from uuid import UUID

from asgiref.sync import async_to_sync
from django.conf import settings
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.http import HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from rest_framework.generics import get_object_or_404

from agents.models import Agent
from agents.tools.mcp_servers.models import McpServer, OAuth
from turing.core import teams
from turing.core.admin.sealing import seal, unseal
from turing.core.visibility import open_to

if TYPE_CHECKING:
    from agents.tools.mcp_servers.oauth import PageStore

CONNECT = "agents.chat_with_agent"
PENDING = "mcp-login"  # in the session
PENDING_SECONDS = 1200
NO_OAUTH = "This MCP server does not use OAuth."


@dataclass
class Login:
    """What a user can connect on one server: their own account, or the install's."""

    server: McpServer
    user_id: int | None

    @classmethod
    def find(cls, user: User, server_id: UUID | str) -> "Login":
        if not user.has_perm(CONNECT):
            raise PermissionDenied
        servers = McpServer.objects.all()
        if not teams.reaches_all(user):
            own = teams.team_ids(user)
            # Also a guest of another team's agent, who needs it to be served by that agent.
            chats = Q(agents__in=open_to(Agent.objects.all(), own))
            servers = servers.filter(Q(all_teams=True) | Q(teams__in=own) | chats).distinct()
        server = get_object_or_404(servers, pk=server_id)
        if server.oauth != OAuth.INSTALL:
            return cls(server, user.pk)
        if not user.has_perm("mcp_servers.change_mcpserver"):
            raise PermissionDenied("An operator connects this server, for the whole install.")
        return cls(server, None)

    def store(self) -> "PageStore":
        from agents.tools.mcp_servers.oauth import PageStore  # the SDK takes a second to import

        return PageStore(self.server, self.user_id)

    @property
    def is_connected(self) -> bool:
        return async_to_sync(self.store().auth().status)().state == "authorized"

    def disconnect(self) -> None:
        """Forget the tokens, and revoke them where the authorization server can."""
        store = self.store()
        async_to_sync(store.auth().delete_tokens)()
        store.rows.delete()  # also those that no key opens

    def redirect_uri(self, request: Any) -> str:
        # The SDK gives each issuer its own, so that none is sent another's code.
        issuer = "registered" if self.server.oauth_client_id else "{issuer_hash}"
        return f"{_origin(request)}{self.server.connect_url}back/{issuer}/"


def connect(request: Any, server_id: UUID) -> HttpResponse:
    from mcp.client.oauth import OAuthError

    login = Login.find(request.user, server_id)
    if not login.server.oauth:
        return HttpResponse(NO_OAUTH, "text/plain", status=400)
    if request.method != "POST":
        context = {"title": f"Connect to {login.server}", "login": login}
        context["redirect_uri"] = login.redirect_uri(request)
        page = admin.site.each_context(request) | context
        return TemplateResponse(request, "mcp_servers/connect.html", page)
    try:
        if "disconnect" not in request.POST:
            return HttpResponseRedirect(_start(request, login))
        login.disconnect()
    except OAuthError as error:
        messages.error(request, f"That did not work. {error}")
    return HttpResponseRedirect(login.server.connect_url)


def come_back(request: Any, server_id: UUID, issuer: str) -> HttpResponse:
    """Where the authorization server sends the browser. Any process can serve it."""
    from mcp.client.oauth import OAuthError

    login = Login.find(request.user, server_id)
    if not login.server.oauth:
        return HttpResponse(NO_OAUTH, "text/plain", status=400)
    store = login.store()
    sealed = request.session.get(PENDING, "")
    store.pending = json.loads(unseal(sealed, _purpose(login), PENDING_SECONDS) or "{}")
    try:
        async_to_sync(store.app(login.redirect_uri(request)).finish_authorization)(
            _origin(request) + request.get_full_path(),
            user_id=store.owner,
            session_id=request.session.session_key,
        )
        del request.session[PENDING]
    except OAuthError as error:
        messages.error(request, f"That did not work. {error}")
    return HttpResponseRedirect(login.server.connect_url)


def _start(request: Any, login: Login) -> str:
    store = login.store()
    begin = async_to_sync(store.auth(login.redirect_uri(request)).start_authorization)
    url = begin(session_id=request.session.session_key).url
    request.session[PENDING] = seal(json.dumps(store.pending), _purpose(login))
    return url


def _purpose(login: Login) -> str:
    """Binds a login under way to the server as it was, so that an edit meanwhile ends it."""
    return repr([login.server.pk, *(getattr(login.server, name) for name in McpServer.LOGIN_FOR)])


def _origin(request: Any) -> str:
    return settings.PUBLIC_URL or f"{request.scheme}://{request.get_host()}"
