"""Read `capabilities.parameters` from a client's body, and write them into a provider's."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import msgspec

from capabilities.descriptor import merge
from capabilities.messages import Json
from capabilities.parameters import JSON_MODE, ONE_CALL, PARAMETERS, SEED, TOP_K, Given
from capabilities.plan import Request
from capabilities.verdicts import Reason
from llm_instances.wires.dialect import BadRequest
from llm_instances.wires.tracking import consume

# What a protocol takes, where that is less than a client may send in another.
_RANGES = {
    ("gemini", SEED): range(-(2**31), 2**31),
    ("openai-chat", SEED): range(-(2**63), 2**63),
    **{(wire, TOP_K): range(1, 2**31) for wire in ("anthropic", "gemini")},
    ("bedrock-converse", TOP_K): range(1, 501),
}


def read_parameters(body: Json, wire: str) -> Iterator[tuple[str, Given]]:
    """Each parameter that is set to something unusual. The objects that hold them are tracked."""
    for key, outer, name in _places(wire):
        holder = (body.get(outer) or {}) if outer else body
        if (value := holder.get(name)) is None:
            continue
        parameter = PARAMETERS[key]
        if key == TOP_K and type(value) is float and value.is_integer():
            value = int(value)  # Google's SDK sends 40.0
        try:
            msgspec.convert(value, parameter.kind)
        except msgspec.ValidationError as error:
            raise BadRequest(f"{parameter.paths[wire]}: {error}.") from None
        consume(holder, name)
        value = not value if wire == parameter.negated_on else value
        if value != parameter.usual:
            yield key, Given(name, value)


def with_parameters(body: Json, request: Request) -> Json:
    """A copy with each parameter that the model takes. The others are recorded as lost."""
    target = request.plan.target
    for key, (name, value) in request.parameters.items():
        if why := _refusal(key, value, request):
            fix = f"Remove {name}, or use a model that takes it."
            request.losses.dropped(name, f"{target.model} {why}.", fix, Reason.MODEL_UNSUPPORTED)
        elif key != ONE_CALL or (body.get("tools") and request.tool_choice.mode != "none"):
            parameter = PARAMETERS[key]
            if target.wire == parameter.negated_on:
                value, body = not value, {"tool_choice": {"type": "auto"}} | body
            for step in reversed(parameter.paths[target.wire].split(".")):
                value = {step: value}
            body = merge(body, value)
    return body


def _refusal(key: str, value: Any, request: Request) -> str:
    target, parameter = request.plan.target, PARAMETERS[key]
    abilities = target.abilities
    sampling = abilities.sampling if parameter.samples else "always"
    is_taken = key in abilities.parameters and target.wire in parameter.paths
    if not is_taken or sampling == "never" or (key == ONE_CALL and abilities.tools != "native"):
        return "does not take it"
    if sampling == "unless_reasoning" and request.plan.reasoning:
        return "does not take it while it reasons"
    if (within := _RANGES.get((target.wire, key))) and value not in within:
        return f"takes it only from {within[0]} to {within[-1]}"
    return ""


@cache
def _places(wire: str) -> list[tuple[str, str, str]]:
    """Each parameter's key, the field that holds it if any, and its name."""
    paths = ((key, parameter.paths.get(wire)) for key, parameter in PARAMETERS.items())
    return [(key, *path.rpartition(".")[::2]) for key, path in paths if path and key != JSON_MODE]
