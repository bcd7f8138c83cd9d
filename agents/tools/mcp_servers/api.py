"""/api/mcp-server."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.tools.mcp_servers import checks, logins
from agents.tools.mcp_servers.models import SUPERUSERS_ONLY, McpServer
from turing.core.problems import Problem
from turing.core.rest.fields import IsSetField, JsonField, ListField, SecretsField
from turing.core.rest.serializers import ModelSerializer, Serializer
from turing.core.rest.views import ModelViewSet


class McpServerSerializer(ModelSerializer[McpServer]):
    auth_token_set = IsSetField("auth_token")
    oauth_client_secret_set = IsSetField("oauth_client_secret")
    args = ListField(
        child=serializers.CharField(allow_blank=True, trim_whitespace=False), required=False
    )
    env = SecretsField(help_text="Replaces all the variables.")
    env_names = serializers.ListField(
        child=serializers.CharField(), source="environment", read_only=True
    )
    tool_names = serializers.ListField(
        child=serializers.CharField(), read_only=True, help_text="As last listed."
    )

    class Meta:
        model = McpServer
        fields = [
            "id",
            "slug",
            "title",
            "url",
            "auth_header",
            "auth_token",
            "auth_token_set",
            "headers_json",
            "oauth",
            "oauth_scopes",
            "oauth_issuer",
            "oauth_client_id",
            "oauth_client_secret",
            "oauth_client_secret_set",
            "command",
            "args",
            "env",
            "env_names",
            "timeout_seconds",
            "tool_names",
            "created_at",
            "updated_at",
        ]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.get("command") or getattr(self.instance, "command", ""):
            _require_superuser(self.context["request"])
        return super().validate(attrs)


class McpToolSerializer(Serializer):
    name = serializers.CharField()
    description = serializers.CharField()
    parameters_json = JsonField(source="parameters")


class UnusableToolSerializer(Serializer):
    name = serializers.CharField()
    reason = serializers.CharField()


class McpReportSerializer(Serializer):
    ok = serializers.BooleanField()
    message = serializers.CharField()
    log = serializers.CharField(help_text="The end of a failed command's standard error.")
    latency_ms = serializers.IntegerField()
    tools = McpToolSerializer(many=True)
    unusable = UnusableToolSerializer(many=True)


class McpLoginSerializer(Serializer):
    connected = serializers.BooleanField(source="is_connected")
    connect_url = serializers.CharField(source="server.connect_link", help_text="For a browser.")


class McpServerViewSet(ModelViewSet[McpServer]):
    """A server whose tools agents may use. Only a superuser may save one that has a command."""

    queryset = McpServer.objects.all()
    serializer_class = McpServerSerializer
    filterset_fields = ["slug", "title"]
    permissions = {
        "test": "mcp_servers.change_mcpserver",
        "login": logins.CONNECT,
        "log_out": logins.CONNECT,
    }

    def perform_destroy(self, instance: McpServer) -> None:
        if instance.command:
            _require_superuser(self.request)
        instance.delete()

    @extend_schema(request=None, responses=McpReportSerializer)
    @action(detail=True, methods=["post"])
    def test(self, request: Request, pk: str) -> Response:
        """Ask the server for its tools now, and say how it went."""
        return Response(
            McpReportSerializer(checks.report(self.get_object(), self.user, afresh=True)).data
        )

    @extend_schema(responses=McpReportSerializer)
    @action(detail=True)
    def tools(self, request: Request, pk: str) -> Response:
        """Its tools, as a turn would find them."""
        return Response(
            McpReportSerializer(checks.report(self.get_object(), self.user, afresh=False)).data
        )

    @extend_schema(responses=McpLoginSerializer)
    @action(detail=True)
    def login(self, request: Request, pk: str) -> Response:
        """Whether you, or the install, are connected by OAuth, and where to connect."""
        return Response(McpLoginSerializer(self._login(pk)).data)

    @extend_schema(responses={204: None})
    @login.mapping.delete
    def log_out(self, request: Request, pk: str) -> Response:
        """Disconnect, and revoke the tokens."""
        self._login(pk).disconnect()
        return Response(status=204)

    def _login(self, pk: str) -> logins.Login:
        login = logins.Login.find(self.user, pk)
        if not login.server.oauth:
            raise Problem(400, "no_oauth", logins.NO_OAUTH)
        return login


def _require_superuser(request: Request) -> None:
    if not request.user.is_superuser:
        raise Problem(403, "permission_denied", SUPERUSERS_ONLY)
