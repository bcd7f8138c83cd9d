"""A reply's response object, its output items and the stream events about them."""

from dataclasses import dataclass, field
from itertools import count

from capabilities.messages import Json
from llm_instances.wires.causes import OVERFLOW_CODE
from llm_instances.wires.dialect import named_frame
from llm_instances.wires.fields import only
from llm_instances.wires.openai_clients import error_body
from llm_instances.wires.openai_responses.inbound.items import new_id

_PREFIXES = {
    "message": "msg",
    "reasoning": "rs",
    "function_call": "fc",
    "custom_tool_call": "ctc",
    "web_search_call": "ws",
    "code_interpreter_call": "ci",
    "image_generation_call": "ig",
}
# Each kind of content: the stems of its part's events and of its text's, and its text's field.
_PARTS = {
    "output_text": ("content_part", "output_text", "text"),
    "refusal": ("content_part", "refusal", "refusal"),
    "summary_text": ("reasoning_summary_part", "reasoning_summary_text", "text"),
}
_CALLS = {
    "function_call": ("function_call_arguments", "arguments"),
    "custom_tool_call": ("custom_tool_call_input", "input"),
}


@dataclass(slots=True)
class Item:
    json: Json
    place: Json  # what its events carry to name it
    # Its one stretch of text, if any: the events' stem, and where the text is kept.
    stem: str = ""
    holder: Json = field(default_factory=dict)
    name: str = ""
    pieces: list[str] = field(default_factory=list)
    done: bool = False


class OutputItems:
    def __init__(self, *, stream: bool) -> None:
        self.stream = stream
        self.items: list[Item] = []
        self.numbers = count()
        self.frames: list[bytes] = []

    def emit(self, kind: str, item: Item | None = None, /, **fields: object) -> None:
        """Queue a stream event about the response, or about something within `item`."""
        if self.stream:
            event = {"type": f"response.{kind}", "sequence_number": next(self.numbers), **fields}
            self.frames.append(named_frame(event | item.place if item else event))

    def take(self) -> bytes:
        frames, self.frames = self.frames, []
        return b"".join(frames)

    def finished(self) -> list[Json]:
        return [item.json for item in self.items if item.done]

    def open(self, json: Json) -> Item:
        kind, index = json["type"], len(self.items)
        json = {"id": new_id(_PREFIXES.get(kind, "tc"))} | json | {"status": "in_progress"}
        item = Item(json, {"item_id": json["id"], "output_index": index})
        if kind in _CALLS:
            item.holder, (item.stem, item.name) = json, _CALLS[kind]
            json[item.name] = ""
        self.items.append(item)
        self.emit("output_item.added", output_index=index, item=json)
        return item

    def open_part(self, kind: str) -> Item:
        """Open a message or a reasoning item, with one part of that kind."""
        if kind == "summary_text":
            item, where = self.open({"type": "reasoning", "summary": []}), "summary"
        else:
            message = {"type": "message", "role": "assistant", "content": []}
            item, where = self.open(message), "content"
        part_stem, item.stem, item.name = _PARTS[kind]
        item.holder = {"type": kind, item.name: ""}
        if kind == "output_text":
            item.holder |= {"annotations": [], "logprobs": []}
        item.json[where].append(item.holder)
        item.place[f"{where}_index"] = 0
        self.emit(f"{part_stem}.added", item, part=item.holder)
        return item

    def grow(self, item: Item, delta: str) -> None:
        item.pieces.append(delta)
        if item.stem == "output_text":
            self.emit("output_text.delta", item, delta=delta, logprobs=[])
        else:
            self.emit(f"{item.stem}.delta", item, delta=delta)

    def close(self, item: Item, status: str = "completed") -> None:
        if item.stem:
            item.holder[item.name] = "".join(item.pieces)
            fields = only(item.holder, item.name, "logprobs", "name")
            self.emit(f"{item.stem}.done", item, **fields)
        if part := _PARTS.get(item.holder.get("type", "")):
            self.emit(f"{part[0]}.done", item, part=item.holder)
        item.done, item.json["status"] = True, status
        self.emit("output_item.done", output_index=item.place["output_index"], item=item.json)

    def add(self, json: Json) -> None:
        """Open and close an item that arrived whole."""
        item = self.open(json)
        if item.stem:
            self.grow(item, json[item.name])
        elif json["type"] == "web_search_call":
            for stage in ("in_progress", "searching", "completed"):
                self.emit(f"web_search_call.{stage}", item)
        elif json["type"] == "code_interpreter_call":
            self.emit("code_interpreter_call.in_progress", item)
            self.emit("code_interpreter_call_code.delta", item, delta=json["code"])
            self.emit("code_interpreter_call_code.done", item, code=json["code"])
            for stage in ("interpreting", "completed"):
                self.emit(f"code_interpreter_call.{stage}", item)
        self.close(item, json.get("status", "completed"))


def failure_frames(response: Json, number: int, status: int, code: str, message: str) -> bytes:
    """Two frames that end a failed stream: the SDK reads the first, and Codex the second."""
    told: Json = {"type": "error", "code": code, "message": message, "param": None}
    told |= error_body(status, code, message)
    kind = "invalid_prompt" if status < 500 else "server_error"
    kind = code if code == OVERFLOW_CODE else kind  # on which Codex compacts
    error = {"code": "rate_limit_exceeded" if status == 429 else kind, "message": message}
    failed: Json = {
        "type": "response.failed",
        "response": response | {"status": "failed", "error": error},
    }
    frames = enumerate((told, failed), number)
    return b"".join(named_frame(event | {"sequence_number": n}) for n, event in frames)
