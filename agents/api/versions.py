"""ETag and If-Match, so that a client need not overwrite a change that it has not seen."""

import json
from hashlib import sha256
from typing import Any, TypeVar

from django.db import models
from django.utils.http import parse_etags
from rest_framework.request import Request
from rest_framework.response import Response

from turing.core.problems import Problem
from turing.core.rest.views import ModelViewSet

M = TypeVar("M", bound=models.Model)


class VersionedViewSet(ModelViewSet[M]):
    def get_object(self) -> M:
        row = super().get_object()
        wanted = self.request.headers.get("if-match")
        if wanted is not None and self.action in ("update", "partial_update", "destroy"):
            current = self.get_serializer(row).data
            # A proxy that compresses a reply marks its tag as weak.
            tags = {tag.removeprefix("W/") for tag in parse_etags(wanted)}
            if tags.isdisjoint(("*", _etag(current))):
                detail = "If-Match is not its current ETag. Read it again, and redo your change."
                raise Problem(412, "stale", detail, current=current)
        return row

    def finalize_response(
        self, request: Request, response: Response, *args: Any, **kwargs: Any
    ) -> Response:
        shows_one = self.action in ("create", "retrieve", "update", "partial_update")
        if shows_one and response.status_code < 300:
            response["ETag"] = _etag(response.data)
        return super().finalize_response(request, response, *args, **kwargs)


def _etag(shown: Any) -> str:
    return f'"{sha256(json.dumps(shown, sort_keys=True, default=str).encode()).hexdigest()[:32]}"'
