"""Calls that wait for a person."""

from capabilities.messages import ToolCall
from capabilities.verdicts import Reason, Status, Verdict


def nobody_to_ask(call: ToolCall) -> Verdict:
    return Verdict(
        f"approval:{call.name}",
        Status.DROPPED,
        Reason.CONFLICT,
        f"A call of {call.name} was declined: it needs approval, and nobody can give it here.",
        "Use the playground or the agent's chat endpoint, where a turn can wait for a person.",
    )
