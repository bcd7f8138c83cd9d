"""Open a turn: a new one, or the last one again. Each method here runs in a transaction."""

import hashlib
import uuid
from dataclasses import dataclass, field
from functools import cached_property

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from msgspec import UNSET
from msgspec.structs import replace

from agents.chat import approvers, leases
from agents.chat.contract import ChatRequest
from agents.chat.store import dump, encode
from agents.chat.transcript import Transcript
from agents.models import Conversation, SearchEntry, Turn
from capabilities.messages import Approval, Json, Message
from turing.core import statements
from turing.core.models import Team
from turing.core.problems import Problem, invalid, not_found


class Busy(Problem):
    def __init__(self, turn: Turn) -> None:
        detail = "This conversation is still answering. Wait for that turn, or cancel it."
        super().__init__(409, "turn_running", detail, conversationId=str(turn.conversation_id))
        self.turn = turn


@dataclass
class TurnOpener:
    agent_id: str
    user_id: int
    request: ChatRequest
    idempotency_key: str
    approval_team: Team | None = None
    review_id: uuid.UUID | None = None  # the agent's
    revision: int | None = None
    # That of the conversation, once the turn is open.
    begun_under: uuid.UUID | None = field(default=None, init=False)
    # By call id. `resume` fills it.
    decisions: dict[str, bool] = field(default_factory=dict)

    @property
    def reviewed(self) -> bool:
        """Whether reviewers can read the turn that has been opened."""
        return self.review_id is not None and self.begun_under == self.review_id

    def repeated(self) -> Turn | None:
        """The turn that this Idempotency-Key started, if it has been used."""
        turn = Turn.objects.filter(idempotency_key=self._key).exclude(idempotency_key="").first()
        if turn and turn.request_digest != self._request_digest:
            detail = "This Idempotency-Key was used with a different request."
            raise Problem(422, "idempotency_key_reused", detail)
        return turn or (self._decided() if self.request.approvals else None)

    def begin(self, message: Message) -> Turn:
        if self.request.conversation_id:
            last = self._last_turn(self.request.conversation_id)
            conversation_id, number = last.conversation_id, last.number + 1
        else:
            conversation_id, number = self._new_conversation(message), 1
        turn: Json = {
            "id": uuid.uuid4(),
            "conversation_id": conversation_id,
            "number": number,
            "revision": self.revision,
            "messages_json": dump([message]),
            "idempotency_key": self._key,
            "request_digest": self._request_digest,
            "lease_until": leases.deadline(),
        }
        statements.insert(Turn, **turn)
        opened = Turn(**turn)
        if self.begun_under:
            SearchEntry.add(opened)
        return opened

    def resume(self, repeated: Turn | None) -> Turn:
        """Go on from what the last turn saved, so that no tool runs twice."""
        wanted = repeated.conversation_id if repeated else self.request.conversation_id
        turn = self._last_turn(str(wanted))
        if turn.status == Turn.Status.DONE or (repeated and repeated != turn):
            raise Problem(409, "turn_over", "That turn is over. Send a new message.")
        if self.approval_team and self.request.approvals:
            detail = (
                f"The team “{self.approval_team}” decides on this agent's calls, under Approvals. "
                "The turn then goes on by itself. If they do not see the call, send `retry`."
            )
            raise Problem(403, "not_an_approver", detail)
        messages = turn.messages
        awaiting = {call.id for call in Transcript(messages).awaiting}
        unknown = {decision.call_id for decision in self.request.approvals} - awaiting
        if unknown and not repeated:
            raise invalid({"approvals": [f"No call {min(unknown)!r} is waiting for approval."]})
        self.decisions = {each.call_id: each.approved for each in self.request.approvals}
        self.decisions |= approvers.decisions(turn, messages) if awaiting else {}
        turn.status, turn.cancel_requested = Turn.Status.RUNNING, False
        turn.lease_until, turn.revision = leases.deadline(), self.revision
        turn.save(update_fields=["status", "cancel_requested", "lease_until", "revision"])
        if self.begun_under:
            SearchEntry.outdate(turn)
        return turn

    def _decided(self) -> Turn | None:
        """Recognise repeated approvals by their content: a turn keeps only its first key."""
        sent = [Approval(each.call_id, each.approved) for each in self.request.approvals]
        try:
            conversation = self._conversations().get(pk=self.request.conversation_id or "")
        except (Conversation.DoesNotExist, ValidationError):
            return None
        turn = conversation.turns.latest("number")
        saved = [part for message in turn.messages for part in message.parts]
        return turn if all(approval in saved for approval in sent) else None

    def _last_turn(self, conversation_id: str) -> Turn:
        try:
            conversation = self._conversations().select_for_update().get(pk=conversation_id)
        except (Conversation.DoesNotExist, ValidationError):
            raise not_found("conversation for this agent and end user") from None
        turn = conversation.turns.latest("number")
        if turn.is_running:
            raise Busy(turn)
        self.begun_under = conversation.review_id
        return turn

    def _conversations(self) -> QuerySet[Conversation]:
        return Conversation.objects.filter(
            agent_id=self.agent_id, user_id=self.user_id, end_user_id=self.request.end_user_id or ""
        )

    def _new_conversation(self, message: Message) -> uuid.UUID:
        statements.insert(
            Conversation,
            id=(conversation_id := uuid.uuid4()),
            agent_id=self.agent_id,
            user_id=self.user_id,
            end_user_id=self.request.end_user_id or "",
            review_id=self.review_id,
            title=title_of(message),
        )
        self.begun_under = self.review_id
        return conversation_id

    @cached_property
    def _key(self) -> str:
        owner = (self.user_id, self.agent_id, self.request.end_user_id or "")
        return _digest((*owner, self.idempotency_key)) if self.idempotency_key else ""

    @cached_property
    def _request_digest(self) -> str:
        if not self.idempotency_key:
            return ""
        # Neither changes the answer. Digests that are stored were made without the field `tags`.
        return _digest(replace(self.request, stream=False, tags=UNSET))


def title_of(first: Message) -> str:
    return " ".join(first.text[:200].replace("\0", "").split())[:80]


def _digest(value: object) -> str:
    return hashlib.sha256(encode(value)).hexdigest()
