"""The chat endpoint's request and reply. The OpenAPI schema is made from these."""

import json
from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType, field

from agents.models import Agent
from capabilities.events import Usage
from capabilities.messages import Citation, File, Json, Source, ToolCall
from capabilities.verdicts import Verdict
from llm_instances.failover import Fallback

MAX_ATTACHMENTS = 20
MAX_VARIABLES = 100
MAX_REVISION = 2**31 - 1

Name = Annotated[str, Meta(max_length=200, pattern=r"^[^\x00-\x1f]*$")]
Value = Annotated[str, Meta(max_length=100_000)] | int | float | bool
Variables = Annotated[dict[Name, Value], Meta(max_length=MAX_VARIABLES)]


class Body(Struct, rename="camel", forbid_unknown_fields=True):
    pass


class Upload(Body):
    """A file's content in base64 or as a `data:` URL, or the id that `POST /api/file` gave it."""

    id: str = ""
    name: Name = ""
    media_type: Name = ""
    data: str = ""


class Decision(Body):
    call_id: str
    approved: bool


class ChatRequest(Body):
    """Send a `message`; or, to go on with a conversation's last turn, `approvals` or `retry`.
    `revision` pins one of the agent's. Its authors can also send `draft`."""

    message: str = ""
    conversation_id: str | None = None
    llm_instance_id: str | None = None
    attachments: Annotated[list[Upload | str], Meta(max_length=MAX_ATTACHMENTS)] | None = None
    end_user_id: Name | None = None
    variables: Variables | UnsetType | None = UNSET
    tags: list[str] = []
    stream: bool = False
    approvals: list[Decision] = []
    retry: bool = False
    # Unset by default, so that the digests of stored requests stay as they were.
    draft: bool | UnsetType = UNSET
    revision: Annotated[int, Meta(ge=1, le=MAX_REVISION)] | UnsetType | None = UNSET

    @property
    def supplied(self) -> dict[str, str]:
        """The values for the prompt's `{{turing.var.NAME}}`, as text."""
        given = (self.variables or {}).items()
        return {name: v if isinstance(v, str) else json.dumps(v) for name, v in given}

    @property
    def resumes(self) -> bool:
        return self.retry or bool(self.approvals)


class CamelStruct(Struct, rename="camel"):
    pass


class CallView(CamelStruct):
    """`function` names a native tool's job. `result` is null until there is one."""

    id: str
    name: str
    arguments: Json
    function: str
    by_provider: bool
    result: str | None = None
    is_error: bool = False
    sources: list[Source] = []


class FileView(CamelStruct, tag="file"):
    id: str
    name: str
    media_type: str
    url: str

    @classmethod
    def of(cls, file: File) -> "FileView":
        url = f"/api/file/{file.id}/content" if file.id else file.url
        return cls(file.id, file.name, file.media_type, url)


class ApprovalNeeded(CamelStruct, tag="approval"):
    """`waitsFor` is the title of the team that decides, or null if the caller does."""

    call_id: str
    name: str
    arguments: Json
    reason: str
    waits_for: str | None = None

    @classmethod
    def of(cls, call: ToolCall, agent: Agent | None) -> "ApprovalNeeded":
        team = agent.deciding_team if agent else None
        return cls(call.id, call.name, call.arguments, call.caution, team.title if team else None)


class Decided(CamelStruct, tag="decision"):
    """A decision on a call, once it is stored."""

    call_id: str
    approved: bool


class Degraded(CamelStruct, tag="degraded"):
    llm_instance_id: str
    degraded: list[Verdict]


class ChatReply(CamelStruct):
    """`finishReason` is stop, length, content_filter, refusal, approval, cancelled, error, or
    the limit that was reached: max_iterations, max_tool_calls, max_seconds or max_turn_tokens.
    `llmInstanceId` and `model` are those of the last model call.
    `reviewed` says that the reviewers of the agent's team can read this conversation."""

    conversation_id: str = ""
    turn_id: str = ""
    llm_instance_id: str = ""
    model: str = ""
    revision: int | None = None
    text: str = ""
    reasoning: str = ""
    citations: list[Citation] = []
    tool_calls: list[CallView] = []
    files: list[FileView] = []
    approvals: list[ApprovalNeeded] = []
    degraded: list[Verdict] = []
    fallbacks: list[Fallback] = []
    logprobs: list[Json] = []
    details: Json = {}
    usage: Usage = field(default_factory=Usage)
    finish_reason: str = ""
    reviewed: bool = False
