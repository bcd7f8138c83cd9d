"""Classify a provider's failure by its cause, from its code, its message and its status."""

import re
from collections.abc import Sequence
from enum import StrEnum

# The code by which every dialect's client is told of a context overflow.
OVERFLOW_CODE = "context_length_exceeded"


class Cause(StrEnum):
    BAD_REQUEST = "bad_request"
    CONTEXT_OVERFLOW = "context_overflow"
    POLICY = "policy"  # the provider's rules, or the account's, forbid this request
    UNKNOWN = "unknown"  # a code that Turing does not know, with no status to go by
    CREDENTIAL = "credential"  # wrong, revoked, suspended, or not entitled
    NO_CREDIT = "no_credit"
    MODEL_MISSING = "model_missing"
    RATE_LIMIT = "rate_limit"
    TIMEOUT = "timeout"
    OUTAGE = "outage"
    BAD_OUTPUT = "bad_output"  # the provider works, but the model wrote something unusable


# Codes that say more than the status that they come with. Each cause has a status too, for an
# error that arrives after HTTP 200. All codes are in lower case.
_SPECIFIC = {
    (Cause.BAD_REQUEST, 400): """
        invalid_prompt invalid_image invalid_image_format invalid_base64_image invalid_image_url
        image_too_large image_too_small image_parse_error invalid_image_mode image_file_too_large
        unsupported_image_media_type empty_image_file failed_to_download_image
        image_file_not_found previous_response_not_found""",
    (Cause.CONTEXT_OVERFLOW, 400): "context_length_exceeded exceed_context_size_error",
    (Cause.POLICY, 400): """
        bio_policy cyber_policy data_residency_mismatch misalignment_policy_violation
        image_content_policy_violation content_policy_violation content_filter
        moderation_blocked""",
    (Cause.CREDENTIAL, 401): """
        invalid_api_key account_deactivated organization_restricted instance_unusable""",
    (Cause.NO_CREDIT, 429): """
        insufficient_quota billing_not_active billing_hard_limit_reached credit_balance_exhausted
        usage_limit_exceeded api_key_spend_limit_exceeded project_spend_limit_exceeded
        organization_spend_limit_exceeded organization_usage_limit_exceeded
        exceeded_current_quota_error blocked_api_access""",
    (Cause.MODEL_MISSING, 404): "model_not_found model_decommissioned invalid_model",
    (Cause.RATE_LIMIT, 429): "servicequotaexceededexception rate_limit_exceeded capacity_exceeded",
    (Cause.BAD_OUTPUT, 502): """
        invalid_output schema_enforcement_failed malformed_function_call malformed_response
        malformed_model_output malformed_tool_use unexpected_tool_call too_many_tool_calls""",
}
# Codes that only spell out a status.
_GENERAL = {
    400: """invalid_request_error invalid_request invalid_argument failed_precondition out_of_range
        validationexception conflictexception""",
    401: "authentication_error unauthenticated",
    402: "billing_error",
    403: "permission_error permission_denied accessdeniedexception",
    404: "not_found_error not_found resource_not_found resourcenotfoundexception",
    409: "conflict_error memory_path_conflict_error memory_precondition_failed_error",
    413: "request_too_large",
    429: """rate_limit_error too_many_requests resource_exhausted
        throttlingexception modelnotreadyexception""",
    502: """server_error api_error internal_error internal internalserverexception
        modelerrorexception modelstreamerrorexception""",
    503: """server_overloaded server_is_overloaded flex_unavailable unavailable
        serviceunavailableexception""",
    504: """timeout_error request_timeout vector_store_timeout deadline_exceeded
        modeltimeoutexception""",
    529: "overloaded_error",
}
_CAUSE_BY_CODE = {code: cause for (cause, _), codes in _SPECIFIC.items() for code in codes.split()}
STATUS_BY_CODE = {code: status for status, codes in _GENERAL.items() for code in codes.split()} | {
    code: status for (_, status), codes in _SPECIFIC.items() for code in codes.split()
}

# For vendors that tell these apart only in words. A refusal may quote the request, as in
# "FIELD: not permitted", so words that blame the instance must open a message that quotes nothing.
_CAUSE_BY_WORDS = {
    Cause.NO_CREDIT: (
        r"^(?!.*: )((your )?credit balance is too low|you have reached your spec"
        r"|gemini api free tier is not available)"
    ),
    Cause.CREDENTIAL: (
        r"^(?!.*: )(api key (not valid|expired)|this organization has been disabled"
        r"|user location is not supported)|^incorrect api key provided: "
    ),
    Cause.MODEL_MISSING: (
        r"^(?!.*: )(the provided model identifier is invalid|\S+ is not a valid model id"
        r"|invocation of model id \S+ with on-demand throughput)"
    ),
    Cause.CONTEXT_OVERFLOW: (
        r"(prompt|input) is too long|maximum context length|input token count.{0,30} exceeds"
        r"|exceeds? (the )?(available )?context (length|limit|size|window)"
        r"|exceeded model token limit|too many input tokens|maximum (model|prompt) length"
        r"|increase the physical batch size|larger than the max context size"
    ),
    Cause.POLICY: r"requires moderation|content (filtering|management) policy",
    Cause.BAD_REQUEST: r"permission to access the file",
}
_CAUSE_BY_STATUS = {
    401: Cause.CREDENTIAL,
    402: Cause.NO_CREDIT,
    403: Cause.CREDENTIAL,
    404: Cause.MODEL_MISSING,
    408: Cause.TIMEOUT,
    410: Cause.MODEL_MISSING,
    424: Cause.OUTAGE,  # Bedrock's, for a model that failed
    429: Cause.RATE_LIMIT,
    498: Cause.RATE_LIMIT,  # Groq's, for a full flex tier
    504: Cause.TIMEOUT,
}

# How hosts refuse a request for embeddings: for all its texts together, or for one of them.
_OVERFULL_BATCH = (
    r"(?<!physical )(?<!current )batch ?size|too many (inputs|texts|tokens overall)|more batches"
    r"|(tokens|inputs|texts|instances?|requests)\W{0,3}(s\W )?(is allowed |can be )?(per|in one) "
    r"(request|prediction|batch|submitted)|maximum item count|supports up to \d{5}"
    r"|array (is )?too long|(at most|more than|maximum of|up to) \d+ (inputs|texts|items)"
)
_STATED_BATCH_SIZE = (
    r"(?:than|at most|up to|maximum of|allowed batch size|maximum item count:) (\d+)\b(?! tokens)"
)
_OVERLONG_TEXT = r"must have less than \d+ tokens|expected maxLength|maximum input length"


def overfull_batch(message: str) -> bool:
    return bool(re.search(_OVERFULL_BATCH, message, re.IGNORECASE))


def stated_batch_size(message: str) -> int:
    """How many texts a refusal says that a request may hold, or 0."""
    found = re.search(_STATED_BATCH_SIZE, message, re.IGNORECASE)
    return int(found[1]) if found else 0


def overlong_text(message: str) -> bool:
    return bool(re.search(_OVERLONG_TEXT, message, re.IGNORECASE))


def classify(codes: Sequence[str], message: str, status: int) -> Cause:
    """Return the cause that a code names, or else the message, or else the status."""
    for code in codes:
        if cause := _CAUSE_BY_CODE.get(code.lower()):
            return cause
    if status in (400, 403, 413, 422, 500):
        for cause, words in _CAUSE_BY_WORDS.items():
            if re.search(words, message, re.IGNORECASE):
                return cause
    return _CAUSE_BY_STATUS.get(status, Cause.OUTAGE if status >= 500 else Cause.BAD_REQUEST)
