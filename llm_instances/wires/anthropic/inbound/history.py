"""A client's messages, made fit for a provider that speaks Messages. All else stays as it came."""

import re
from collections.abc import Mapping

from capabilities.messages import Json, Message
from capabilities.plan import Plan
from capabilities.registry import registry
from llm_instances.wires.anthropic.hosted_blocks import made_by
from llm_instances.wires.anthropic.inbound.features import EFFORT, is_pdf
from llm_instances.wires.anthropic.inbound.shapes import (
    HOLD_BLOCKS,
    UNSIGNED,
    is_claudes_thinking,
    is_function,
    is_ours,
)
from llm_instances.wires.anthropic.inbound.tools import CODE, MCP
from llm_instances.wires.anthropic.thinking import is_thinking
from llm_instances.wires.chat_shapes import without_files
from llm_instances.wires.dialect import RequestedFeatures
from llm_instances.wires.fields import blocks, only, text_block, without
from llm_instances.wires.names import digest

CACHING = "prompt-caching"


def turn_start(messages: list[Json]) -> int:
    """The index after the last user message that carries no tool result."""
    for index in range(len(messages) - 1, -1, -1):
        message = messages[index]
        kinds = [block["type"] for block in blocks(message, "content")]
        if message["role"] == "user" and "tool_result" not in kinds:
            return index + 1
    return 0


class MessagesHistory:
    """Rewrites a client's messages without whatever the provider would refuse."""

    def __init__(
        self, features: RequestedFeatures, plan: Plan, saved: Mapping[str, Message]
    ) -> None:
        self.saved = saved
        self.lost: list[str] = []
        self.dropped = features.wanted.keys() - plan.active.keys()
        if "image" in features.inputs and not plan.fires("image-input"):
            self.dropped.add("image-input")
        if "pdf" in features.inputs and not plan.fires("pdf-input"):
            self.dropped.add("pdf-input")
        self.markers = CacheMarkers(plan)
        self.edits_markers = CACHING in features.wanted and (
            self.markers.removes or self.markers.shortens
        )
        self.strips = self.edits_markers or bool(
            self.dropped & {"citations", "image-input", "pdf-input"}
        )
        # Other servers of this protocol sign nothing, and want their thinking back all the same.
        self.checks_signatures = "claude" in plan.target.model.lower()
        self.legal_id = re.compile(plan.target.abilities.call_id_pattern).fullmatch
        self.allows_effort = registry()[EFFORT].allowed(plan.target)
        self.used_ids: set[str] = set()
        self.new_ids: dict[str, str] = {}

    def messages(self, messages: list[Json]) -> list[Json]:
        start, fitted = turn_start(messages) if self.saved else len(messages), []
        for index, message in enumerate(messages):
            content = message.get("content")
            if "output_config" in message and not self.allows_effort:
                self.lost.append("effort")
                message = without(message, "output_config")
                if not content:
                    continue
            if not (content and isinstance(content, list)):
                fitted.append(message)
                continue
            if message["role"] == "assistant":
                content = self.assistant(content, restore=index >= start)
            if content := self.blocks(content):
                fitted.append(message | {"content": content})
        return fitted

    def assistant(self, content: list[Json], *, restore: bool) -> list[Json]:
        self.new_ids = {}
        if (restore or any(map(_is_blank, content))) and not any(map(is_claudes_thinking, content)):
            content = [block for block in content if not _is_blank(block)]
            content = self.restored(content) if restore else content
        return [*filter(None, map(self.assistant_block, content))]

    def restored(self, content: list[Json]) -> list[Json]:
        """Put back the saved thinking blocks that the client left out."""
        ids = (block["id"] for block in content if block["type"] == "tool_use")
        echo = next((self.saved[id].echo for id in ids if id in self.saved), None)
        if not (echo and (thoughts := [*filter(is_thinking, echo.items)])):
            return content
        rest = [block for block in content if not is_thinking(block)]
        if [b["type"] for b in rest] != [b["type"] for b in echo.items if not is_thinking(b)]:
            return thoughts + rest
        return [block if is_thinking(block) else rest.pop(0) for block in echo.items]

    def assistant_block(self, block: Json) -> Json | None:
        kind = block["type"]
        if kind == "text":
            return self.text(block)
        if kind == "tool_use":
            given = block["id"]
            if given in self.used_ids or not self.legal_id(given):
                self.new_ids[given] = digest(f"{len(self.used_ids)}:{given}")
                block = block | {"id": self.new_ids[given]}
            self.used_ids.add(block["id"])
            return block
        if kind == "thinking" and not block.get("signature"):
            return None if self.checks_signatures else block
        if is_ours(block) or (kind.startswith("mcp_tool") and MCP in self.dropped):
            return None
        return None if self.dropped and made_by(block) in self.dropped else block

    def text(self, block: Json) -> Json:
        block = block | {"text": without_files(block["text"])}
        if not (citations := block.get("citations")):
            return block
        kept = [
            cited
            for cited in citations
            if cited.get("encrypted_index") != UNSIGNED
            and ("citations" not in self.dropped or "encrypted_index" in cited)
        ]
        return block | {"citations": kept} if kept else without(block, "citations")

    def blocks(self, content: list[Json]) -> list[Json]:
        return [*filter(None, map(self.block, content))]

    def block(self, block: Json) -> Json | None:
        kind = block["type"]
        if kind == "tool_result" and block.get("tool_use_id") in self.new_ids:
            block = block | {"tool_use_id": self.new_ids[block["tool_use_id"]]}
        elif (kind == "container_upload" and CODE in self.dropped) or self.adds_hosted_tool(block):
            return None
        elif kind == "compaction":
            if "compaction" in self.dropped:
                return text_block(block["content"]) if block.get("content") else None
            if changes := block.get("tool_changes"):
                block = block | {"tool_changes": self.blocks(changes)}
        return self.stripped(block) if self.strips else block

    def adds_hosted_tool(self, block: Json) -> bool:
        """Whether a block defines a hosted tool, which would get round the gates."""
        if block["type"] != "tool_addition" or is_function(block["tool"].get("definition") or {}):
            return False
        self.lost.append("tool_addition")
        return True

    def stripped(self, block: Json) -> Json:
        kind = block["type"]
        if self.edits_markers:
            block = self.markers.bounded(block)
        if kind == "image" and "image-input" in self.dropped:
            return _left_out(block)
        if "pdf-input" in self.dropped and is_pdf(block):
            self.lost.append("document")
            return _left_out(block)
        if kind in ("document", "search_result") and "citations" in self.dropped:
            block = without(block, "citations")
        if kind in HOLD_BLOCKS:
            return self.within(block)
        return block | {"source": self.within(block["source"])} if kind == "document" else block

    def within(self, holder: Json) -> Json:
        content = holder.get("content")
        return holder | {"content": self.blocks(content)} if isinstance(content, list) else holder


