"""A gated generateContent body, made right for Gemini or Vertex AI."""

from collections.abc import Mapping

from capabilities.descriptor import merge
from capabilities.messages import Json, Message
from capabilities.plan import Plan
from capabilities.registry import registry
from llm_instances.wires.chat_shapes import given
from llm_instances.wires.dialect import RequestedFeatures
from llm_instances.wires.fields import without
from llm_instances.wires.gemini.inbound.calls import is_signed_by_google, read_call
from llm_instances.wires.gemini.inbound.features import EFFORT, IMAGES, SAMPLING, media_type
from llm_instances.wires.gemini.inbound.prompt import calls_by_turn
from llm_instances.wires.gemini.inbound.tools import fit_tools
from llm_instances.wires.gemini.request import PLACEHOLDER_SIGNATURE, sampling_config


def fit_body(
    body: Json, features: RequestedFeatures, plan: Plan, saved: Mapping[str, Message]
) -> list[str]:
    for name in ("model", "stream"):  # the path says both
        body.pop(name, None)
    _fit_contents(body, features, plan, saved)
    _fit_thinking(body, features, plan)
    config = without(body.pop("generationConfig", {}), *SAMPLING.values())
    config |= sampling_config(plan.sampling)
    lost = fit_tools(body, features, plan) + _keep_from_drawing(config, features, plan)
    body |= given(generationConfig=config or None)
    return lost


def _fit_thinking(body: Json, features: RequestedFeatures, plan: Plan) -> None:
    """Respell a level for a model that takes only a budget."""
    config, fragment = body.get("generationConfig", {}), plan.fragments.get(EFFORT)
    takes_budget = plan.target.abilities.reasoning == "budget"
    if fragment and takes_budget and "thinkingLevel" in config.get("thinkingConfig", ()):
        body["generationConfig"] = without(config, "thinkingConfig")
        body |= merge(merge(body, fragment.body), features.wanted[EFFORT].extras)


def _keep_from_drawing(config: Json, features: RequestedFeatures, plan: Plan) -> list[str]:
    """An image model draws unasked, so a closed gate has to tell it not to."""
    target = plan.target
    if IMAGES in target.abilities.unsupported or "responseModalities" in config:
        return []
    if IMAGES not in features.wanted and registry()[IMAGES].allowed(target):
        return []
    config["responseModalities"] = ["TEXT"]
    return [] if IMAGES in features.wanted else ["image_generation"]


def _fit_contents(
    body: Json, features: RequestedFeatures, plan: Plan, saved: Mapping[str, Message]
) -> None:
    changed: dict[int, Json] = {}  # by the identity of the client's part
    for first, *others in calls_by_turn(body["contents"]):
        for part in (first, *others):
            if "thoughtSignature" in part and not is_signed_by_google(part):
                changed[id(part)] = without(part, "thoughtSignature")
        if not is_signed_by_google(first) and (signature := _signature(first, plan, saved)):
            changed[id(first)] = first | {"thoughtSignature": signature}
    if "image" in features.inputs and not plan.fires("image-input"):
        for part in (part for content in body["contents"] for part in content.get("parts", ())):
            if media_type(part.get("inlineData") or part.get("fileData", {})).startswith("image/"):
                changed[id(part)] = {"text": "[An image is not shown to you.]"}
    if changed:
        body["contents"] = [
            content | {"parts": [changed.get(id(part), part) for part in content.get("parts", ())]}
            for content in body["contents"]
        ]


def _signature(part: Json, plan: Plan, saved: Mapping[str, Message]) -> str:
    """For a turn's first call: Gemini's own, which the client let go, or else a stand-in."""
    if saved and (made := saved.get(read_call(part).id)) and made.echo:
        first: Json = next((item for item in made.echo.items if "functionCall" in item), {})
        if signature := first.get("thoughtSignature"):
            return str(signature)
    is_needed = plan.target.abilities.reasoning == "effort" or "thoughtSignature" in part
    return PLACEHOLDER_SIGNATURE if is_needed else ""
