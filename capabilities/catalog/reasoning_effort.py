"""One reasoning dial for every wire that has any."""

from collections.abc import Callable

from capabilities.descriptor import BuildContext, Capability, Fragment, Kind, Provider, Triggers
from capabilities.messages import Json
from capabilities.verdicts import Obstacle, Reason, conflict

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
BUDGETS = dict(zip(EFFORTS, (0, 1024, 2048, 8192, 16384, 24576, 24576), strict=True))
CLAUDE_LEAST_BUDGET = 1024


def _builder(spell: Callable[[str, BuildContext], Json]) -> Callable[[BuildContext], Fragment]:
    """Make a fragment builder that picks the nearest accepted effort, and calls `spell`."""

    def build(context: BuildContext) -> Fragment:
        asked, model = context.config["value"], context.target.model
        if context.abilities.reasoning == "none":
            if asked == "none":
                return Fragment(reasoning=False)
            raise Obstacle(
                Reason.MODEL_UNSUPPORTED,
                f"{model} has no reasoning to steer.",
                "Use a reasoning model, or correct the instance's model rules.",
                on_instance=True,
            )
        effort, caveat = nearest_effort(asked, context.abilities.efforts), None
        if budget := _asked_budget(context):
            effort, caveat = _within_budget(budget, effort, context)
        elif effort != asked:
            caveat = Obstacle(
                Reason.MODEL_UNSUPPORTED,
                f"{model} has no effort “{asked}”, so it runs at “{effort}”.",
                f"Choose one of: {', '.join(context.abilities.efforts)}.",
            )
        caveat = caveat or _budget_caveat(effort, context)
        return Fragment(spell(effort, context), reasoning=effort != "none", caveat=caveat)

    return build


def nearest_effort(asked: str, accepted: tuple[str, ...]) -> str:
    # An operator's model rules may list anything, or nothing.
    known = [effort for effort in accepted if effort in EFFORTS] or [asked]
    # Only the very least reasoning rounds down to none at all.
    candidates = [e for e in known if e != "none" or asked in ("none", "minimal")] or known
    # It rounds up, which costs more than was asked, only where nothing is lower.
    lower = [effort for effort in candidates if EFFORTS.index(effort) <= EFFORTS.index(asked)]
    return max(lower, key=EFFORTS.index) if lower else min(candidates, key=EFFORTS.index)


def _asked_budget(context: BuildContext) -> int | None:
    """A client's thinking budget, unless it reaches the provider in the client's own words."""
    return None if context.ask.verbatim else context.ask.sampling.thinking_budget


def _tokens(effort: str, context: BuildContext) -> int:
    return 0 if effort == "none" else _asked_budget(context) or BUDGETS[effort]


def _within_budget(budget: int, most: str, context: BuildContext) -> tuple[str, Obstacle | None]:
    """The highest effort that a budget pays for, and a caveat if the model takes no budget."""
    if context.abilities.reasoning == "budget":
        return most, None
    paid = [e for e in EFFORTS[1 : EFFORTS.index(most) + 1] if BUDGETS[e] <= budget]
    thinking = tuple(effort for effort in context.abilities.efforts if effort != "none")
    effort = nearest_effort(paid[-1] if paid else "minimal", thinking or context.abilities.efforts)
    return effort, Obstacle(
        Reason.MODEL_UNSUPPORTED,
        f"{context.target.model} takes no thinking budget, so it runs at effort “{effort}”.",
        "Send an effort in place of the budget.",
    )


def _budget_caveat(effort: str, context: BuildContext) -> Obstacle | None:
    """A caveat if the output limit leaves less thinking budget than the effort asks for."""
    wanted = _tokens(effort, context)
    if context.abilities.reasoning != "budget" or not wanted:
        return None
    if context.target.family != "anthropic":
        if wanted <= BUDGETS["max"]:
            return None
        said = f"{context.target.model} thinks for at most {BUDGETS['max']} tokens."
        return Obstacle(Reason.MODEL_UNSUPPORTED, said, "Lower the budget.")
    if (budget := claude_budget(wanted, context)) == wanted:
        return None
    return conflict(
        f"Effort “{effort}” thinks for up to {wanted} tokens, but only {budget} fit below the "
        "output limit.",
        f"Raise the output limit above {wanted}, or lower the effort.",
    )


