"""Serve a client from a provider that speaks another protocol, by way of the neutral form."""

import asyncio
from dataclasses import replace

from msgspec.structs import replace as amend

from agents.documents import UnreadableDocument, extract_text
from agents.files import files_in
from capabilities.events import Event, Finish, Reply
from capabilities.messages import Citation, Message, ToolSpec
from capabilities.parameters import JSON_MODE, Given
from capabilities.plan import Request
from llm_instances.calls import Emit, ModelCall
from llm_instances.connection import Connection
from llm_instances.wires.dialect import Writer
from llm_instances.wires.fitting.media import exceeds_pdf_limits, prepare_media
from llm_instances.wires.names import digest
from turing.core.problems import Problem
from turing.gateway import losses, provider_ids, state
from turing.gateway.losses import Losses
from turing.gateway.planning import FUNCTIONS, InstancePlan, has_only_json_mode
from turing.gateway.request import GatewayRequest, reading

MOST_CONTINUATIONS = 10


async def prepare(incoming: GatewayRequest, planned: InstancePlan) -> tuple[Request, Losses]:
    """The neutral request to send to the provider, and all that is lost."""
    prompt, plan, payer = incoming.prompt, planned.plan, incoming.payer
    lost = losses.of_prompt(prompt, "The model's own protocol has no place for it.", planned.losses)
    if "pdf" in incoming.features.inputs and not plan.fires("pdf-input"):
        lost |= await read_pdfs(prompt.messages)
    await provider_ids.check_messages(incoming.key, prompt.messages)
    saved = await state.recall(incoming, prompt.messages)
    lost |= incoming.lost_state(prompt.messages, saved)
    prefix = payer.key_id + payer.end_user_id + prompt.system[:200]
    request = Request(
        plan=plan,
        messages=[m for n, sent in enumerate(prompt.messages) for m in saved.get(n, [sent])],
        system=prompt.system,
        tools=incoming.features.tools if FUNCTIONS in plan.active else (),
        tool_choice=plan.tool_choice,
        stream=incoming.features.stream,
        user=payer.pseudonym,
        cache_key=prompt.cache_key or f"turing-{digest(prefix)}",
        labels=prompt.labels,
        parameters=prompt.parameters,
    )
    if plan.deferred_tools:
        request.tools = _with_deferred(request)
    if (asked := incoming.features.wanted.get(JSON_MODE)) and has_only_json_mode(plan.target):
        request.parameters = prompt.parameters | {JSON_MODE: Given(asked.name, "json_object")}
        # These hosts refuse JSON mode unless the prompt names it.
        request.system = f"{prompt.system}\n\nAnswer in JSON.".lstrip()
    # A PDF that is past the model's limits can still go as text.
    if await prepare_media(request) and await asyncio.to_thread(exceeds_pdf_limits, request):
        await read_pdfs(prompt.messages)
    return request, lost | planned.losses


def _with_deferred(request: Request) -> list[ToolSpec]:
    """A tool that was called stays loaded, unless the provider gets back the search for it."""
    plan = request.plan
    bare = (m for m in request.messages if not (m.echo and m.echo.origin == plan.target.origin))
    waiting = plan.deferred_tools - {call.name for message in bare for call in message.calls}
    return [amend(tool, deferred=True) if tool.name in waiting else tool for tool in request.tools]


async def read_pdfs(messages: list[Message]) -> Losses:
    """Give each PDF its text, for a model that cannot read the file."""
    pdfs = [file for file in files_in(messages) if file.media_type == "application/pdf"]
    try:
        for pdf in pdfs:
            if pdf.data and not pdf.text:
                pdf.text, pdf.warning = await asyncio.to_thread(
                    extract_text, pdf.media_type, pdf.data
                )
    except UnreadableDocument as error:
        raise Problem(400, "invalid_request", str(error)) from None
    if all(pdf.text for pdf in pdfs):
        return {}
    return losses.of_names(["pdf-input"], "The model is sent a PDF's text, and one has none.")


class _FirstCall(ModelCall):
    """Once it has output, it writes to a client that keeps up without waking its task."""

    def __init__(
        self,
        incoming: GatewayRequest,
        connection: Connection,
        request: Request,
        emit: Emit,
        writer: Writer,
    ) -> None:
        super().__init__(connection, request, emit, incoming.payer)
        self.incoming, self.writer = incoming, writer
        self.outlet = None if self.steps else incoming.outlet  # a step may wrap `emit`

    def pass_on(self, payloads: list[bytes]) -> bool:
        if not (self.outlet and self.incoming.has_output and self.outlet.is_ready()):
            return super().pass_on(payloads)
        self.read(payloads, whole=False)
        self.outlet.write_now(self.writer.events(self.decoder.drain()))
        return True


class Translation:
    """Produces one translated reply, over several model calls if the provider pauses."""

    def __init__(self, incoming: GatewayRequest, connection: Connection, request: Request) -> None:
        self.incoming = incoming
        self.writer = incoming.dialect.writer(incoming.body, incoming.features)
        incoming.fail = self.writer.fail
        with reading:
            self.call: ModelCall = _FirstCall(
                incoming, connection, request, self._emit, self.writer
            )
        self.made: list[Message] = []
        self.has_output = False

    async def run(self) -> Reply:
        request, whole = self.call.request, await self.call.run()
        self.made.append(whole.message)
        while whole.finish is Finish.PAUSE and len(self.made) <= MOST_CONTINUATIONS:
            onward = replace(request, messages=[*request.messages, *self.made])
            self.call = ModelCall(self.call.connection, onward, self._emit, self.incoming.payer)
            self.call.reply.notices += whole.notices
            reply = await self.call.run()
            self.made.append(reply.message)
            whole = amend(reply, usage=whole.usage + reply.usage)
        if whole.finish is Finish.PAUSE:
            whole.finish = Finish.LENGTH
        return whole

    async def _emit(self, events: list[Event]) -> None:
        self.has_output = True
        if self.made:
            offset = sum(len(message.text) for message in self.made)
            events = [e.shifted(offset) if isinstance(e, Citation) else e for e in events]
        await self.incoming.write(self.writer.events(events))
