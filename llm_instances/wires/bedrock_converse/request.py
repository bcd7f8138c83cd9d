"""The body of a Converse request."""

from urllib.parse import quote

from capabilities.messages import Json, ToolSpec
from capabilities.plan import Plan, Request
from llm_instances.wires.anthropic.caching import last_user_messages
from llm_instances.wires.anthropic.thinking import max_tokens
from llm_instances.wires.base import Call
from llm_instances.wires.bedrock_converse.conversation import ConverseTurns
from llm_instances.wires.chat_shapes import given
from llm_instances.wires.fields import only

# Converse refuses tool blocks in a request that declares no tools, and has no choice "none".
_NO_TOOLS = ToolSpec("no_tools", "No tool is available now. Never call this one.", {})


def build(request: Request) -> Call:
    plan = request.plan
    body: Json = {"messages": ConverseTurns(request).written()}
    if request.system.strip():
        body["system"] = [{"text": request.system}]
    if inference := _inference(plan):
        body["inferenceConfig"] = inference
    if tools := _tool_config(request, body["messages"]):
        body["toolConfig"] = tools
    if "prompt-caching" in plan.active:
        _add_cache_points(body, plan)
    action = "converse-stream" if request.stream else "converse"
    return Call(f"/model/{quote(plan.target.model, safe='')}/{action}", body)


def counting(call: Call) -> Call:
    counted = only(
        call.body or {}, "messages", "system", "toolConfig", "additionalModelRequestFields"
    )
    return Call("/count-tokens", {"input": {"converse": counted}})


def _inference(plan: Plan) -> Json:
    sampling, is_claude = plan.sampling, plan.target.family == "anthropic"
    config = {
        "maxTokens": max_tokens(plan) if is_claude else sampling.max_output_tokens,
        "temperature": sampling.temperature,
        "topP": sampling.top_p,
        "stopSequences": list(sampling.stop) or None,
    }
    return given(**config)


def _tool_config(request: Request, messages: list[Json]) -> Json | None:
    choice = request.tool_choice
    if not request.tools or choice.mode == "none":
        has_calls = any("toolUse" in block for m in messages for block in m["content"])
        return {"tools": [_tool(_NO_TOOLS)]} if has_calls else None
    config: Json = {"tools": [_tool(tool) for tool in request.tools]}
    if choice.forces:
        config["toolChoice"] = {"tool": {"name": choice.name}} if choice.name else {"any": {}}
    return config


def _tool(tool: ToolSpec) -> Json:
    schema = {"json": {"type": "object", "properties": {}, **tool.parameters}}
    description = tool.description or tool.name  # an empty one is refused
    return {"toolSpec": {"name": tool.name, "description": description, "inputSchema": schema}}


def _add_cache_points(body: Json, plan: Plan) -> None:
    point = {"type": "default"}
    places = [body["messages"][index]["content"] for index in last_user_messages(body["messages"])]
    if plan.target.family == "anthropic":
        places.append(body.get("toolConfig", {}).get("tools"))
        if plan.active["prompt-caching"].get("ttl") == "1h":
            point["ttl"] = "1h"
    else:
        # Nova takes a cache point only after text.
        places = [blocks for blocks in places if "text" in blocks[-1]]
    for blocks in filter(None, (*places, body.get("system"))):
        blocks.append({"cachePoint": point})
