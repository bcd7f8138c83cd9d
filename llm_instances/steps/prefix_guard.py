"""Warn when the start of a prompt changes so often that caching it only costs money."""

import time
from collections import OrderedDict, deque

import msgspec

from capabilities.verdicts import Reason, Status, Verdict
from llm_instances.calls import ModelCall
from llm_instances.steps import Proceed, Step

CHANGES = 3
WINDOW_SECONDS = 3600
MOST_WATCHED = 10_000
KEY = "prompt-caching"
UNSTABLE_PREFIX = Verdict(
    KEY,
    Status.ACTIVE,
    Reason.CONFLICT,
    f"The system prompt or the tools changed {CHANGES} times within an hour, so the cache is "
    "written again instead of being read.",
    "Move whatever varies into the user's message.",
)

# By cache key and instance: the last prefix's hash, and when it last changed. Each process has
# its own, which is enough for a warning.
_seen: OrderedDict[tuple[str, str], tuple[int, deque[float]]] = OrderedDict()


async def watch(call: ModelCall, proceed: Proceed) -> None:
    request, now = call.request, time.monotonic()
    key = request.cache_key, call.connection.id
    fixed = [tool for tool in request.tools if tool.name not in request.plan.deferred_tools]
    prefix = hash((request.system, msgspec.json.encode(fixed)))
    last, changes = _seen.pop(key, (prefix, deque(maxlen=CHANGES)))
    _seen[key] = prefix, changes
    if len(_seen) > MOST_WATCHED:
        _seen.popitem(last=False)
    if prefix != last:
        changes.append(now)
        if len(changes) == CHANGES and now - changes[0] < WINDOW_SECONDS:
            call.reply.notices.append(UNSTABLE_PREFIX)
    await proceed()


WATCH = Step(KEY, 50, watch)
