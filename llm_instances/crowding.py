"""Keep room for new calls when a process has more streams than it can pass on piece by piece.

A stream that rests between reads gets several deltas in one, for about the CPU of one. That delays
them, so streams rest only while the event loop is falling behind.
"""

import asyncio
from weakref import WeakKeyDictionary

CHECK_SECONDS = 0.05
LATE_SECONDS = 0.01
# With this much rest for each open stream, their reads take about a third of a core.
REST_PER_STREAM = 0.0001
SHORTEST_REST, LONGEST_REST = 0.02, 0.25
EASING = 0.95

_pacers: WeakKeyDictionary[asyncio.AbstractEventLoop, "StreamPacer"] = WeakKeyDictionary()


class StreamPacer:
    """Counts one event loop's open streams, and sets how long each pauses between reads."""

    def __init__(self) -> None:
        self.rest = 0.0  # seconds
        self._streams = 0
        self._checking = False

    def __enter__(self) -> "StreamPacer":
        self._streams += 1
        if not self._checking and self._streams * REST_PER_STREAM >= SHORTEST_REST:
            self._check(due=asyncio.get_running_loop().time(), was_late=False)
        return self

    def __exit__(self, *error: object) -> None:
        self._streams -= 1

    def _check(self, due: float, was_late: bool) -> None:
        loop = asyncio.get_running_loop()
        is_late = loop.time() - due > LATE_SECONDS
        enough = min(self._streams * REST_PER_STREAM, LONGEST_REST)
        # Twice running, since one large request makes the loop late too.
        rest = enough if is_late and was_late else min(self.rest * EASING, enough)
        self.rest = rest if rest >= SHORTEST_REST else 0.0
        self._checking = enough >= SHORTEST_REST
        if self._checking:
            due = loop.time() + CHECK_SECONDS
            loop.call_at(due, self._check, due, is_late)


def stream_pacer() -> StreamPacer:
    loop = asyncio.get_running_loop()
    return _pacers.get(loop) or _pacers.setdefault(loop, StreamPacer())
