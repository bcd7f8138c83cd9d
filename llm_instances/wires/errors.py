"""A provider's failure, whatever shape it came in."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import msgspec

MAX_MESSAGE = 2000
# What reading JSON of an unexpected shape raises, whether a provider or a client sent it.
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)

# For errors that arrive after HTTP 200 and so have only a name.
STATUS_BY_NAME = {
    "invalid_request_error": 400,
    "invalid_prompt": 400,
    "context_length_exceeded": 400,
    "validationException": 400,
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "model_not_found": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "insufficient_quota": 429,
    "throttlingException": 429,
    "overloaded_error": 529,
}


class ProviderError(Exception):
    """`status` is the provider's HTTP status, or the one that its error stands for."""

    def __init__(
        self,
        message: str,
        status: int = 502,
        *,
        code: str = "",
        retryable: bool | None = None,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.status = status
        self.code = code
        self.retry_after = retry_after
        transient = status in (408, 409, 429) or status >= 500
        self.retryable = transient if retryable is None else retryable

    def __str__(self) -> str:
        return self.message

    @property
    def another_instance_may_answer(self) -> bool:
        """An outage, a rate limit or a retired model, and not a fault of the request."""
        retired = self.code in ("model_not_found", "model_decommissioned")
        return retired or self.status in (404, 408, 410, 429) or self.status >= 500


def from_payload(payload: Any, status: int | None = None) -> ProviderError:
    """From a decoded error body or error event."""
    if isinstance(payload, list) and payload:
        payload = payload[0]
    error = (payload.get("error") or payload) if isinstance(payload, dict) else payload
    if not isinstance(error, dict):
        error = {"message": error}
    names = [error[key] for key in ("code", "type", "status") if isinstance(error.get(key), str)]
    if status is None:
        code = str(error.get("code"))
        known = (STATUS_BY_NAME[name] for name in names if name in STATUS_BY_NAME)
        status = int(code) if re.fullmatch("[45][0-9][0-9]", code) else next(known, 502)
    message = error.get("message") or error.get("Message") or error.get("detail") or error
    return ProviderError(
        str(message)[:MAX_MESSAGE],
        status,
        code=names[0] if names else "",
        retryable=False if "insufficient_quota" in names else None,
        retry_after=_delay_in_body(error),
    )


def from_response(status: int, headers: Mapping[str, str], body: bytes) -> ProviderError:
    if status < 400:
        message = f"The provider answered {status}, a redirect, which Turing does not follow."
        return ProviderError(f"{message} Correct the URL.", retryable=False)
    try:
        payload = msgspec.json.decode(body)
    except (ValueError, RecursionError):
        payload = body.decode(errors="replace").strip() or f"HTTP {status}"
    error = from_payload(payload, status)
    if (delay := _delay_in_headers(headers)) is not None:
        error.retry_after = delay
    if advice := headers.get("x-should-retry"):
        error.retryable = advice == "true"
    return error


def _delay_in_headers(headers: Mapping[str, str]) -> float | None:
    if (milliseconds := _seconds(headers.get("retry-after-ms"))) is not None:
        return milliseconds / 1000
    value = headers.get("retry-after", "")
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return _seconds(value)


def _delay_in_body(error: Mapping[str, Any]) -> float | None:
    details = error.get("details")
    for detail in details if isinstance(details, list) else ():
        if isinstance(detail, dict) and "retryDelay" in detail:
            return _seconds(str(detail["retryDelay"]).removesuffix("s"))
    return None


def _seconds(text: str | None) -> float | None:
    return float(text) if text and text.strip().replace(".", "", 1).isdecimal() else None
