"""Ask the model once: mask the request, fall back on failure, and keep what comes."""

import asyncio
import time

from agents.chat.compiled import BoundAgent
from agents.chat.fallback import FallbackChain
from agents.chat.guards.redactor import Redactor
from agents.chat.guards.restorer import Restorer
from agents.chat.prompt import introduce
from agents.chat.reply import ReplyBuilder
from agents.chat.screenshots import leave_out_old_screenshots
from capabilities.events import Event, Reply
from capabilities.messages import Message
from capabilities.plan import Request
from capabilities.verdicts import Verdict
from llm_instances.calls import ModelCall
from llm_instances.connection import Connection
from llm_instances.usage.ledger import Payer
from llm_instances.wires.errors import ProviderError
from llm_instances.wires.fitting.media import prepare_media
from turing.core.problems import Problem


class ModelCaller:
    def __init__(
        self, chain: FallbackChain, report: ReplyBuilder, payer: Payer, stream: bool, system: str
    ) -> None:
        self.chain = chain
        self.report = report
        self.transcript = report.transcript
        self.payer = payer
        self.stream = stream
        self.system = system
        self.inputs = self.transcript.inputs
        agent = chain.compiled.agent
        self.has_output = False  # of the latest attempt
        self._note = ""
        self._unfilled: list[Verdict] = []
        self.redactor = None
        if agent.redact:
            self.redactor = Redactor(agent, payer.conversation_id or payer.pseudonym)

    @property
    def bound(self) -> BoundAgent:
        return self.chain.current(self.inputs)

    async def fill_variables(self) -> None:
        """Settle the values of the prompt's variables, for the whole turn."""
        prompt = self.chain.compiled.variables
        values = await prompt.values(self.payer, self.transcript.variables)
        self._unfilled = prompt.missing(values)
        if self.redactor:
            self._note = await asyncio.to_thread(self.redactor.note, prompt, values)
        else:
            self._note = prompt.note(values)

    async def ask(self) -> tuple[BoundAgent, Reply]:
        """Make one model call, on the first instance that gets as far as some output."""
        self.chain.keep_to(await self.payer.limits())
        self.chain.current(self.inputs)  # a strict agent rules instances out first
        return await self.chain.run(self._attempt, self.payer.fall_back, lambda: self.has_output)

    async def _request(self, bound: BoundAgent) -> Request:
        messages = self.transcript.outgoing()
        request = self.chain.compiled.request(bound, messages, self.payer.pseudonym, self.system)
        request.stream = self.stream
        leave_out_old_screenshots(request)
        if request.tool_choice.forces and len(self.transcript.messages) > 1:
            request.tool_choice = self.chain.compiled.later_choice(bound, self.transcript.messages)
        if self.redactor:
            await asyncio.to_thread(self.redactor.mask, request)
            await self.report.degrade(self.redactor.notices)
            if masked := self.redactor.summary:
                self.transcript.trace.guard("redactor", masked)
        if self._note:
            introduce(request, self._note)
            for verdict in self._unfilled:
                request.losses.add(verdict)
        return request

    async def _attempt(self, connection: Connection) -> tuple[BoundAgent, Reply]:
        bound = self.chain.compiled.bind(connection, self.inputs)
        after_tools = self.transcript.messages[-1].role == "tool"
        await self.report.start_call(bound, new_paragraph=after_tools)
        request = await self._request(bound)
        await prepare_media(request)
        restorer = Restorer(self.redactor.placeholders) if self.redactor else None

        async def emit(events: list[Event]) -> None:
            if (hold := call.purchase.hold) and hold.lowered_cap:
                await self.report.degrade(call.decoder.reply.notices)  # before any output
            await self.report.tell(restorer.feed(events) if restorer else events)

        call = ModelCall(bound.connection, request, emit, self.payer)
        self.chain.require_whole(call.outgoing.losses)
        await self.report.degrade(call.reply.notices)
        call.retries, call.purchase.strict = self.chain.retries, self.chain.compiled.agent.strict
        started = time.monotonic()
        entry = self.transcript.trace.add(
            "model_call", llmInstanceId=bound.connection.id, active=list(bound.plan.active)
        )
        try:
            await call.run()
        except (ProviderError, Problem) as error:
            entry["error"] = str(error)
            raise
        finally:
            self.has_output = call.has_output
            reply = restorer.reply(call.reply) if restorer else call.reply
            entry["model"] = reply.model or bound.connection.endpoint.model
            entry["finishReason"], entry["usage"] = reply.finish, reply.usage
            entry["durationMs"] = round((time.monotonic() - started) * 1000)
            self.report.end_call(reply, billable=call.billable)
            self._keep(reply)
            if restorer:
                await self.report.tell(restorer.close())
            await self.report.cite_marks()
            await self.report.degrade(reply.notices)
        return bound, reply

    def _keep(self, reply: Reply) -> None:
        message = reply.message
        if reply.finish is None:
            # The calls of a reply that broke off never ran, so they must not seem to be pending.
            pending = message.calls
            message = Message("assistant", [part for part in message.parts if part not in pending])
        if message.parts or message.echo:
            self.transcript.messages.append(message)
