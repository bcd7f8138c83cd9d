"""Turing's own tool fills in for a gateway client's hosted one, where the operator allows it."""

from msgspec import structs

from capabilities import domains
from capabilities.catalog.turing_tools import FILLS_IN, WEB_CRAWLER, WEB_SEARCH
from capabilities.config import narrow
from capabilities.descriptor import Capability
from capabilities.messages import Json
from capabilities.registry import of_kind, registry
from capabilities.resolver.eligibility import candidate
from capabilities.resolver.selection import Eligible, Selection, resolve_reasoning_conflict
from capabilities.target import Target
from capabilities.verdicts import Obstacle, Reason, Status

STAND_INS = {tool.function: tool for tool in (WEB_SEARCH, WEB_CRAWLER)}
_LIMITS = ("maxUses", *domains.LISTS)


def may_fill_in(tool: Capability, target: Target) -> bool:
    gate = target.gates.get(tool.key)
    return bool(gate and gate.enabled and gate.config.get(FILLS_IN))


def fill_gaps(selection: Selection) -> None:
    """Give the job of each hosted web tool that was dropped to Turing's own, or say how to."""
    ask = selection.ask
    if not ask.fills_in or ask.tool_choice.mode == "none":
        return
    hosted = [registry()[key] for key in ask.picks or () if key in registry()]
    waiting = [tool for tool in hosted if tool.is_native_tool and tool.function in STAND_INS]
    # On a model that cannot mix tools, one stand-in drops the other hosted tool: so look again.
    while gaps := [t for t in waiting if selection.verdicts[t.key].status is Status.DROPPED]:
        waiting.remove(gaps[0])
        _fill(selection, gaps[0], STAND_INS[gaps[0].function])


def _fill(selection: Selection, hosted: Capability, own: Capability) -> None:
    target, dropped = selection.target, selection.verdicts[hosted.key]
    if not may_fill_in(own, target):
        fix = (
            f"{dropped.fix} Or Turing can run it: an operator can set {FILLS_IN} on "
            f"{own.full_name}, in the Capabilities section of “{target.title}”."
        )
        selection.verdicts[hosted.key] = structs.replace(dropped, fix=fix)
        return
    try:
        found = candidate(own, _limits(selection, hosted, own), selection.ask, target)
    except Obstacle as obstacle:
        message = f"{dropped.message} {own.label} cannot fill in. {obstacle.message}"
        selection.verdicts[hosted.key] = structs.replace(dropped, message=message, fix=obstacle.fix)
        return
    selection.add(Eligible(hosted.key, own, found.config, found.fragment))
    said = selection.verdicts[hosted.key].message
    reason = dropped.reason or Reason.VENDOR_UNSUPPORTED
    fix = f"For the provider's own, use an instance on which {hosted.label} fires."
    why = Obstacle(reason, f"{dropped.message} {said}", fix, on_instance=True)
    selection.record(hosted.key, Status.REPLACED, why, own.key)
    resolve_reasoning_conflict(selection)
    selection.settle()


def _limits(selection: Selection, hosted: Capability, own: Capability) -> Json:
    """The client's limits, within those that the operator set for any hosted tool of the kind."""
    gates = selection.target.gates
    same_job = [t.key for t in of_kind(own.kind) if t.function == own.function and t.key in gates]
    limits: Json = {}
    for config in (*(gates[k].config for k in same_job), selection.ask.configs.get(hosted.key, {})):
        limits = narrow(own, limits, {name: config[name] for name in _LIMITS if name in config})
    return limits