def claude_budget(wanted: int, context: BuildContext) -> int:
    """A thinking budget that fits below the caller's cap, which is never raised."""
    if (asked := _asked_budget(context)) and asked < CLAUDE_LEAST_BUDGET:
        raise conflict(
            f"Claude needs at least {CLAUDE_LEAST_BUDGET} tokens to think, but the budget is "
            f"{asked}, so thinking is off.",
            f"Raise the budget to {CLAUDE_LEAST_BUDGET}.",
        )
    cap = context.ask.sampling.max_output_tokens
    if cap is not None and cap <= CLAUDE_LEAST_BUDGET:
        raise conflict(
            f"Claude needs at least {CLAUDE_LEAST_BUDGET} tokens to think, but the output limit "
            f"is {cap}, so thinking is off.",
            f"Raise the output limit above {CLAUDE_LEAST_BUDGET}.",
        )
    cap = min(filter(None, (cap, context.abilities.max_output_tokens)), default=None)
    # Where the budget does not fit, half of the cap stays free for the answer.
    return wanted if cap is None or wanted < cap else max(CLAUDE_LEAST_BUDGET, cap // 2)


def _chat(effort: str, context: BuildContext) -> Json:
    if context.abilities.reasoning == "toggle":
        return {"thinking": {"type": "disabled" if effort == "none" else "enabled"}}
    return {"reasoning_effort": effort}


def _claude(effort: str, context: BuildContext) -> Json:
    if effort == "none":
        return {"thinking": {"type": "disabled"}}
    if context.abilities.reasoning == "budget":
        budget = claude_budget(_tokens(effort, context), context)
        return {"thinking": {"type": "enabled", "budget_tokens": budget}}
    return {
        "thinking": {"type": "adaptive", "display": "summarized"},
        "output_config": {"effort": effort},
    }


def _converse(effort: str, context: BuildContext) -> Json:
    if context.target.family == "anthropic":
        fields = _claude(effort, context)
    elif effort == "none":
        return {}
    elif context.abilities.tool_versions.get(REASONING_EFFORT.key) == "outputConfig":
        return {"outputConfig": {"effort": effort}}
    else:
        fields = {"reasoningConfig": {"type": "enabled", "maxReasoningEffort": effort}}
    return {"additionalModelRequestFields": fields}


def _gemini(effort: str, context: BuildContext) -> Json:
    config: Json = {"includeThoughts": effort != "none"}
    if context.abilities.reasoning == "budget" or effort == "none":
        config["thinkingBudget"] = min(_tokens(effort, context), BUDGETS["max"])
    else:
        config["thinkingLevel"] = effort.upper()
    return {"generationConfig": {"thinkingConfig": config}}


def _ollama(effort: str, context: BuildContext) -> Json:
    graded = context.abilities.reasoning == "effort" and effort != "none"
    return {"think": effort if graded else effort != "none"}


REASONING_EFFORT = Capability(
    key="reasoning-effort",
    label="Reasoning Effort",
    description="How hard the model thinks before it answers.",
    kind=Kind.REQUEST_OPTION,
    provider=Provider.ANY,
    category="Reasoning",
    options=EFFORTS,
    wires={
        "openai-responses": _builder(lambda effort, _: {"reasoning": {"effort": effort}}),
        "openai-chat": _builder(_chat),
        "anthropic": _builder(_claude),
        "bedrock-converse": _builder(_converse),
        "gemini": _builder(_gemini),
        "ollama": _builder(_ollama),
    },
    implies=("anthropic-extended-thinking",),
    triggers=Triggers(
        fields=(
            *("reasoning.effort", "reasoning_effort", "output_config.effort", "thinking", "think"),
            "generationConfig.thinkingConfig",
            "additionalModelRequestFields.thinking",
            "additionalModelRequestFields.output_config.effort",
            "additionalModelRequestFields.reasoningConfig",
            "outputConfig.effort",
        )
    ),
)
