"""Errors as Google's clients expect them."""

from capabilities.messages import Json
from llm_instances.wires.causes import OVERFLOW_CODE
from llm_instances.wires.dialect import encode

_STATUSES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    409: "ABORTED",
    429: "RESOURCE_EXHAUSTED",
    502: "UNAVAILABLE",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
    529: "UNAVAILABLE",
}
_DETAIL = "type.googleapis.com/google.rpc."
_OVERFLOW = "The input token count"


def error_body(status: int, code: str, message: str, retry_after: str = "") -> Json:
    if code == OVERFLOW_CODE and not message.startswith(_OVERFLOW):
        message = f"{_OVERFLOW} exceeds the maximum number of tokens allowed. {message}"
    details = [{"@type": f"{_DETAIL}ErrorInfo", "reason": code, "domain": "turing"}]
    if retry_after:
        details.append({"@type": f"{_DETAIL}RetryInfo", "retryDelay": f"{retry_after}s"})
    name = _STATUSES.get(status) or ("INVALID_ARGUMENT" if status < 500 else "INTERNAL")
    return {"error": {"code": status, "message": message, "status": name, "details": details}}


def error_frame(status: int, code: str, message: str) -> bytes:
    """Bare JSON: Google's JavaScript SDK would take an error after `data:` for an empty chunk."""
    return encode(error_body(status, code, message)) + b"\n\n"
