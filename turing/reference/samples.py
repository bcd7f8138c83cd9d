"""A sample request for each capability and feature, and the evidence that it works."""

import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from capabilities.ask import Ask, AttachedTools, ToolChoice
from capabilities.descriptor import Capability, Kind
from capabilities.messages import File, Json, Message, Text, ToolSpec
from capabilities.plan import Request
from capabilities.registry import with_needed_tools
from capabilities.resolver import resolve
from capabilities.target import Gate
from llm_instances.connection import Connection
from llm_instances.vendors import vendors
from llm_instances.vendors.base import Endpoint, Vendor
from llm_instances.wires import wires

# Beside each vendor's default: models that have what the default lacks.
_OTHER_MODELS = {
    "openai": ("gpt-4.1", "gpt-5-search-api"),
    "azure-openai": ("gpt-4.1",),
    "anthropic": ("claude-sonnet-4-6", "claude-opus-5-5"),
    "foundry": ("claude-sonnet-4-6",),
    "bedrock-mantle": ("anthropic.claude-haiku-4-5",),
    "bedrock": ("anthropic.claude-sonnet-4-6", "amazon.nova-2-lite-v1:0"),
    "vertex": ("claude-sonnet-5-6", "claude-sonnet-4-6", "gemini-3.1-flash-image"),
    "gemini": ("gemini-3.1-flash-image",),
    "deepseek": ("deepseek-chat",),
    "openrouter": ("openai/gpt-4.1",),
    "perplexity": ("sonar-reasoning-pro",),
}
# Wires that reach only some of their vendor's models.
_ONE_FAMILY = {("bedrock", "anthropic"), ("vertex", "anthropic"), ("vertex", "gemini")}
# For the settings without which a capability cannot fire.
_SETTINGS: Json = {
    "serverUrl": "https://example.com/mcp",
    "vectorStoreIds": ["projects/p/locations/global/ragCorpora/store"],
    "fileIds": ["file-1"],
    "apiKey": "key",
    "guardrailId": "abc123",
    "harassment": "BLOCK_ONLY_HIGH",
    "schema": {"type": "object", "properties": {"answer": {"type": "string"}}},
    "content": "The expected text.",
    "skills": ["xlsx"],
    "totalTokens": 50_000,
}
_OWN_SETTINGS: dict[str, Json] = {"anthropic-advisor": {"model": "claude-opus-4-8"}}
_TOOL = ToolSpec("lookup", "Looks it up.", {"type": "object", "properties": {}})
_TOOLS = (AttachedTools("tool:lookup", _TOOL.name, (_TOOL.name,)),)


@dataclass(frozen=True)
class SampleRequest:
    key: str  # of the verdict that tells how it went; empty for what needs none
    ask: Ask = field(default_factory=Ask)
    gates: dict[str, Gate] = field(default_factory=dict)
    files: tuple[File, ...] = ()
    rules: Json = field(default_factory=dict)
    stream: bool = False

    def request(self, connection: Connection) -> Request:
        plan = resolve(
            self.ask, replace(connection, gates=self.gates, model_rules=self.rules).target
        )
        return Request(
            plan=plan,
            messages=[Message("user", [Text("Hello"), *self.files])],
            system="Be brief.",
            tools=[_TOOL] if _TOOLS[0].key in plan.active else [],
            tool_choice=plan.tool_choice,
            stream=self.stream,
            user="user",
            cache_key="prefix",
        )

    def works(self, connection: Connection) -> bool:
        plan = self.request(connection).plan
        if self.rules:
            return self.key in {verdict.key for verdict in plan.verdicts}
        return not self.key or plan.fires(self.key)


def sample_for(capability: Capability) -> SampleRequest:
    key, settings = capability.key, capability.config_schema["properties"]
    config = {name: value for name, value in _SETTINGS.items() if name in settings}
    config |= _OWN_SETTINGS.get(key, {})
    ask = Ask(executors={key: (key,)}, voice_call=capability.voice_only)
    if capability.kind is Kind.REQUEST_OPTION:
        options = capability.options
        ask = replace(ask, options={key: options[len(options) // 2] if options else True})
    else:
        ask = replace(ask, picks=with_needed_tools(capability))
    gates = dict.fromkeys(ask.picks or (), Gate(True)) | {key: Gate(True, config)}
    if capability.function == "tool_search":
        ask = replace(ask, attached=(replace(_TOOLS[0], searchable=True),))
    return SampleRequest(key, ask, gates)


def _choosing(choice: ToolChoice) -> SampleRequest:
    return SampleRequest("tool-choice", Ask(attached=_TOOLS, tool_choice=choice))


def _reading(kind: str, file: File, **options: bool) -> SampleRequest:
    return SampleRequest(
        f"{kind}-input", Ask(inputs=frozenset({kind}), options=options), files=(file,)
    )


FEATURES = {
    "Streaming": SampleRequest("", stream=True),
    "Image input": _reading("image", File("image/png", data=b"png")),
    "Native PDF input": _reading(
        "pdf", File("application/pdf", "a.pdf", b"pdf", text="Text"), **{"native-pdf": True}
    ),
    "Tool calls": SampleRequest(_TOOLS[0].key, Ask(attached=_TOOLS)),
    "Tool choice: none": _choosing(ToolChoice("none")),
    "Tool choice: required": _choosing(ToolChoice("required")),
    "Tool choice: named": _choosing(ToolChoice("named", _TOOL.name)),
    "Inline tool calls": SampleRequest(
        "tool-calling", Ask(attached=_TOOLS), rules={"tools": "inline"}
    ),
    "Reasoning": SampleRequest("reasoning-effort", Ask(options={"reasoning-effort": "high"})),
    "Constrained decoding": SampleRequest(
        "structured-outputs", Ask(options={"structured-outputs": {"schema": _SETTINGS["schema"]}})
    ),
}


def real_vendors() -> list[Vendor]:
    return [vendor for vendor in vendors().values() if not vendor.script]


def sample_connections(vendor: Vendor, wire: str) -> Iterator[Connection]:
    for model in (vendor.default_model or "model", *_OTHER_MODELS.get(vendor.id, ())):
        if (vendor.id, wire) not in _ONE_FAMILY or vendor.default_wire(model) == wire:
            endpoint = Endpoint(model=model, wire=wires()[wire], url="https://example.com")
            yield Connection(vendor=vendor, endpoint=endpoint)


# From the strongest: a real server, a recording, the SDK's types, a mock.
GRADES = ("S", "R", "T", "M")


def read_evidence(folder: Path) -> Json:
    return tomllib.loads((folder / "evidence.toml").read_text("utf-8"))


def grade(
    evidence: Json, name: str, sample: SampleRequest, places: Iterable[tuple[Vendor, str]]
) -> str:
    """The best evidence on any of these vendors' wires. Empty if it works on none."""
    found = []
    for vendor, wire in places:
        place = f"{vendor.id} {wire}"
        if working := list(filter(sample.works, sample_connections(vendor, wire))):
            if name in evidence["served"].get(place, ()):
                found.append("S")
            elif evidence["tags"].get(name) in evidence["recorded"].get(place, ()):
                found.append("R")
            else:
                found.append("T" if changes_request(sample, working[0]) else "M")
    return min(found, key=GRADES.index, default="")


def changes_request(sample: SampleRequest, connection: Connection) -> bool:
    encode = connection.endpoint.wire.encode
    # The tool that a tool search is given to find is no sign of that search.
    to_find = tuple(each for each in sample.ask.attached if each.searchable)
    plain = SampleRequest("", Ask(attached=to_find))
    return encode(sample.request(connection)) != encode(plain.request(connection))
