"""Fit a request that passes through to a host which speaks another vendor's protocol.

Its client knows that vendor's limits, and not this host's. Values are changed in place. Whatever
else must change is left to translation, which fits all of it.
"""

from capabilities.messages import Json
from capabilities.plan import Plan, Request
from capabilities.resolver.limits import STOP
from llm_instances.wires.dialect import RequestedFeatures
from llm_instances.wires.fitting.media import prepare_media
from llm_instances.wires.fitting.tools import fitted_schema
from turing.core.problems import Problem
from turing.gateway.request import GatewayRequest


def fit_values(body: Json, features: RequestedFeatures, plan: Plan) -> None:
    """Write the sampling values that the Plan brought within range."""
    asked, planned = features.sampling, plan.sampling
    if asked == planned:
        return
    for key, before, after in (
        ("temperature", asked.temperature, planned.temperature),
        ("top-p", asked.top_p, planned.top_p),
        (STOP, [*asked.stop], [*planned.stop]),
    ):
        if before != after and (name := features.wanted[key].name) in body:
            body[name] = after


async def needs_translation(incoming: GatewayRequest, plan: Plan) -> bool:
    """Whether the host would refuse the request's tools, files, stops or last turn as they are."""
    features, abilities = incoming.features, plan.target.abilities
    if features.resumes:
        return False
    if features.sampling.stop and _needs_cutting(incoming, plan):
        return True
    if plan.target.defines_wire:
        return False
    if plan.withheld_tools or (abilities.prefill == "never" and _ends_in_prefill(incoming.body)):
        return True
    if any(fitted_schema(tool.parameters, abilities) for tool in features.tools):
        return True
    if not (features.inputs and abilities.image_types):
        return False
    try:
        return await prepare_media(Request(plan=plan, messages=incoming.prompt.messages))
    except Problem:  # it cannot be translated, so the host is the judge
        return False


def _needs_cutting(incoming: GatewayRequest, plan: Plan) -> bool:
    """Whether Turing must stop the reply itself, and can at no greater loss."""
    if all(verdict.key != STOP for verdict in plan.degraded):
        return False
    try:
        return not incoming.prompt.essential_losses
    except Problem:  # it cannot be translated
        return False


def _ends_in_prefill(body: Json) -> bool:
    match body.get("messages"):
        case [*_, {"role": "assistant", "content": str()} as last]:
            return not last.get("prefix")  # Mistral's own way to ask for one
    return False
