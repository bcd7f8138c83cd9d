"""Anthropic's Messages protocol. Cloud hosts rewrite its paths and move `model` into them."""

from capabilities.messages import File
from capabilities.plan import Plan, Request
from llm_instances.wires.anthropic.computer import read_actions
from llm_instances.wires.anthropic.reply import MessagesDecoder
from llm_instances.wires.anthropic.request import build, counting, with_breakpoints
from llm_instances.wires.anthropic.thinking import must_skip_thinking
from llm_instances.wires.anthropic.turns import is_citable
from llm_instances.wires.base import Call, Wire


class Messages(Wire):
    def encode(self, request: Request) -> Call:
        call = super().encode(request)
        body = call.body or {}
        if must_skip_thinking(request):
            del body["thinking"]
        if (caching := request.plan.active.get("prompt-caching")) is not None:
            call.body = with_breakpoints(body, caching.get("ttl"))
        return call

    def takes_system(self, plan: Plan, ends_user_turn: bool) -> bool:
        target = plan.target
        is_known = target.abilities.late_system_messages and target.vendor == "Anthropic"
        return is_known and ends_user_turn

    def carries(self, file: File, plan: Plan) -> bool:
        return bool(file.upload_id) or super().carries(file, plan) or is_citable(file, plan)


ANTHROPIC = Messages(
    id="anthropic",
    family="anthropic",
    build=build,
    counting=counting,
    decoder=MessagesDecoder,
    read_actions=read_actions,
)
