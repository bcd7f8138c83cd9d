"""A neutral request as a generateContent call."""

from urllib.parse import quote

from capabilities.messages import Json
from capabilities.plan import Request
from llm_instances.wires.base import Call
from llm_instances.wires.chat_shapes import given
from llm_instances.wires.gemini.contents import contents, split_continuation
from llm_instances.wires.gemini.schemas import accepted

_MODES = {"none": "NONE", "required": "ANY", "named": "ANY"}


def model_path(model: str) -> str:
    return f"/models/{quote(model.removeprefix('models/'), safe='@')}"


def build(request: Request) -> Call:
    target = request.plan.target
    messages, token = split_continuation(request.messages)
    body: Json = {"contents": contents(messages, target.abilities)}
    if token:
        body["continuationToken"] = token
    if request.system:
        body["systemInstruction"] = {"parts": [{"text": request.system}]}
    if request.tools:
        declarations = [
            {
                "name": tool.name,
                "description": tool.description,
                "parametersJsonSchema": accepted(tool.parameters),
            }
            for tool in request.tools
        ]
        body["tools"] = [{"functionDeclarations": declarations}]
    if config := _tool_config(request):
        body["toolConfig"] = config
    if config := _generation_config(request):
        body["generationConfig"] = config
    method = "streamGenerateContent?alt=sse" if request.stream else "generateContent"
    return Call(f"{model_path(target.model)}:{method}", body)


def _tool_config(request: Request) -> Json:
    plan, choice = request.plan, request.tool_choice
    config: Json = {}
    # Gemini refuses a calling mode that has no declared function to apply to.
    if request.tools and choice.mode in _MODES:
        calling: Json = {"mode": _MODES[choice.mode]}
        if choice.mode == "named":
            calling["allowedFunctionNames"] = [choice.name]
        config["functionCallingConfig"] = calling
    provider_runs = any("computerUse" not in tool for tool in plan.fragment.body.get("tools", ()))
    # Mixing needs this flag, and just the models that cannot mix refuse it.
    if provider_runs and plan.target.abilities.mixes_native_and_own_tools:
        config["includeServerSideToolInvocations"] = True
    return config


def _generation_config(request: Request) -> Json:
    sampling = request.plan.sampling
    config: Json = {
        "temperature": sampling.temperature,
        "topP": sampling.top_p,
        "maxOutputTokens": sampling.max_output_tokens,
        "stopSequences": list(sampling.stop) or None,
    }
    # An image model draws unasked. The capability's fragment adds "IMAGE" to this list.
    if "gemini-image-generation" not in request.plan.target.abilities.unsupported:
        config["responseModalities"] = ["TEXT"]
    return given(**config)
