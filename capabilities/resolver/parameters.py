"""The resolver's last pass: sampling, tool choice and inputs, given what fires."""

from dataclasses import replace

from capabilities.ask import AUTO, Sampling, ToolChoice
from capabilities.resolver.selection import Selection
from capabilities.target import When
from capabilities.verdicts import Obstacle, Reason, Status, conflict

SCHEMA = "structured-outputs"


def resolve_sampling(selection: Selection) -> Sampling:
    sampling, abilities = selection.ask.sampling, selection.target.abilities
    for key, value in (("temperature", sampling.temperature), ("top-p", sampling.top_p)):
        if value is None:
            continue
        if obstacle := _refusal(selection, abilities.sampling, key):
            selection.drop(key, obstacle)
            sampling = replace(sampling, temperature=None, top_p=None)
        else:
            selection.accept(key, key.capitalize())
    if None not in (sampling.temperature, sampling.top_p) and not abilities.temperature_with_top_p:
        message = f"{selection.target.model} refuses top-p beside a temperature, so it is left out."
        selection.drop("top-p", conflict(message, "Set only one of the two."))
        sampling = replace(sampling, top_p=None)
    if sampling.max_output_tokens is not None:
        most, caveat = abilities.max_output_tokens, None
        if most and sampling.max_output_tokens > most:
            caveat = Obstacle(
                Reason.MODEL_UNSUPPORTED,
                f"{selection.target.model} writes at most {most} tokens, so that is the limit.",
                f"Lower the output limit to {most}.",
            )
            sampling = replace(sampling, max_output_tokens=most)
        selection.accept("max-output-tokens", "The output limit", caveat)
    return sampling


def resolve_tool_choice(selection: Selection) -> ToolChoice:
    choice, abilities = selection.ask.tool_choice, selection.target.abilities
    if choice == AUTO:
        return choice
    obstacle = None
    if choice.forces:
        names = selection.own_tool_names
        named = choice.mode == "named"
        if not (choice.name in names if named else names or selection.native_tools):
            obstacle = conflict(
                f"The tool choice needs {choice.name or 'a tool'}, which is not being sent.",
                "Add the tool, or set the tool choice to “auto”.",
            )
        elif not (names or abilities.forces_native_tools):
            obstacle = Obstacle(
                Reason.VENDOR_UNSUPPORTED,
                f"{selection.target.model} cannot be made to use one of its native tools.",
                "Set the tool choice to “auto”, and ask for the tool in the system prompt.",
            )
        else:
            when = abilities.named_tool_choice if named else abilities.required_tool_choice
            obstacle = _refusal(selection, when, "a forced tool choice")
    if obstacle:
        selection.drop("tool-choice", obstacle)
        return AUTO
    selection.accept("tool-choice", "The tool choice")
    return choice


def resolve_tool_calling(selection: Selection) -> None:
    if selection.target.abilities.tools == "inline" and selection.own_tool_names:
        target = selection.target
        inline = Obstacle(
            Reason.MODEL_UNSUPPORTED,
            f"{target.model} has no tool calling of its own, so the tools are described in its "
            "prompt and calls are read from its text, which is less reliable.",
            f"Give “{target.title}” a model that supports tools.",
            on_instance=True,
        )
        selection.record("tool-calling", Status.REPLACED, inline)


def defer_schema(selection: Selection) -> None:
    """Leave to a last call a schema that the model cannot follow while it has tools."""
    verdict = selection.verdicts.get(SCHEMA)
    if not (selection.ask.may_restate and verdict) or selection.target.abilities.schema_with_tools:
        return
    if (verdict.status, verdict.reason) == (Status.DROPPED, Reason.CONFLICT):
        message = f"{verdict.message} One more call, with none, puts its answer into the schema."
        why = Obstacle(Reason.CONFLICT, message, verdict.fix, by_design=True)
        selection.record(SCHEMA, Status.REPLACED, why)


def resolve_inputs(selection: Selection, *, uploads: bool) -> None:
    """`uploads` says that attachments go, as they are, to a provider's code container."""
    target, inputs = selection.target, selection.ask.inputs
    if "image" in inputs:
        if target.abilities.vision:
            selection.accept("image-input", "Image input")
        else:
            message = f"{target.model} cannot see images, so they are left out."
            fix = f"Give “{target.title}” a model with vision, or correct its model rules."
            selection.drop(
                "image-input", Obstacle(Reason.MODEL_UNSUPPORTED, message, fix, on_instance=True)
            )
    if "audio" in inputs:
        if any(entry.capability.function == "speech_to_text" for entry in selection.firing):
            selection.accept("audio-input", "Audio input")
        else:
            message = f"No tool transcribes audio here, so {target.model} gets only a file's name."
            fix = "Pick Transcribe Audio (turing-transcribe-audio), which needs a service."
            selection.drop("audio-input", Obstacle(Reason.CONFIG_MISSING, message, fix))
    if "file" in inputs:
        if uploads or any(entry.capability.opens_files for entry in selection.firing):
            selection.accept("file-input", "File input")
        else:
            message = f"Only code can read a file here, so {target.model} gets only its name."
            fix = (
                "Pick Turing Code Interpreter (turing-code-interpreter) in place of any "
                "provider's own code execution, which cannot be sent this file."
            )
            selection.drop("file-input", Obstacle(Reason.CONFIG_MISSING, message, fix))
    if "pdf" in inputs:
        if target.abilities.pdf or any(entry.fragment.reads_pdf for entry in selection.firing):
            selection.accept("pdf-input", "PDF input")
        else:
            status = Status.REPLACED
            message = f"PDFs reach {target.model} as extracted text, without images or layout."
            if "scan" in inputs:
                status = Status.DROPPED
                message = f"{target.model} is sent a PDF's text alone, and one here has none."
            fix = "Switch on Native PDF Grounding on Claude, or use a model that reads PDFs."
            selection.record("pdf-input", status, Obstacle(Reason.MODEL_UNSUPPORTED, message, fix))


def _refusal(selection: Selection, when: When, what: str) -> Obstacle | None:
    model = selection.target.model
    if when == "never":
        return Obstacle(
            Reason.MODEL_UNSUPPORTED,
            f"{model} does not accept {what}, so it is left out.",
            f"Remove {what}, or use a model that accepts it.",
        )
    if when == "unless_reasoning" and selection.reasoning:
        return conflict(
            f"{model} does not accept {what} while it reasons, so it is left out.",
            f"Remove {what}, or switch reasoning off.",
        )
    return None
