"""Errors as Anthropic's clients expect them."""

from capabilities.messages import Json
from llm_instances.wires.causes import OVERFLOW_CODE
from llm_instances.wires.dialect import BadRequest, named_frame

_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    503: "overloaded_error",
    504: "timeout_error",
    529: "overloaded_error",
}
# Clients shorten the conversation when they read the first, and lower the cap for the second.
_OVERFLOWS = ("prompt is too long", "input length and `max_tokens` exceed context limit")


class NoThreads(BadRequest):
    """On this code, the SDK's tool runner sends the whole conversation from then on."""

    code = "thread_unsupported_request"


def error_body(status: int, code: str, message: str) -> Json:
    if code == OVERFLOW_CODE and not message.startswith(_OVERFLOWS):
        message = f"{_OVERFLOWS[0]}: {message}"
    kind = _TYPES.get(status) or ("invalid_request_error" if status < 500 else "api_error")
    error: Json = {"type": kind, "message": message} | ({"code": code} if code else {})
    if code == NoThreads.code:
        error["details"] = {"error_code": code}
    return {"type": "error", "error": error}


def error_frame(status: int, code: str, message: str) -> bytes:
    return named_frame(error_body(status, code, message))
