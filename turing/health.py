"""`/healthz` says that the process answers, and `/readyz` that it can do its work."""

import logging
import shutil
from collections.abc import Callable
from functools import cache

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin

from turing.core import backlog, storage
from turing.core.encryption import KeyMissing, unreadable_secrets
from turing.core.web import stopping
from turing.core.web.router import as_problem, is_disk_full

logger = logging.getLogger(__name__)

FULL_BYTES = 2**20


class HealthMiddleware(MiddlewareMixin):
    """Answers health checks ahead of the Host check, as load balancers probe by address."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        match request.path.removesuffix("/"):
            case "/healthz":
                return JsonResponse({"status": "ok"})
            case "/readyz":
                return readiness()
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        """On any page, say why it could not save a secret or reach the database or bucket."""
        outage = OperationalError | InterfaceError | storage.Unavailable
        if is_disk_full(error) or isinstance(error, KeyMissing | outage):
            problem = as_problem(error)
            return HttpResponse(problem.detail, "text/plain; charset=utf-8", problem.status)
        return None


def readiness() -> JsonResponse:
    if stopping.begun.is_set():
        body = {"status": "unavailable", "checks": {"server": "It is stopping."}}
        return JsonResponse(body, status=503)
    checks = {"database": _run_check(_database, "The database is not answering.")}
    if checks["database"] == "ok":
        checks["migrations"] = _run_check(
            _migrated, "Migrations are waiting. Run `turing migrate`."
        )
    if checks.get("migrations") == "ok":
        checks["secrets"] = _run_check(
            lambda: not unreadable_secrets(),
            "No encryption key opens some stored secrets. The admin's home page lists them.",
        )
    checks["disk"] = _run_check(_can_record, "The disk is full, so calls cannot be recorded.")
    ready = set(checks.values()) == {"ok"}
    # Only jobs need it, and every server would leave the load balancer at once.
    if settings.REDIS_URL:
        checks["redis"] = "ok" if redis_answers() else "Redis is not answering."
    # The same holds for calls that have no files.
    if settings.S3_BUCKET:
        checks["bucket"] = "The bucket cannot be used." if bucket_fault() else "ok"
    body = {"status": "ok" if ready else "unavailable", "checks": checks}
    return JsonResponse(body, status=200 if ready else 503)


def redis_answers() -> bool:
    return _run_check(_redis, "Redis is not answering.") == "ok"


def bucket_fault() -> str:
    from turing.core.storage import bucket

    return bucket.fault()


def free_bytes() -> int:
    return shutil.disk_usage(settings.DATA_DIR).free


def _can_record() -> bool:
    return not backlog.is_full() and (connection.vendor != "sqlite" or free_bytes() > FULL_BYTES)


def _run_check(check: Callable[[], bool], failure: str) -> str:
    try:
        return "ok" if check() else failure
    except Exception as error:
        # Anyone may read the reply, so addresses and names go to the log alone.
        logger.warning("%s %s", failure, error)
        return failure


def _database() -> bool:
    connection.ensure_connection()
    return connection.is_usable()


@cache
def _migrations() -> set[tuple[str, str]]:
    return set(MigrationLoader(None).graph.nodes)


def _migrated() -> bool:
    return _migrations() <= set(MigrationRecorder(connection).applied_migrations())


def _redis() -> bool:
    from redis import Redis

    with Redis.from_url(
        settings.REDIS_URL, socket_connect_timeout=0.5, socket_timeout=0.5
    ) as redis:
        return bool(redis.ping())
