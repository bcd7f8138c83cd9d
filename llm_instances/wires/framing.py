"""Cut a byte stream into JSON payloads, wherever the network cut it.

All splitting is done on bytes, so a character is never halved and U+2028 is not a line end.
"""

import re

from llm_instances.wires.errors import ProviderError

MAX_EVENT_BYTES = 64 * 2**20

_REGULAR_EVENT = re.compile(rb"^(?:event:.*\n)?data: (\{.*\}|\[DONE\]) *\n\n", re.MULTILINE)
_CR = ord("\r")  # `in` finds a number several times faster than it finds bytes


class Framing:
    """Splits a body into payloads. This base class takes the whole body as one."""

    most_bytes: int | None = None  # of a payload, in place of `MAX_EVENT_BYTES`

    def __init__(self) -> None:
        self.pending = bytearray()

    def feed(self, chunk: bytes) -> list[bytes]:
        self.hold(chunk)
        return []

    def close(self) -> list[bytes]:
        return [bytes(self.pending)]

    def hold(self, chunk: bytes) -> None:
        self.pending += chunk
        self.check_size(len(self.pending))

    def check_size(self, size: int) -> None:
        if size > (most := self.most_bytes or MAX_EVENT_BYTES):
            raise ProviderError(
                f"The provider sent an event of over {most >> 20} MB.", retryable=False
            )


class JsonLines(Framing):
    """NDJSON: each line is a payload."""

    def feed(self, chunk: bytes) -> list[bytes]:
        return [line for line in self.lines(chunk) if line.strip()]

    def close(self) -> list[bytes]:
        return self.feed(b"\n\n")

    def lines(self, chunk: bytes) -> list[bytes]:
        end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r")) + 1
        if not end:
            self.hold(chunk)
            return []
        whole = bytes(self.pending) + chunk[:end] if self.pending else chunk[:end]
        self.pending[:] = chunk[end:]
        return whole.splitlines()


class ServerSentEvents(JsonLines):
    """Each event's data is a payload. Event names are left out: the data repeats them."""

    def __init__(self) -> None:
        super().__init__()
        self.data = bytearray()  # grown in place, or an event of many lines costs their square
        self.after_cr = False

    def feed(self, chunk: bytes) -> list[bytes]:
        if not (self.pending or self.data or self.after_cr or _CR in chunk):
            # Most chunks are whole events, which each end in their one line of data.
            if only := _REGULAR_EVENT.fullmatch(chunk):
                return [only[1]]
            if not any((parts := _REGULAR_EVENT.split(chunk))[::2]):
                return parts[1::2]
        # A CRLF that was cut in two is one line end, not two.
        halved, self.after_cr = self.after_cr, chunk.endswith(b"\r")
        if halved:
            chunk = chunk.removeprefix(b"\n")
        payloads = []
        data = self.data
        for line in self.lines(chunk):
            if line.startswith(b"data:"):
                data += line[5:]
            elif data and not line:
                if payload := bytes(data).strip():
                    payloads.append(payload)
                data.clear()
            elif line.startswith((b"{", b" ", b"}")):
                # Google breaks off a stream with an error as bare, indented JSON.
                data += line
        self.check_size(len(data))
        return payloads

    def close(self) -> list[bytes]:
        return self.feed(b"\n\n\n")
