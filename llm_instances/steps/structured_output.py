"""An answer that was meant to fit a schema is checked against it."""

from itertools import dropwhile, takewhile

import msgspec

from capabilities.events import Finish
from capabilities.messages import Reasoning, Text
from capabilities.schemas import first_violation
from llm_instances.calls import ModelCall
from llm_instances.steps import Proceed, Step
from llm_instances.wires.errors import ProviderError


async def validate(call: ModelCall, proceed: Proceed) -> None:
    await proceed()
    reply = call.reply
    # A refusal or a cut reply says so through its finish reason.
    if reply.finish is not Finish.STOP:
        return
    schema = call.request.plan.active["structured-outputs"]["schema"]
    try:
        output = msgspec.json.decode(_answer(call))
    except (ValueError, RecursionError) as error:
        fault = str(error)
    else:
        if not (fault := first_violation(schema, output)):
            reply.details["output"] = output
            return
    message = f"The model's answer does not fit the schema: {fault}"
    raise ProviderError(message, code="invalid_output", retryable=False)


def _answer(call: ModelCall) -> str:
    """The last stretch of text, which may have begun in replies that paused."""
    parts = call.reply.message.parts
    for paused in takewhile(lambda message: message.echo, reversed(call.request.messages)):
        parts = [*paused.parts, *dropwhile(lambda part: isinstance(part, Reasoning), parts)]
    stretch: list[str] = []
    for part in reversed(parts):
        if isinstance(part, Text):
            stretch.append(part.text)
        elif stretch:
            break
    return "".join(reversed(stretch))


VALIDATE = Step("structured-outputs", 30, validate)
