"""The values of X-Gateway-Degraded."""

import re
from collections.abc import Iterable, Mapping

from capabilities.verdicts import Status, Verdict
from llm_instances.wires.dialect import Feature, Prompt
from turing.core.problems import Problem
from turing.gateway.models import Key

HEADER = "x-gateway-degraded"
SEARCH = "server_tool_web_search"
SEARCH_DROPPED = f"{SEARCH}_dropped"
SEARCH_REPLACED = f"{SEARCH}_replaced"
SEARCH_UNAVAILABLE = f"{SEARCH}_unavailable"
STATE_DROPPED = "reasoning_state_dropped"
MAX_ENTRIES = 50

# What a client can tell its users. The docs' table is made from this.
MESSAGES = {
    SEARCH_DROPPED: "This model could not search the web, so it answered without searching.",
    SEARCH_REPLACED: "The gateway searched the web for this model, in place of its provider.",
    "extended_thinking_dropped": "This model could not think at length, so it answered directly.",
    "prompt_caching_dropped": "The prompt was not cached, so the call may be slower and cost more.",
    "anthropic_beta_dropped": "A beta feature that the request named is not available here.",
    STATE_DROPPED: "The model goes on without the reasoning behind its tool calls, which is not "
    "stored. Send all of a `/v1/responses` reply's output items back unchanged, with the same key, "
    "or let it be stored.",
    "NAME_dropped": "The tool or parameter NAME could not be passed on, and was left out.",
    "NAME_adjusted": "NAME applied, but not quite as asked: a lower cap, say, or a nearby effort.",
    "NAME_replaced": "The gateway's own tool did the job of the hosted tool NAME.",
    "others_dropped": f"More was left out than the header's {MAX_ENTRIES} entries can list.",
    SEARCH_UNAVAILABLE: "No instance of this model offers web search. Retrying will not help.",
}

# By header value: why, and how to fix it.
Losses = dict[str, str]


def dropped(name: str) -> str:
    return f"{_stem(name)}_dropped"


def adjusted(name: str) -> str:
    return f"{_stem(name)}_adjusted"


def replaced(name: str) -> str:
    return f"{_stem(name)}_replaced"


def of_names(names: Iterable[str], why: str) -> Losses:
    return dict.fromkeys(map(dropped, names), why)


def of_prompt(prompt: Prompt, why: str, told: Losses) -> Losses:
    """What reading a prompt lost, less the settings of whatever is `told` of as dropped whole."""
    within = [
        name
        for feature, names in prompt.lost_within.items()
        if dropped(feature) not in told
        for name in names
    ]
    lost = of_names([*prompt.lost, *within], why)
    return lost | dict.fromkeys(map(adjusted, prompt.adjusted), why)


def of_verdicts(verdicts: Iterable[Verdict], wanted: Mapping[str, Feature]) -> Losses:
    losses = {}
    for verdict in verdicts:
        name = wanted[verdict.key].name if verdict.key in wanted else verdict.key
        spell = dropped if verdict.status is Status.DROPPED else adjusted
        losses[spell(name)] = f"{verdict.message} {verdict.fix}".strip()
    return losses


def header(losses: Losses) -> dict[str, str]:
    known = list(MESSAGES)
    values = sorted(losses, key=lambda value: known.index(value) if value in known else len(known))
    if len(values) > MAX_ENTRIES:
        values[MAX_ENTRIES - 1 :] = ["others_dropped"]
    return {HEADER: ", ".join(values)} if values else {}


def real(losses: Losses) -> Losses:
    """Without the tools that Turing filled in. A setting that one ignores is a loss of its own."""
    return {value: why for value, why in losses.items() if not value.endswith("_replaced")}


def accept(key: Key, losses: Losses) -> None:
    """Raise a 400 if the key is strict and anything would be lost."""
    if key.strict and (losses := real(losses)):
        why = " ".join(f"{value}: {why}" for value, why in list(losses.items())[:MAX_ENTRIES])
        detail = f"This key is strict, so nothing may be left out. {why}"
        raise Problem(400, "capability_dropped", detail, headers=header(losses))


def _stem(name: str) -> str:
    # Clients choose these names, and a header must stay one line of plain words.
    return re.sub(r"[^A-Za-z0-9]+", "_", name[:60]).strip("_") or "unnamed"
