"""The tools that a Plan lets through, and how a call of one becomes a result."""

import logging
from collections.abc import Sequence

from agents.tools import executors
from agents.tools.base import Attachment, Context, Output, Tool, ToolError
from capabilities.messages import File, ToolCall, ToolResult, ToolSpec
from capabilities.plan import Plan
from capabilities.registry import registry
from capabilities.schemas import first_violation
from llm_instances.usage.ledger import Payer
from turing.core.outbound import OutboundError

logger = logging.getLogger(__name__)

MAX_RESULT_CHARACTERS = 100_000


class Toolbox:
    def __init__(self, plan: Plan, attachments: Sequence[Attachment]) -> None:
        self.plan = plan
        self.specs: list[ToolSpec] = []
        # A declared function is found by its name; a native tool that we run, by its function.
        self._tools: dict[tuple[str, str], tuple[str, Tool]] = {}
        offered = {key: executor.tools for key, executor in executors().items()}
        offered |= {attachment.attached.key: attachment.tools for attachment in attachments}
        for key in plan.active:
            capability = registry().get(key)
            for tool in offered.get(key, ()):
                if capability and capability.is_native_tool:
                    self._tools[capability.function, ""] = key, tool
                else:
                    self._tools["", tool.spec.name] = key, tool
                    self.specs.append(tool.spec)

    async def run(self, call: ToolCall, payer: Payer, files: Sequence[File]) -> ToolResult:
        """Never raises: whatever goes wrong is a result that the model can act on."""
        try:
            output = await self._output(call, payer, files)
        except (ToolError, OutboundError) as error:
            return failed(call, _bounded(str(error)))
        except Exception:
            logger.exception("The tool %r failed.", call.name)
            return failed(call, "The tool failed unexpectedly.")
        return ToolResult(call.id, call.name, _bounded(output.text), output.files, output.sources)

    async def _output(self, call: ToolCall, payer: Payer, files: Sequence[File]) -> Output:
        found = self._tools.get((call.function, "" if call.function else call.name))
        if found is None:
            names = ", ".join(spec.name for spec in self.specs) or "none"
            raise ToolError(f"There is no tool called {call.name}. The tools are: {names}.")
        key, tool = found
        if call.unparsed:
            raise ToolError(f"The arguments are not a JSON object: {call.unparsed[:200]}")
        if fault := first_violation(tool.spec.parameters, call.arguments):
            raise ToolError(f"The arguments do not fit the tool's schema: {fault}")
        return await tool.run(
            call.arguments, Context(self.plan.active[key], payer, self.plan, call, files)
        )


def failed(call: ToolCall, why: str) -> ToolResult:
    return ToolResult(call.id, call.name, why, is_error=True)


def _bounded(text: str) -> str:
    if len(text) <= MAX_RESULT_CHARACTERS:
        return text
    return f"{text[:MAX_RESULT_CHARACTERS]}\n[Cut: the result has {len(text)} characters.]"
