"""What Claude can cite, on either of the protocols that reach it."""

from capabilities.messages import File, Source, ToolResult
from capabilities.plan import Plan


def is_citable(file: File, plan: Plan) -> bool:
    return bool(file.text) and "citations" in plan.active and not file.is_image


def goes_as_pdf(file: File, plan: Plan) -> bool:
    return file.media_type == "application/pdf" and plan.fires("pdf-input")


def passages(result: ToolResult, plan: Plan) -> list[Source]:
    """A tool result as citable passages, or none if it has to go as text.

    Claude refuses a result that mixes passages with anything else.
    """
    found = [source for source in result.sources if source.text.strip()]
    if "citations" not in plan.active or not found or result.files or result.is_error:
        return []
    repeats_them = len(found) == len(result.sources) and any(s.text in result.text for s in found)
    if result.text.strip() and not repeats_them:
        found.append(Source(text=result.text))
    return [
        Source(s.url or s.title or result.name, s.title or s.url or result.name, s.text)
        for s in found
    ]


def result_text(result: ToolResult) -> str:
    listed = ("\n".join(filter(None, (s.title, s.url, s.text))) for s in result.sources)
    return result.text if result.text.strip() else "\n\n".join(listed)
