"""The body of a Responses request."""

from capabilities.ask import ToolChoice
from capabilities.messages import Json, ToolSpec
from capabilities.plan import Request
from llm_instances.wires.base import Call
from llm_instances.wires.chat_shapes import given
from llm_instances.wires.openai_responses.history import input_items


def build(request: Request) -> Call:
    plan, sampling = request.plan, request.plan.sampling
    caching = "prompt-caching" in plan.active
    body: Json = {"model": plan.target.model, "input": input_items(request)}
    if request.system and caching:
        # The newest models place `instructions` after the input, outside the cached prefix.
        body["input"].insert(0, {"role": "system", "content": request.system})
    elif request.system:
        body["instructions"] = request.system
    if request.tools:
        body["tools"] = [_function(tool) for tool in request.tools]
    if request.tool_choice.mode != "auto" and (request.tools or "tools" in plan.fragment.body):
        body["tool_choice"] = _tool_choice(request.tool_choice)
    if plan.target.abilities.reasoning != "none":
        body["include"] = ["reasoning.encrypted_content"]
    if "stored-completions" not in plan.target.lacks:
        body["store"] = False
    if caching and request.cache_key:
        body["prompt_cache_key"] = request.cache_key
    if "safety-identifier" in plan.active and request.user:
        body["safety_identifier"] = request.user
    body |= given(
        temperature=sampling.temperature,
        top_p=sampling.top_p,
        max_output_tokens=sampling.max_output_tokens,
        stream=request.stream or None,
    )
    return Call("/responses", body)


def _function(tool: ToolSpec) -> Json:
    return {
        "type": "function",
        "name": tool.name,
        "description": tool.description,
        "parameters": {"type": "object", "properties": {}} | tool.parameters,
        # Left out, it means strict, which makes every optional parameter required.
        "strict": False,
    }


def _tool_choice(choice: ToolChoice) -> Json | str:
    return {"type": "function", "name": choice.name} if choice.mode == "named" else choice.mode