def _is_blank(block: Json) -> bool:
    """Whether it is empty text, which other vendors write beside calls and Claude refuses."""
    return block["type"] == "text" and not block["text"].strip()


def _left_out(block: Json) -> Json:
    marker = only(block, "cache_control")
    return text_block(f"[The {block['type']} is not shown to you.]") | marker


class CacheMarkers:
    """Removes or shortens a client's cache markers as the Plan requires."""

    def __init__(self, plan: Plan) -> None:
        self.removes = CACHING not in plan.active
        self.shortens = plan.active.get(CACHING, {}).get("ttl") == "5m"
        self.lost: list[str] = []

    def bounded(self, holder: Json) -> Json:
        if not (marker := holder.get("cache_control")):
            return holder
        if self.removes:
            return without(holder, "cache_control")
        if self.shortens and marker.get("ttl") not in (None, "5m"):
            self.lost.append("cache_ttl")
            return holder | {"cache_control": without(marker, "ttl")}
        return holder


def mark_last_block(body: Json) -> list[str]:
    """Move a top-level cache marker to the last block, for hosts that read only those."""
    if not (marker := body.pop("cache_control", None)):
        return []
    messages = body["messages"]
    content = blocks(messages[-1], "content") if messages else []
    if not content or content[-1]["type"].endswith("thinking") or content[-1].get("text") == "":
        return ["prompt_caching"]
    last = content[-1] | {"cache_control": content[-1].get("cache_control") or marker}
    body["messages"] = [*messages[:-1], messages[-1] | {"content": [*content[:-1], last]}]
    return []
