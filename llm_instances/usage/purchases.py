"""What is bought from an instance, at that instance's prices."""

from collections import Counter
from copy import copy

from capabilities.events import Reply, Usage
from capabilities.messages import ToolCall
from capabilities.plan import Request
from llm_instances.budgets import worst_case
from llm_instances.connection import Connection
from llm_instances.usage import attachments, estimates
from llm_instances.usage.meter import Cost, Purchase
from llm_instances.usage.prices import quote
from llm_instances.wires import output_cap
from llm_instances.wires.base import Call
from llm_instances.wires.errors import ProviderError

NO_CALL = Call("")


class InstancePurchase(Purchase):
    def __init__(self, connection: Connection) -> None:
        super().__init__(connection.vendor.id, connection.endpoint.model)
        self.connection, self.llm_instance_id = connection, connection.id
        self.instance_title = connection.title
        self.uses_list_prices = bool(connection.vendor.price_provider)

    def worst_price(self, worst: Usage) -> Cost:
        return quote(self.connection, self.model, worst)

    def price(self) -> Cost:
        return quote(self.connection, self.model, self.usage)

    def explain_unpriced(self, budget: str) -> str:
        return (
            f"The price of this call on “{self.connection.title}” is unknown, so it cannot be held "
            f"to the limit of {budget}. An operator can give the instance prices, or let that "
            "budget allow unpriced calls."
        )

    def explain_failure(self, error: BaseException) -> str:
        return self.connection.explained(error).message if isinstance(error, ProviderError) else ""


class ChatPurchase(InstancePurchase):
    attached = attachments.Attachments()  # nothing, until it is measured

    def __init__(self, connection: Connection, request: Request, call: Call = NO_CALL) -> None:
        super().__init__(connection)
        self.request, self.plan, self.call = request, request.plan, call

    def receive(self, reply: Reply, *, billable: bool) -> None:
        """Take the reply, whole or not. Its own `usage` gets the estimates and the cost."""
        self.reply, self.usage, self.billable = reply, reply.usage, billable
        self.model, self.finish_reason = reply.model or self.model, reply.finish or ""
        calls = [p for p in reply.message.parts if isinstance(p, ToolCall) and p.function]
        # A provider's request for approval is no call yet: that comes in the next reply.
        if made := [call.function for call in calls if not (call.by_provider and call.caution)]:
            self.native_calls = Counter(made)

    async def measure(self) -> None:
        self.attached = await attachments.measure(self.request, self.call.body or {})

    def least_output(self) -> int | None:
        least = output_cap.least(self.call, self.request.plan)
        return least and least * self.request.choices

    def unseen_input(self) -> int:
        unseen = self.attached.has_unseen or self.request.stored_tokens is None
        return worst_case.context_window(self.connection) if unseen else 0

    def worst_usage(self) -> Usage:
        cap = output_cap.sent(self.call, self.request.plan)
        if attached := self._attached_tokens():
            attached = min(attached, worst_case.context_window(self.connection))
        worst = worst_case.worst_usage(self.request, cap, attached)
        worst.output_tokens *= self.request.choices
        return worst

    def worst_tokens(self, worst: Usage) -> int:
        return super().worst_tokens(sum(worst_case.worst_advice(worst, self.request.plan), worst))

    def worst_price(self, worst: Usage) -> Cost:
        plan, audio = self.request.plan, self.attached.audio_tokens
        return worst_case.worst_price(self.connection, worst, plan, audio)

    def price(self) -> Cost:
        unseen = self._unseen_output() if self.reply.finish is None else 0
        estimates.fill_in(self.reply, self.request, self._attached_tokens(), unseen)
        calls, extras = self.native_calls, self.reply.extras
        tools = (self.call.body or self.request.plan.fragment.body).get("tools") or ()
        return quote(self.connection, self.model, self.usage, calls, extras, tools)

    def if_killed(self, seconds: float) -> Purchase:
        killed = copy(self)
        killed.status, killed.seconds = "cancelled", seconds
        killed.error = "The server was killed during this call."
        killed.receive(Reply(usage=Usage(output_tokens=killed._output_by_time())), billable=True)
        return killed

    def _attached_tokens(self) -> int:
        return self.attached.page_tokens + self.attached.audio_tokens

    def _unseen_output(self) -> int:
        """What a model that was cut short may have written without showing it."""
        if self.request.stream and not self.request.plan.reasoning:
            return 0
        return self._output_by_time()

    def _output_by_time(self) -> int:
        cap = (self.hold and self.hold.lowered_cap) or self.worst_usage().output_tokens
        return min(cap, int(self.seconds * estimates.TOKENS_PER_SECOND) * self.request.choices)
