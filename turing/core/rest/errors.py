"""Every failure under /api becomes a problem document."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.core import exceptions as django
from django.db import IntegrityError
from django.db.models import ProtectedError, RestrictedError
from django.http import Http404, HttpRequest, HttpResponse
from django.views import defaults
from django.views.decorators.csrf import csrf_exempt
from rest_framework import exceptions as drf
from rest_framework.serializers import as_serializer_error

from turing.core import auth
from turing.core.in_use import dependants
from turing.core.problems import CONTENT_TYPE, Problem, invalid, not_found, too_large
from turing.core.rest.encoding import encode
from turing.core.rest.naming import camel
from turing.core.web.router import as_problem, host_not_allowed


def respond(problem: Problem) -> HttpResponse:
    body = encode(problem.document)
    return HttpResponse(body, CONTENT_TYPE, problem.status, headers=problem.headers)


def handle(error: Exception, context: Mapping[str, Any]) -> HttpResponse:
    return respond(_problem(error, context["view"]))


@csrf_exempt
def no_such_path(request: HttpRequest) -> HttpResponse:
    return respond(Problem(404, "not_found", "There is no such path. /api/docs lists them all."))


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Django's `handler400`. Under /api, a disallowed host gets a problem document."""
    if request.path.startswith("/api/") and isinstance(exception, django.DisallowedHost):
        return respond(host_not_allowed())
    return defaults.bad_request(request, exception)


def _problem(error: Exception, view: Any) -> Problem:
    match error:
        case drf.ValidationError():
            return invalid(dict(_by_field(as_serializer_error(error))))
        case django.ValidationError():
            causes = django.ValidationError(error.update_error_dict({})).message_dict
            causes["body"] = causes.pop(django.NON_FIELD_ERRORS, [])
            return invalid({camel(name): texts for name, texts in causes.items() if texts})
        case ProtectedError(protected_objects=users) | RestrictedError(restricted_objects=users):
            names = [name for name, _ in dependants(users, view.user)]
            return Problem(409, "in_use", f"It is used by {', '.join(names)}.", dependants=names)
        case IntegrityError():
            return Problem(409, "conflict", "Another change got there first. Try again.")
        case Http404():
            queryset = getattr(view, "queryset", None)
            return not_found("thing" if queryset is None else queryset.model._meta.verbose_name)
        case drf.NotAuthenticated():
            return auth.unauthenticated()
        case drf.UnsupportedMediaType():
            detail = f"{error.detail} Send {view.parser_classes[0].media_type}."
            return Problem(415, error.default_code, detail)
        case drf.APIException():
            return Problem(error.status_code, error.default_code, str(error.detail))
        case django.RequestDataTooBig():
            return too_large()
        case django.SuspiciousOperation():
            return Problem(400, "bad_request", str(error))
    return as_problem(error)


def _by_field(detail: Any, path: str = "") -> Iterator[tuple[str, list[str]]]:
    if isinstance(detail, list) and all(isinstance(cause, str) for cause in detail):
        yield path, [str.__str__(cause) for cause in detail]
        return
    for name, inner in detail.items() if isinstance(detail, dict) else enumerate(detail):
        yield from _by_field(inner, f"{path}.{name}" if path else str(name))
