"""What one instance would do with a client's request, as the resolver decides it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from weakref import WeakKeyDictionary

from agents.tools.registry import executors, for_team
from capabilities.ask import Ask, AttachedTools, ExecutorStatuses
from capabilities.catalog.turing_tools import FILLS_IN
from capabilities.descriptor import Kind
from capabilities.messages import Json
from capabilities.parameters import JSON_MODE
from capabilities.plan import TOOL_SEARCH, Plan
from capabilities.registry import find, registry
from capabilities.resolver import resolve
from capabilities.resolver.filling import STAND_INS, may_fill_in
from capabilities.target import Target
from capabilities.verdicts import Status
from llm_instances.connection import Connection
from llm_instances.wires.dialect import AUDIO, USER_IDS, Dialect, Feature, RequestedFeatures, encode
from turing.core import config_cache, heavy
from turing.gateway import losses
from turing.gateway.losses import Losses

FUNCTIONS, SCHEMA = "tools", "structured-outputs"
# The hosted tools whose work has a shape in every dialect that can ask for them.
PORTABLE = frozenset({*STAND_INS, "code_execution", TOOL_SEARCH})
# Settings that say no more than leaving them out.
USUAL = ("medium", "bm25")
# Of the JSON that they were made from, which takes some ten times as much once it is parsed.
KEPT_BYTES = 4 * 2**20
LEAST_BYTES = 1024


@dataclass(frozen=True)
class InstancePlan:
    """How one instance would serve a request, and what the client would lose."""

    plan: Plan
    passthrough: bool
    betas: tuple[str, ...]
    losses: Losses
    # How many tools, inputs and output formats it drops. A tool that is filled in counts a little.
    essential_losses: float
    fills_in: bool = False


class _Plans:
    """Clients repeat themselves, so plans are cached."""

    def __init__(self) -> None:
        self.of: WeakKeyDictionary[Connection, dict[bytes, InstancePlan]] = WeakKeyDictionary()
        self.size = 0

    def keep(self, connection: Connection, signature: bytes, plan: InstancePlan) -> None:
        if (size := max(len(signature), LEAST_BYTES)) > KEPT_BYTES:
            return
        if self.size + size > KEPT_BYTES:
            self.of.clear()
            self.size = 0
        self.of.setdefault(connection, {})[signature] = plan
        self.size += size


_plans = _Plans()


async def plan_for(
    dialect: Dialect,
    features: RequestedFeatures,
    connection: Connection,
    before_heavy: Callable[[], Awaitable[None]],
    translate: bool = False,
    team_id: str = "",
) -> InstancePlan:
    """Plan a request on one instance. `before_heavy` may refuse one that would take long."""
    # Which services may fill in for a hosted tool depends on the team.
    is_hosted = not _web_tools().isdisjoint(features.wanted)
    signature = encode(
        (
            (dialect.wire, translate, team_id if is_hosted else ""),
            [(key, w.name, w.value, w.on_other_vendor) for key, w in features.wanted.items()],
            [wanted.name for wanted in features.refused],
            [tool.name for tool in features.tools],
            (
                features.tool_choice,
                features.sampling,
                sorted(features.inputs),
                features.betas,
                not features.resumes,
                features.choices,
                features.deferred,
                not features.end_user,
            ),
        )
    )
    if plan := _plans.of.get(connection, {}).get(signature):
        return plan
    stand_ins = await _stand_ins(connection.target, team_id) if is_hosted else {}
    choose = partial(_choose_plan, dialect, features, connection.target, translate, stand_ins)
    if heavy.is_heavy(signature):
        await before_heavy()
        plan = await heavy.run(choose)
    else:
        plan = choose()
    _plans.keep(connection, signature, plan)
    return plan


@cache
def _web_tools() -> frozenset[str]:
    return frozenset(key for key, tool in registry().items() if tool.function in STAND_INS)


async def _stand_ins(target: Target, team_id: str) -> ExecutorStatuses:
    """How it is with those of Turing's tools that may fill in on this target."""
    keys = [tool.key for tool in STAND_INS.values() if may_fill_in(tool, target)]
    found = {k: await config_cache.cached(("executor", k), executors()[k].status) for k in keys}
    return for_team(found, team_id)


def _choose_plan(
    dialect: Dialect,
    features: RequestedFeatures,
    target: Target,
    translate: bool,
    stand_ins: ExecutorStatuses,
) -> InstancePlan:
    planned = partial(_planned, dialect, features, target, stand_ins)
    inline = bool(features.tools) and target.abilities.tools == "inline"
    too_many = features.choices > target.abilities.max_choices  # which translation then refuses
    if target.wire == dialect.wire and not (inline or translate or too_many):
        direct = planned(passthrough=True)
        if direct.fills_in:  # which takes the neutral form
            filled = planned(passthrough=False)
            return filled if filled.fills_in else planned(passthrough=True, may_fill=False)
        # Only a translated request can carry a PDF's text, and only a direct one can resume.
        if "pdf" not in features.inputs or direct.plan.fires("pdf-input") or features.resumes:
            return direct
    return planned(passthrough=False)


