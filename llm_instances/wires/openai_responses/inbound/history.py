"""A client's items, made fit for a provider that speaks Responses. All else stays as it came."""

from collections.abc import Container, Mapping

from capabilities.messages import Json, Message, Text, ToolCall
from capabilities.plan import Plan
from capabilities.registry import registry
from llm_instances.wires.chat_shapes import without_files
from llm_instances.wires.dialect import RequestedFeatures
from llm_instances.wires.fields import objects, without
from llm_instances.wires.names import digest
from llm_instances.wires.openai_responses.inbound.functions import (
    BRING_TOOLS,
    CALLS,
    read_call,
    runs_at_client,
)
from llm_instances.wires.openai_responses.inbound.items import (
    has_reasoning,
    input_kind,
    is_ours,
    items_of,
    kind_of,
    new_id,
    parts_of,
    runs_by_author,
    text_of,
)
from llm_instances.wires.openai_responses.paired import is_hosted_call
from llm_instances.wires.openai_responses.request import made_image
from llm_instances.wires.openai_responses.tools import DECLARED_CALLS

LONGEST_CALL_ID = 64
_UPDATES = {"reasoning": "reasoning-effort", "text": "structured-outputs"}


def bare_calls(body: Json) -> list[Message]:
    items = items_of(body)
    opening = next((text_of(item) for item in items if item.get("role") == "user"), "")
    found = [Message("user", [Text(opening)])]
    for from_model, run in runs_by_author(items):
        if from_model and not any(map(has_reasoning, run)) and (calls := declared_calls(run)):
            found.append(Message("assistant", [*calls]))
    return found


def declared_calls(items: list[Json]) -> list[ToolCall]:
    """The function calls among the items, without namespaces, as the decoder reads them."""
    return [
        read_call(without(i, "namespace"), "input.") for i in items if kind_of(i) in DECLARED_CALLS
    ]


def for_other_provider(items: list[Json], foreign: Container[int]) -> tuple[list[Json], list[str]]:
    """The items without what only their maker can read, and the names of what that changes.

    `foreign` has the `id()` of each item that another provider, or another account, made.
    """
    fitted, adjusted = [], []
    for item in items:
        kind = kind_of(item)
        if id(item) not in foreign:
            fitted.append(item)
        elif kind in ("message", "image_generation_call", *CALLS) and not is_hosted_call(item):
            fitted.append(item | {"id": new_id("item")})
        elif kind != "reasoning":
            adjusted.append("earlier_tool_calls")
    return fitted, adjusted


class ResponsesHistory:
    def __init__(
        self, features: RequestedFeatures, plan: Plan, saved: Mapping[str, Message]
    ) -> None:
        self.target = plan.target
        self.saved = saved
        self.lost: list[str] = []
        self.hidden = {kind for kind in features.inputs if not plan.fires(f"{kind}-input")}
        self.new_ids: dict[str, str] = {}
        self.kept: set[str] = set()  # the reasoning that the client has sent back

    def items(self, items: list[Json]) -> list[Json]:
        fitted: list[Json] = []
        if self.saved:
            self.kept = {
                str(item.get("encrypted_content")) for item in items if has_reasoning(item)
            }
        for from_model, run in runs_by_author(items):
            fitted += (
                self.model_items(self.restored(run))
                if from_model
                else filter(None, map(self.client_item, run))
            )
        return fitted

    def restored(self, run: list[Json]) -> list[Json]:
        """Put back the saved reasoning that the client left out, and the items after it."""
        ids = (item["call_id"] for item in run if kind_of(item) in DECLARED_CALLS)
        echo = next((self.saved[id].echo for id in ids if id in self.saved), None)
        if not (echo and any(map(has_reasoning, echo.items))) or any(map(has_reasoning, run)):
            return run
        # The result of a hosted tool may stand between a reply's reasoning and its calls.
        if any(item.get("encrypted_content", "") in self.kept for item in echo.items):
            return run
        known = {text_of(item) for item in echo.items}
        return [item for item in run if text_of(item) not in known] + echo.items

    def model_items(self, run: list[Json]) -> list[Json]:
        fitted: list[Json] = []
        orphaned = False
        for item in run:
            kind = kind_of(item)
            if kind == "reasoning":
                # A bare id would have the provider look up what might be another key's.
                orphaned = not has_reasoning(item)
                if not orphaned:
                    fitted.append(item)
                elif item.get("id") and not is_ours(item):
                    self.lost.append("reasoning_item")
            elif kind == "image_generation_call":
                # Reasoning is refused without the very item that followed it.
                while fitted and kind_of(fitted[-1]) == "reasoning":
                    fitted.pop()
                fitted.append(made_image(item))
                orphaned = True
            elif not (orphaned or is_ours(item)):
                fitted.append(item)
            elif kind == "code_interpreter_call" and is_ours(item):
                self.lost.append("earlier_tool_calls")  # it ran in no container of this provider's
            elif kind != "web_search_call":
                fitted.append(self.without_id(item))
        return fitted

    def without_id(self, item: Json) -> Json:
        """An item without its id, which the provider accepts only on its own items."""
        if kind_of(item) == "message":
            phase = {"phase": item["phase"]} if item.get("phase") else {}
            return {"role": "assistant", "content": without_files(text_of(item)), **phase}
        if kind_of(item) not in CALLS:
            return item
        if len(given := item["call_id"]) > LONGEST_CALL_ID and is_ours(item):
            self.new_ids[given] = digest(given)
        return without(item, "id") | {"call_id": self.new_ids.get(given, given)}

    def client_item(self, item: Json) -> Json | None:
        kind = kind_of(item)
        if kind == "configuration_update":
            return self.update(item)
        if kind in BRING_TOOLS:
            item = without(item, "id") if is_ours(item) else item
            tools = [tool for tool in item.get("tools") or () if self.may_define(tool)]
            return item | {"tools": tools} if tools or kind != "additional_tools" else None
        if self.new_ids and item.get("call_id") in self.new_ids:
            item = item | {"call_id": self.new_ids[item["call_id"]]}
        if self.hidden and self.hidden & {*map(input_kind, parts := parts_of(item))}:
            item = item | {
                "content" if kind == "message" else "output": [*map(self.visible_part, parts)]
            }
        return item

    def visible_part(self, part: Json) -> Json:
        if (kind := input_kind(part)) not in self.hidden:
            return part
        if kind == "pdf":
            self.lost.append("input_file")
        return {"type": "input_text", "text": f"[The {kind} is not shown to you.]"}

    def may_define(self, tool: Json) -> bool:
        """Whether the input may define this tool. A hosted one would get round the gates."""
        if not (allowed := runs_at_client(tool)):
            self.lost.append(str(tool.get("type")))
        return allowed

    def update(self, item: Json) -> Json | None:
        for name, key in _UPDATES.items():
            if item.get(name) and not registry()[key].allowed(self.target):
                self.lost.append(key)
                item = without(item, name)
        if changes := item.get("tools"):
            kept = {
                how: [
                    entry
                    for entry, _ in objects(changes, how, "input.tools.")
                    if "definition" not in entry or self.may_define(entry["definition"])
                ]
                for how in changes
            }
            item = item | {"tools": kept}
        return item if item.keys() - {"type", "id"} else None
