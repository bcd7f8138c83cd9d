"""The resolver's first pass: could each thing fire if it had been asked for alone?"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from capabilities import domains
from capabilities.ask import Ask, ReviewedTools
from capabilities.config import InvalidConfig, narrow, overridden_names, read_option, switched_off
from capabilities.descriptor import BuildContext, Capability, Fragment, Kind, Provider
from capabilities.messages import Json
from capabilities.registry import find, of_kind, registry
from capabilities.resolver.selection import Eligible, Selection
from capabilities.target import Target
from capabilities.verdicts import Obstacle, Reason, conflict

# Ids of things that one provider holds mean nothing to another.
NOT_PORTABLE = ("vectorStoreIds",)


def check_eligibility(selection: Selection) -> None:
    """Add each requested capability to the selection, or drop it with the reason."""
    ask, target = selection.ask, selection.target
    for key, kind, value in _wanted(ask, target):
        try:
            asked = _lookup(key, kind)
            selection.add(candidate(asked, _own_config(asked, value, ask), ask, target))
        except Obstacle as obstacle:
            selection.drop(key, obstacle)
    for attached in ask.attached:
        if refusal := attached.obstacle or _no_functions(attached.label, target):
            selection.drop(attached.key, refusal)
        else:
            selection.attach(attached)


def _wanted(ask: Ask, target: Target) -> Iterator[tuple[str, Kind, Any]]:
    picks = ask.picks
    if picks is None:
        picks = tuple(
            tool.key
            for tool in of_kind(Kind.TOOL)
            if tool.is_native_tool and tool.fits(target) and tool.allowed(target)
        )
    for key in dict.fromkeys(picks):
        yield key, Kind.TOOL, True
    options = {key: value for key, value in ask.options.items() if not switched_off(value)}
    for key, gate in target.gates.items():
        option = find(key) if gate.enabled and gate.config else None
        if option and gate.config.get(option.imposed_by) and option.fits(target):
            options[key] = _if_valid(option, options.get(key, True))
    # Sorted, so that the order in which options were saved never changes the request.
    for key in sorted(options.keys() - set(picks)):
        yield key, Kind.REQUEST_OPTION, options[key]


def _if_valid(imposed: Capability, value: Any) -> Any:
    """An author's value, unless it is wrong and would have the operator's option dropped."""
    try:
        read_option(imposed, value)
    except InvalidConfig:
        return True
    return value


def _lookup(key: str, kind: Kind) -> Capability:
    capability = find(key)
    noun = kind.lower().replace("_", " ")
    if capability is None:
        raise Obstacle(
            Reason.EXECUTOR_UNAVAILABLE,
            f"No installed package provides a {noun} called {key}.",
            "Install the package that provides it, or remove it from the agent.",
        )
    if capability.kind is not kind:
        raise Obstacle(
            Reason.CONFIG_MISSING,
            f"{key} is not a {noun}.",
            "Pick tools in Tools & Capabilities, and set options in Request Options.",
        )
    return capability


def _own_config(capability: Capability, value: Any, ask: Ask) -> Json:
    try:
        is_tool = capability.kind is Kind.TOOL
        config = {} if is_tool else read_option(capability, value, verbatim=ask.verbatim)
    except InvalidConfig as error:
        raise Obstacle(Reason.CONFIG_MISSING, str(error), "Correct the option's value.") from None
    return ask.configs.get(capability.key, {}) | (config or {})


def candidate(asked: Capability, requested: Json, ask: Ask, target: Target) -> Eligible:
    """The capability as it would fire alone. Raises an `Obstacle` if it would not."""
    capability = asked if asked.fits(target) else _counterpart(asked, ask, target)
    _check_gates(capability, requested, target)
    _check_applies(capability, ask)
    _check_support(capability, ask, target)
    gate = target.gates.get(capability.key)
    if capability is not asked:
        # Picked under its own key too, it is judged by the settings that were made for it.
        picked = capability.key in (ask.picks or ())
        requested = (
            ask.configs.get(capability.key, {})
            if picked
            else _portable_config(requested, asked, capability)
        )
    config = narrow(capability, gate.config if gate else {}, requested)
    if capability.provider is Provider.TURING:
        for bound in _domain_bounds(capability, ask, target):
            config = narrow(capability, config, bound)
        executor = ask.executors[capability.key]
        caveat = executor.review(config) if isinstance(executor, ReviewedTools) else None
        fragment = Fragment(caveat=caveat)
    else:
        fragment = _fragment(capability, BuildContext(config, target, ask))
        _check_betas(capability, fragment, target)
    if not fragment.caveat and (
        names := ", ".join(overridden_names(capability, requested, config))
    ):
        caveat = conflict(
            f"{capability.label} takes {names} from the instance “{target.title}”, not as asked.",
            f"Leave {names} to the instance, or have an operator change it there.",
        )
        fragment = replace(fragment, caveat=caveat)
    return Eligible(asked.key, capability, config, fragment)


def _fragment(capability: Capability, context: BuildContext) -> Fragment:
    try:
        return capability.wires[context.target.wire](context)
    except Obstacle as obstacle:
        gate = context.target.gates.get(capability.key)
        unbounded = not (gate and gate.config)
        if obstacle.reason is Reason.CONFIG_MISSING and context.ask.verbatim and unbounded:
            return Fragment()
        if gate and gate.config and obstacle.reason is Reason.CONFLICT:
            # The fault is the operator's if the gate's settings cause it, and cause it alone.
            alone, without = (
                narrow(capability, gate.config, {}),
                _objection(capability, context, {}),
            )
            if without != _objection(capability, context, alone) == obstacle.message:
                obstacle.on_instance = True
        raise


def _objection(capability: Capability, context: BuildContext, config: Json) -> str:
    try:
        capability.wires[context.target.wire](BuildContext(config, context.target, context.ask))
    except Obstacle as obstacle:
        return obstacle.message
    return ""


def _counterpart(asked: Capability, ask: Ask, target: Target) -> Capability:
    """This vendor's tool for the same function, if the pick may be translated."""
    same_job = (
        tool
        for tool in of_kind(Kind.TOOL)
        if tool.is_native_tool and tool.function == asked.function and tool.fits(target)
    )
    # Of several, the first whose gate is open.
    ranked = sorted(same_job, key=lambda tool: not tool.allowed(target))
    counterpart = ranked[0] if ranked and asked.is_native_tool else None
    if counterpart and ask.translate:
        return counterpart
    raise Obstacle(
        Reason.VENDOR_UNSUPPORTED,
        f"“{target.title}” runs on {target.vendor}, which does not offer {asked.full_name}.",
        f"Pick {counterpart.full_name} instead."
        if counterpart
        else "Remove it from the agent, or bind an instance whose vendor offers it.",
    )