def _planned(
    dialect: Dialect,
    features: RequestedFeatures,
    target: Target,
    stand_ins: ExecutorStatuses,
    *,
    passthrough: bool,
    may_fill: bool = True,
) -> InstancePlan:
    wanted, lost = dict(features.wanted), Losses()
    if not passthrough:
        wanted, lost = _translatable(
            features, target, on_other_vendor=target.family != dialect.family
        )
    ask = _ask(features, wanted, passthrough)
    # Turing's tools cannot take part in a history that the provider holds.
    plan = resolve(
        replace(ask, fills_in=may_fill and not features.resumes, executors=stand_ins), target
    )
    filled = [verdict for verdict in plan.degraded if verdict.replaced_by in stand_ins]
    lost |= {losses.replaced(wanted[v.key].name): f"{v.message} {v.fix}" for v in filled}

    # A pick that another vendor's tool carries out in full is no loss.
    short = [
        verdict
        for verdict in plan.degraded
        if not verdict.replaced_by
        or plan.fragments[verdict.key].caveat
        or _loses_settings(wanted[verdict.key], plan.active.get(verdict.replaced_by, {}))
    ]
    lost |= losses.of_verdicts(short, wanted)
    lost |= losses.of_names((w.name for w in features.refused), "Turing cannot gate or serve it.")
    betas = tuple(b for b in features.betas if passthrough and _allows_beta(plan, b))
    if refused := [beta for beta in features.betas if beta not in betas]:
        lost |= losses.of_names(["anthropic_beta"], f"Not sent: {', '.join(refused)[:300]}.")
    gone = {verdict.key for verdict in plan.dropped}
    gone |= {key for key, asked in features.wanted.items() if losses.dropped(asked.name) in lost}
    return InstancePlan(
        plan,
        passthrough,
        betas,
        lost,
        sum(map(_is_essential, gone)) + len(filled) / 10,
        bool(filled),
    )


def _loses_settings(asked: Feature, config: Json) -> bool:
    """Whether another vendor's tool, with this config, lacks a setting of the one asked for."""
    settings = asked.value.items() if isinstance(asked.value, dict) else ()
    kept = {*config, "citations"} if FILLS_IN in config else config  # Turing's tools always cite
    return any(value and value not in USUAL and name not in kept for name, value in settings)


def _is_essential(key: str) -> bool:
    """Whether the key is of a tool, an input or an output format, and not of a mere parameter."""
    is_tool = key == FUNCTIONS or ((found := find(key)) is not None and found.kind is Kind.TOOL)
    return is_tool or key.endswith("-input") or key == SCHEMA


def _translatable(
    features: RequestedFeatures, target: Target, *, on_other_vendor: bool
) -> tuple[dict[str, Feature], Losses]:
    wanted: dict[str, Feature] = {}
    lost: list[str] = []
    for key, asked in features.wanted.items():
        capability = find(key)
        is_tool = capability and capability.kind is Kind.TOOL
        stays_home = capability and is_tool and capability.function not in PORTABLE
        if stays_home or (key == AUDIO and not target.abilities.audio):
            lost.append(asked.name)
        elif key == JSON_MODE and has_only_json_mode(target):
            wanted[key] = asked
        elif (on_other_vendor or is_tool or not capability) and asked.on_other_vendor is not None:
            others = asked.on_other_vendor
            offered = [other for other in others if registry()[other].fits(target)] or others
            wanted |= {other: replace(asked, value=others[other]) for other in offered}
            lost += [] if asked.on_other_vendor else [asked.name]
        else:
            wanted.setdefault(key, asked)
    # The usage row has the end user in any case. Another host of a protocol may refuse the field.
    for key in USER_IDS if features.end_user and target.defines_wire else ():
        option = registry()[key]
        if (
            option.fits(target)
            and option.allowed(target)
            and key not in target.abilities.unsupported
        ):
            wanted.setdefault(key, Feature("user"))
    return wanted, losses.of_names(lost, "The model's own protocol has no way to ask for it.")


def has_only_json_mode(target: Target) -> bool:
    """Whether the model takes JSON mode but no schema. The gate on schemas binds both."""
    return JSON_MODE in target.abilities.parameters and registry()[SCHEMA].allowed(target)


def _ask(features: RequestedFeatures, wanted: dict[str, Feature], passthrough: bool) -> Ask:
    known = {key: (found.kind, w.value) for key, w in wanted.items() if (found := find(key))}
    tools = {key: value for key, (kind, value) in known.items() if kind is Kind.TOOL}
    configs = {key: value for key, value in tools.items() if isinstance(value, dict)}
    names = tuple(tool.name for tool in features.tools)
    attached = AttachedTools(FUNCTIONS, "The request's tools", names)
    if features.deferred and not passthrough:
        attached = replace(attached, searchable=True)
        loaded = {"alwaysLoaded": [name for name in names if name not in features.deferred]}
        searches = (key for key in tools if (tool := find(key)) and tool.function == TOOL_SEARCH)
        configs |= {key: configs.get(key, {}) | loaded for key in searches}
    return Ask(
        picks=tuple(tools),
        configs=configs,
        options={key: value for key, (_, value) in known.items() if key not in tools},
        attached=(attached,) if names else (),
        tool_choice=features.tool_choice,
        sampling=features.sampling,
        inputs=features.inputs,
        translate=True,
        verbatim=passthrough,
    )


def _allows_beta(plan: Plan, beta: str) -> bool:
    """Whether to send a beta header. Only an unknown, vetoed or dropped one is held back."""
    closed = {key for key, gate in plan.target.gates.items() if not gate.enabled}
    closed |= {verdict.key for verdict in plan.verdicts if verdict.status is Status.DROPPED}
    known = plan.target.betas
    return (known is None or beta in known.names) and not any(
        beta.startswith(registry()[key].triggers.betas) for key in closed if key in registry()
    )
