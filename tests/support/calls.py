"""Run the resolver, a wire and a model call with no database."""

from dataclasses import dataclass, field
from itertools import groupby

from capabilities.ask import Ask, AttachedTools
from capabilities.events import ArgumentsDelta, TextDelta
from capabilities.messages import Message, Text, ToolSpec
from capabilities.plan import Request
from capabilities.resolver import resolve
from capabilities.target import Gate
from llm_instances.calls import ModelCall
from llm_instances.connection import Connection
from llm_instances.vendors import vendors
from llm_instances.vendors.base import Endpoint
from llm_instances.wires import wires
from llm_instances.wires.errors import ProviderError

KEY = "sk-test-canary-0123456789"
WEATHER = ToolSpec(
    "get_weather",
    "The weather in a city.",
    {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
)


def user(text, *parts):
    return Message("user", [Text(text), *parts])


def connect(vendor, model="", url="", *, wire="", options=None, key=KEY, gates=(), **fields):
    """`gates` is a list of keys to open, or a dict of key to `Gate`."""
    vendor = vendors()[vendor]
    model = model or vendor.default_model
    wire = wires()[wire or vendor.default_wire(model)]
    if not isinstance(gates, dict):
        gates = dict.fromkeys(gates, Gate(True))
    endpoint = Endpoint(model=model, wire=wire, url=url, api_key=key, options=options or {})
    return Connection(vendor=vendor, endpoint=endpoint, gates=gates, **{"max_retries": 0} | fields)


def request_for(connection, messages=None, *, tools=(), system="", stream=False, **ask):
    """Keywords beyond these are fields of `Ask`."""
    attached = tuple(AttachedTools(f"tool:{tool.name}", tool.name, (tool.name,)) for tool in tools)
    plan = resolve(Ask(attached=attached, **ask), connection.target)
    return Request(
        plan=plan,
        messages=messages or [user("Hello")],
        system=system,
        tools=[tool for tool in tools if f"tool:{tool.name}" in plan.active],
        tool_choice=plan.tool_choice,
        stream=stream,
        user="user-hash",
        cache_key="cache-key",
    )


def sent(connection, request):
    """The HTTP request that would go out."""
    return connection.address(connection.endpoint.wire.encode(request))


def verdict(plan, key):
    return next(found for found in plan.verdicts if found.key == key)


@dataclass
class Run:
    """A finished model call. It is its own meter."""

    events: list = field(default_factory=list)
    outcomes: list = field(default_factory=list)
    reply: object = None
    error: ProviderError | None = None

    @property
    def story(self):
        """The events, with each run of deltas joined: where it is split depends on the network."""

        def adds_to(event):
            if isinstance(event, ArgumentsDelta):
                return event.call_id, event.name
            return isinstance(event, TextDelta)

        runs = groupby(self.events, adds_to)
        return ["".join(e.delta for e in run) if joins else list(run) for joins, run in runs]

    async def emit(self, events):
        self.events += events

    async def admit(self, purchase):
        pass

    async def record(self, purchase):
        self.outcomes.append(purchase)


async def run(connection, request):
    result = Run()
    call = ModelCall(connection, request, result.emit, result)
    try:
        await call.run()
    except ProviderError as error:
        result.error = error
    result.reply = call.reply
    return result
