"""Whether a conversation's attachments go to the code container of a provider."""

from capabilities.registry import STORING, registry
from capabilities.resolver.selection import Selection
from capabilities.verdicts import Obstacle, Reason

KEY = "container-files"


def resolve_container_files(selection: Selection) -> str:
    """Give the verdict, if there is anything to send. Returns how the files go, or ""."""
    tools = (entry.capability for entry in selection.firing)
    tool = next((tool for tool in tools if tool.takes_files), None)
    if not tool or "document" not in selection.ask.inputs:
        return ""
    target, storing = selection.target, registry()[STORING]
    if tool.takes_files == "upload" and not storing.allowed(target):
        veto = Obstacle(
            Reason.INSTANCE_GATE_OFF,
            f"{tool.label} is sent no attachments: {target.vendor} would store them, and "
            f"{storing.label} is switched off on the instance “{target.title}”.",
            "Pick Turing Code Interpreter (turing-code-interpreter) in its place, or have an "
            f"operator switch on {storing.full_name}.",
            on_instance=True,
        )
        selection.drop(KEY, veto)
        return ""
    selection.accept(KEY, f"Sending attachments to {tool.label}")
    return tool.takes_files
