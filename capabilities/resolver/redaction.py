"""What changes when the provider is sent placeholders in place of personal data."""

from capabilities.resolver.selection import Selection
from capabilities.verdicts import Obstacle, Reason, Status, conflict

SWITCH_OFF = "switch off “Redact personal data” in the agent's settings."


def withhold_unmaskable(selection: Selection) -> None:
    """Drop what would carry personal data in a form that cannot be masked."""
    if not selection.ask.redacts:
        return
    for entry in selection.entries:
        tool = entry.capability
        if tool.voice_only or tool.function in ("computer_use", "browser", "speech_to_text"):
            message = f"{tool.label} is withheld: sound and screenshots cannot be masked."
            selection.drop(entry.key, conflict(message, f"Unpick it, or {SWITCH_OFF}"))


def mention_masking(selection: Selection) -> None:
    """Record in the verdicts which tools and inputs are affected by masking."""
    if not selection.ask.redacts:
        return
    for entry in selection.firing:
        if entry.is_built_in and not entry.capability.executor_fix:
            was = selection.verdicts[entry.key]
            message = f"{entry.capability.label} sees placeholders in place of personal data."
            fix = f"Give this job to a tool on your own servers, or {SWITCH_OFF}"
            if was.reason:
                message, fix = f"{was.message} {message}", f"{was.fix} {fix}"
            why = Obstacle(was.reason or Reason.CONFLICT, message, fix)
            selection.record(entry.key, was.status, why, was.replaced_by)
    inputs, fix = selection.ask.inputs, f"Send text instead, or {SWITCH_OFF}"
    if "image" in inputs:
        selection.drop(
            "image-input", conflict("Images cannot be masked, so they are left out.", fix)
        )
    if "scan" in inputs:
        message = "A PDF can be masked only as text, and one here has none."
        selection.drop("pdf-input", conflict(message, fix))
    elif "pdf" in inputs:
        message = "PDFs go as extracted text, without images or layout, so that they can be masked."
        selection.record("pdf-input", Status.REPLACED, conflict(message, fix))
