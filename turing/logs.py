"""Log lines, as text or JSON, each with the id of the request that caused it."""

import json
import logging
import time
import traceback
from collections.abc import Mapping
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

request_id: ContextVar[str] = ContextVar("request_id", default="")
logger = logging.getLogger("turing.requests")

UNANSWERED = 499  # as nginx logs a client that left before any answer

# Their messages name an address or a file. Any other's may quote a prompt or a secret.
_QUOTABLE = {"OSError", "OperationalError", "InterfaceError", "ImportError", "DisallowedHost"}


def log_request(method: str, scope: Mapping[str, Any], status: int, began: float) -> None:
    """One line, without the query, which holds what people search for and Gemini clients' keys."""
    if logger.isEnabledFor(logging.INFO):
        path = scope["raw_path"].decode("ascii", "replace")[:300]
        ms = round((time.monotonic() - began) * 1000)
        fields = {"method": method, "path": path, "status": status, "ms": ms}
        logger.info("%s %s %s %s ms", *fields.values(), extra={"fields": fields})


class PlainFormatter(logging.Formatter):
    def __init__(self, debug: bool = False) -> None:
        super().__init__()
        self.debug = debug

    def format(self, record: logging.LogRecord) -> str:
        request = request_id.get() and f"[{request_id.get()}] "
        head = f"{self.formatTime(record)} {record.levelname} {record.name}"
        return f"{head} {request}{record.getMessage()}\n{self.trace(record)}".rstrip()

    def trace(self, record: logging.LogRecord) -> str:
        error, seen = record.exc_info[1] if record.exc_info else None, []
        while error is not None and error not in seen:
            seen.append(error)
            error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
        return "\nIt led to this:\n".join(map(self._describe, reversed(seen)))

    def _describe(self, error: BaseException) -> str:
        frames = "".join(traceback.format_tb(error.__traceback__))
        quotable = self.debug or any(kind.__name__ in _QUOTABLE for kind in type(error).__mro__)
        return f"Traceback:\n{frames}{type(error).__name__}" + (f": {error}" if quotable else "")


class JsonFormatter(PlainFormatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
            "requestId": request_id.get(),
            "exception": self.trace(record),
            **getattr(record, "fields", {}),
        }
        return json.dumps({name: value for name, value in line.items() if value != ""})
