"""The REST API's settings."""

from typing import Any

REST_FRAMEWORK: dict[str, Any] = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "turing.core.rest.access.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["turing.core.rest.access.ModelPermissions"],
    "DEFAULT_PARSER_CLASSES": ["turing.core.rest.formats.JsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["turing.core.rest.formats.JsonRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "turing.core.rest.formats.FirstRenderer",
    "DEFAULT_FILTER_BACKENDS": ["turing.core.rest.filters.FilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "turing.core.rest.paging.Pages",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "turing.core.rest.errors.handle",
    "COERCE_DECIMAL_TO_STRING": False,
    "NON_FIELD_ERRORS_KEY": "body",
    # DRF would otherwise send an instance's or a tool's `url` as the Location header.
    "URL_FIELD_NAME": "self",
}

SPECTACULAR_SETTINGS: dict[str, Any] = {"TITLE": "Turing"}
