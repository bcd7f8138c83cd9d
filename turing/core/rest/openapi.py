"""The OpenAPI schema's shared parts, and the page that shows it."""

from typing import Any

from django.contrib.auth.views import redirect_to_login
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.views import SpectacularSwaggerView
from rest_framework.exceptions import NotAuthenticated

from turing.core.problems import CONTENT_TYPE

_TEXT = {"type": "string"}
_PROBLEM = {
    "type": "object",
    "required": ["type", "title", "status", "code", "detail"],
    "properties": {
        "type": _TEXT,
        "title": _TEXT,
        "status": {"type": "integer"},
        "code": {**_TEXT, "description": "Stable, for programs."},
        "detail": {**_TEXT, "description": "A sentence, for people."},
        "errors": {
            "type": "object",
            "description": "The causes, by field.",
            "additionalProperties": {"type": "array", "items": _TEXT},
        },
        "dependants": {"type": "array", "items": _TEXT, "description": "What still uses it."},
    },
}


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "turing.core.rest.access.BearerAuthentication"
    name = "bearerAuth"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


def without_trailing_slashes(endpoints: list[Any], **kwargs: Any) -> list[Any]:
    return [(path.rstrip("/"), *rest) for path, *rest in endpoints]


def describe_problems(result: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
    result["components"]["schemas"]["Problem"] = _PROBLEM
    content = {CONTENT_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for operations in result["paths"].values():
        for operation in operations.values():
            operation["responses"]["default"] = {"description": "A problem.", "content": content}
    return result


class DocsView(SpectacularSwaggerView):
    def handle_exception(self, exc: Exception) -> Any:
        in_browser = "text/html" in self.request.headers.get("accept", "")
        if in_browser and isinstance(exc, NotAuthenticated):
            return redirect_to_login(self.request.path)
        return super().handle_exception(exc)
