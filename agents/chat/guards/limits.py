"""How much one turn may do. Each finish reason is the name of the agent's setting."""

from msgspec.structs import replace

from agents.chat.contract import ChatReply
from agents.models import Agent
from capabilities.messages import ToolResult
from capabilities.verdicts import Reason, Status, Verdict

TIME = "max_seconds"
_UNITS = {
    "max_iterations": "model calls",
    "max_tool_calls": "tool calls",
    "max_turn_tokens": "tokens",
    TIME: "seconds",
}


def breach(agent: Agent, model_calls: int, reply: ChatReply, earlier_tokens: int = 0) -> str:
    """Which limit going on would break, if any. `reply` has the calls that are about to run."""
    if model_calls >= agent.max_iterations:
        return "max_iterations"
    if len(reply.tool_calls) > agent.max_tool_calls:
        return "max_tool_calls"
    if (
        earlier_tokens + reply.usage.input_tokens + reply.usage.output_tokens
        >= agent.max_turn_tokens
    ):
        return "max_turn_tokens"
    return ""


def describe(agent: Agent, limit: str) -> str:
    return f"the turn reached its limit of {_UNITS[limit]} ({getattr(agent, limit):,})"


def cut(result: ToolResult, most: int) -> Verdict | None:
    """Shorten a result. Its sources and its files get as much text again, between them."""
    size = max(len(result.text), sum(len(item.text) for item in result.sources + result.files))
    if size <= most:
        return None
    if len(result.text) > most:
        result.text = f"{result.text[:most]}\n[Cut: the result has {len(result.text)} characters.]"
    share = most // max(1, sum(bool(item.text) for item in result.sources + result.files))
    result.sources = [replace(source, text=source.text[:share]) for source in result.sources]
    result.files = [replace(file, text=file.text[:share]) for file in result.files]
    return Verdict(
        f"result-size:{result.name}",
        Status.ACTIVE,
        Reason.CONFLICT,
        f"A result of {result.name} was cut from {size:,} to {most:,} characters.",
        "Raise “Max result characters” in the agent's settings, or have the tool return less.",
    )
