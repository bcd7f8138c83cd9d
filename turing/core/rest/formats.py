"""JSON in and out, within limits."""

from collections.abc import Iterable, Mapping
from typing import IO, Any

from rest_framework import negotiation, parsers, renderers
from rest_framework.request import Request

from turing.core.nesting import decode
from turing.core.problems import Problem
from turing.core.rest.encoding import encode


class JsonParser(parsers.BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[Any], *args: Any, **kwargs: Any) -> Any:
        try:
            value = decode(stream.read())
        except ValueError as error:
            raise Problem(400, "parse_error", f"The body is not valid JSON: {error}") from None
        if not isinstance(value, dict):
            raise Problem(400, "parse_error", "The body must be a JSON object.")
        return value


class JsonRenderer(renderers.BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(
        self,
        data: Any,
        accepted_media_type: str | None = None,
        renderer_context: Mapping[str, Any] | None = None,
    ) -> bytes:
        return b"" if data is None else encode(data)


class FirstRenderer(negotiation.DefaultContentNegotiation):
    """Picks the view's first renderer whatever the Accept header: each endpoint has one format."""

    def select_renderer(
        self,
        request: Request,
        renderers: Iterable[renderers.BaseRenderer],
        format_suffix: str | None = None,
    ) -> tuple[renderers.BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type