def _portable_config(config: Json, asked: Capability, counterpart: Capability) -> Json:
    """The settings that mean the same to both vendors. Limits always go along."""
    theirs = asked.config_schema["properties"]
    ours = counterpart.config_schema["properties"]
    return {
        name: value
        for name, value in config.items()
        if name in domains.LISTS
        or (name in ours and ours[name] == theirs.get(name) and name not in NOT_PORTABLE)
    }


def _check_gates(capability: Capability, requested: Json, target: Target) -> None:
    # A dial that is turned to “none” switches nothing else on.
    implied = [registry()[key] for key in capability.implies if requested.get("value") != "none"]
    for needed in (capability, *implied):
        if needed.fits(target) and not needed.allowed(target):
            subject = capability.label
            if needed is not capability:
                subject += f" needs {needed.label}, which"
            raise Obstacle(
                Reason.INSTANCE_GATE_OFF,
                f"{subject} is switched off on the instance “{target.title}”.",
                f"An operator can switch on {needed.full_name} in the Capabilities "
                f"section of the instance “{target.title}”.",
                on_instance=True,
            )


def _check_applies(capability: Capability, ask: Ask) -> None:
    if capability.voice_only and not ask.voice_call and ask.picks is not None:
        raise Obstacle(
            Reason.CONFLICT,
            f"{capability.label} applies to voice calls only.",
            "Start a voice call to use it.",
            by_design=True,
        )
    if capability.owns_turn and ask.picks is None:
        raise Obstacle(
            Reason.TURN_OWNED,
            f"{capability.label} takes the whole turn, so it fires only when picked explicitly.",
            "Pick it in the agent's Tools & Capabilities.",
            by_design=True,
        )
    if capability.is_native_tool and ask.tool_choice.mode == "none":
        raise Obstacle(
            Reason.CONFLICT,
            f"{capability.label} is withheld because the tool choice is “none”.",
            "Set the tool choice to “auto”.",
        )


def _check_support(capability: Capability, ask: Ask, target: Target) -> None:
    own = capability.provider is Provider.TURING
    if capability.key in target.abilities.unsupported:
        raise Obstacle(
            Reason.MODEL_UNSUPPORTED,
            f"{target.model} does not support {capability.label}.",
            f"Give “{target.title}” a model that does, or correct its model rules.",
            on_instance=True,
        )
    if own and (refusal := _no_functions(capability.label, target)):
        raise refusal
    if not own and capability.wires and target.wire not in capability.wires:
        raise Obstacle(
            Reason.VENDOR_UNSUPPORTED,
            f"The {target.wire} protocol cannot carry {capability.label}.",
            f"Use an instance whose wire is {' or '.join(capability.wires)}.",
            on_instance=True,
        )
    if isinstance(executor := ask.executors.get(capability.key), Obstacle):
        raise executor.with_traceback(None)
    needs_executor = own or (capability.executor_fix and not ask.verbatim)
    if (needs_executor and capability.key not in ask.executors) or not (own or capability.wires):
        raise Obstacle(
            Reason.EXECUTOR_UNAVAILABLE,
            f"Nothing on this server can run {capability.label}.",
            capability.executor_fix or "Remove it from the agent.",
        )


def _check_betas(capability: Capability, fragment: Fragment, target: Target) -> None:
    allowed = target.betas
    if allowed and (missing := ", ".join(sorted(set(fragment.betas) - allowed.names))):
        raise Obstacle(
            Reason.VENDOR_UNSUPPORTED,
            f"{capability.label} needs the beta {missing}, which is not sent to {target.vendor}.",
            f"If {target.vendor} accepts it, add {missing} to {allowed.setting} on the server.",
            on_instance=True,
        )


def _no_functions(label: str, target: Target) -> Obstacle | None:
    if target.abilities.tools != "none":
        return None
    return Obstacle(
        Reason.MODEL_UNSUPPORTED,
        f"{target.model} cannot call tools, so {label} is withheld.",
        f"Give “{target.title}” a model that can, or correct its model rules.",
        on_instance=True,
    )


def _domain_bounds(fallback: Capability, ask: Ask, target: Target) -> Iterator[Json]:
    """The domain lists of a function's native tools, which limit Turing's own tool too."""
    for tool in of_kind(Kind.TOOL):
        if tool.is_native_tool and tool.function == fallback.function:
            gate = target.gates.get(tool.key)
            picked = tool.key in (ask.picks or ())
            for config in (gate and gate.config, picked and ask.configs.get(tool.key)):
                if config:
                    yield {name: config[name] for name in domains.LISTS if name in config}
