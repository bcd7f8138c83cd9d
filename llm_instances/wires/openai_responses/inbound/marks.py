"""A mark on the id of a call whose reasoning only the client holds.

Every client sends a call's id back. So the next request shows that reasoning was left out,
although nothing was stored. No provider sees the mark.
"""

from collections.abc import Callable

from capabilities.messages import Json
from llm_instances.wires.openai_responses.inbound.history import LONGEST_CALL_ID

CALL_MARK = "_trs"


class CallMarks:
    """Gives each of a reply's calls one id, in all the events that tell of it."""

    def __init__(self) -> None:
        self.shown: dict[str, str] = {}

    def on(self, call: Json, is_due: Callable[[], bool]) -> Json:
        if (given := call["call_id"]) not in self.shown:
            fits = len(given + CALL_MARK) <= LONGEST_CALL_ID
            self.shown[given] = given + CALL_MARK if fits and is_due() else given
        return call if self.shown[given] == given else call | {"call_id": self.shown[given]}


def is_marked(item: Json) -> bool:
    return isinstance(call_id := item.get("call_id"), str) and call_id.endswith(CALL_MARK)


def unmarked(item: Json) -> Json:
    return item | {"call_id": item["call_id"].removesuffix(CALL_MARK)} if is_marked(item) else item
