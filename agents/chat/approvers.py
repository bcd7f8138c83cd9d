"""Approval by someone else: put a turn's waiting calls to a team, and take its decisions."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from msgspec.structs import replace

from agents.chat.contract import ApprovalNeeded, ChatRequest
from agents.chat.store import encode
from agents.chat.transcript import Transcript
from agents.models import Agent, ApprovalRequest, Conversation, Turn
from capabilities.messages import Message
from turing.alerts.outbox import send_alert
from turing.core import audit, teams
from turing.core.jobs import enqueue
from turing.core.jobs.run import storable
from turing.core.problems import Problem

DECIDE = "agents.change_approvalrequest"
RESUME = "approvals.resume"


@transaction.atomic
def ask(agent: Agent, turn: Turn, messages: list[Message], request: ChatRequest) -> None:
    """List the calls that wait, and send one alert for those that are new."""
    # It keeps the instance, the end user and the tags, so the rest is charged as before.
    resumption = replace(
        request,
        conversation_id=str(turn.conversation_id),
        message="",
        attachments=None,
        approvals=[],
        retry=True,
        stream=False,
    )
    replies, awaiting = _replies(messages), Transcript(messages).awaiting
    asked = set(_of_last_reply(turn, messages).values_list("position", flat=True))
    new = ApprovalRequest.objects.bulk_create(
        ApprovalRequest(
            turn=turn,
            reply_number=len(replies),
            position=position,
            call_json=encode(call).decode(),
            resumption_json=encode(resumption).decode(),
        )
        for position, call in enumerate(replies[-1].calls)
        if call in awaiting and position not in asked
    )
    if new:
        # Without the arguments: a channel is read by more people than the team.
        names = ", ".join(dict.fromkeys(each.call.name for each in new))
        send_alert(
            "approval.requested",
            f"Approval needed: {agent}",
            f"The agent “{agent}” waits for the team “{agent.deciding_team}” to approve {names}.",
            reverse("approvals"),
            key=f"approval:{new[0].pk}",
        )


def waiting() -> QuerySet[ApprovalRequest]:
    """What waits, with all that a list shows of it and none of the conversation's text."""
    about = "turn__conversation__agent__deciding_team", "turn__conversation__user"
    text = "turn__messages_json", "turn__reply_json", "turn__trace_json"
    return ApprovalRequest.objects.waiting().select_related(*about).defer(*text)


def why_not(asked: ApprovalRequest, user: User) -> str:
    """Why this person may not decide on the call, or "" if they may."""
    conversation = asked.turn.conversation
    if conversation.user_id == user.pk:
        return "This call is your own, so someone else in the team has to decide."
    if not (conversation.agent and conversation.agent.deciding_team_id in teams.team_ids(user)):
        return "Only a member of the agent's approving team can decide."
    return ""


@transaction.atomic
def decide(asked: ApprovalRequest, user: User, approved: bool) -> None:
    """Record a decision. After the last that the turn waits for, a job takes the turn up again."""
    if why := why_not(asked, user):
        raise Problem(403, "not_an_approver", why)
    # The lock puts decisions, and the caller's next message, in one order.
    Conversation.objects.select_for_update().filter(pk=asked.turn.conversation_id).first()
    undecided = ApprovalRequest.objects.waiting().filter(turn=asked.turn_id)
    if not undecided.filter(pk=asked.pk).update(approved=approved):
        raise Problem(409, "already_decided", "This call no longer waits for a decision.")
    asked.approved, agent = approved, asked.turn.conversation.agent
    assert agent
    audit.record_change(
        "approval",
        asked.pk,
        storable(f"{asked}, by the agent “{agent}”"),
        agent.deciding_team_id,
        before={"decision": None},
        after={"decision": "approved" if approved else "declined"},
    )
    if not undecided.filter(reply_number=asked.reply_number).exists():
        enqueue(RESUME, {"id": str(asked.pk)})


def decisions(turn: Turn, messages: Sequence[Message]) -> dict[str, bool]:
    """What the team has decided on the calls of the turn's last reply, by their ids."""
    # Should two calls share an id, a refusal comes last and holds for both.
    decided = _of_last_reply(turn, messages).order_by("-approved")
    return {each.call.id: each.approved for each in decided if each.approved is not None}


def undecided(turn: Turn, agent: Agent | None) -> list[ApprovalNeeded]:
    messages = turn.messages
    awaiting = Transcript(messages).awaiting
    decided = decisions(turn, messages) if awaiting else {}
    return [ApprovalNeeded.of(call, agent) for call in awaiting if call.id not in decided]


def _of_last_reply(turn: Turn, messages: Sequence[Message]) -> QuerySet[ApprovalRequest]:
    return ApprovalRequest.objects.filter(turn=turn.pk, reply_number=len(_replies(messages)))


def _replies(messages: Sequence[Message]) -> list[Message]:
    return [message for message in messages if message.role == "assistant"]
