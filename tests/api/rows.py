"""Rows that only a chat would otherwise make."""

from datetime import timedelta

import msgspec
from django.utils import timezone

from agents.chat.contract import ChatReply
from agents.files import store
from agents.models import Conversation, CustomTool, Turn
from capabilities.messages import File, Message, Text
from llm_instances.usage.models import PlanRecord, UsageRecord

HELLO = (Message("user", [Text("Hello")]),)


def make_tool(name="lookup", **fields):
    return CustomTool.objects.create(name=name, url="http://127.0.0.1:9/lookup", **fields)


def make_conversation(agent, user, messages=HELLO, status="done", lease=30, **fields):
    conversation = Conversation.objects.create(agent=agent, user=user, **fields)
    Turn.objects.create(
        conversation=conversation,
        number=1,
        status=status,
        messages_json=msgspec.json.encode(messages).decode(),
        lease_until=timezone.now() + timedelta(seconds=lease),
    )
    return conversation


def make_long_conversation(agent, user, count, **reply):
    """Turn N says "Question N" and is answered "Answer N", with the fields of `reply`."""
    conversation = Conversation.objects.create(agent=agent, user=user, title="Long")
    for number in range(1, count + 1):
        said, answer = f"Question {number}", f"Answer {number}"
        messages = [Message("user", [Text(said)]), Message("assistant", [Text(answer)])]
        conversation.turns.create(
            number=number,
            status="done",
            messages_json=msgspec.json.encode(messages).decode(),
            reply_json=msgspec.json.encode(ChatReply(text=answer, **reply)).decode(),
            lease_until=timezone.now(),
        )
    return conversation


def make_file(user, media_type="text/plain", name="notes.txt", **fields):
    return store(File(media_type, name, b"content"), user.pk, **fields)


def make_call(plan="plan", verdicts=(), **fields):
    PlanRecord.objects.get_or_create(digest=plan, defaults={"verdicts": list(verdicts)})
    usual = {"source": "chat", "llm_instance_id": "i", "vendor": "openai", "model": "m"}
    counts = {"status": "ok", "latency_ms": 1, "input_tokens": 10, "output_tokens": 5}
    return UsageRecord.objects.create(plan_id=plan, **usual | counts | fields)
