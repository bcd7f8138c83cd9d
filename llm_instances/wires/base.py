"""What every protocol provides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from capabilities.descriptor import merge
from capabilities.events import Counts
from capabilities.losses import LossLog
from capabilities.messages import File, Json, ToolCall
from capabilities.plan import Plan, Request
from capabilities.screen import Action, Size
from capabilities.verdicts import Reason
from llm_instances.wires.decoder import Decoder
from llm_instances.wires.fitting.attachments import fit_attachments
from llm_instances.wires.fitting.media import fit_media
from llm_instances.wires.fitting.tools import fit_tools
from llm_instances.wires.fitting.turns import fit_turns
from llm_instances.wires.framing import Framing, ServerSentEvents
from llm_instances.wires.history import adapt
from llm_instances.wires.parameters import with_parameters


@dataclass
class Call:
    """An HTTP request in a protocol's own terms, before a vendor gives it a host and a key."""

    path: str  # from the base URL, with its query
    body: Json | None = None
    method: str = "POST"
    betas: tuple[str, ...] = ()
    stream: bool = False
    version: str = ""  # of the API, where a gateway client names one
    losses: LossLog = field(default_factory=LossLog, compare=False)


@dataclass(frozen=True)
class Embeddings:
    """What a protocol provides if it can embed text."""

    # From a model's name, the texts and the vectors' length, if one is asked for.
    build: Callable[[str, Sequence[Any], int | None], Call]
    # The vectors in the texts' order, and the tokens counted; zero if the reply has no count.
    read: Callable[[Json], tuple[list[list[float]], int]]
    most_texts: int
    takes_tokens: bool = False  # whether a list of token numbers may stand for a text
    # Fields that make a host refuse a text that is too long, where it would cut it unasked.
    keep_whole: Json = field(default_factory=dict, compare=False)
    # Fields for a text that is a search's question, where the model tells those from passages.
    for_questions: Json = field(default_factory=dict, compare=False)
    # What a reply counts besides, which may be billed.
    unknown: Callable[[Json], Counts] = lambda body: {}


@dataclass(frozen=True, kw_only=True)
class Wire:
    """A protocol: how to build its requests and how to read its replies."""

    id: str
    family: str
    # Is given an adapted request: see `history.adapt`. The Plan's fragment is merged in after.
    build: Callable[[Request], Call]
    decoder: Callable[[Request], Decoder]
    framing: type[Framing] = ServerSentEvents
    # Abilities that the protocol itself fixes, whatever the host and model.
    limits: Json = field(default_factory=dict, compare=False)
    # Reads a computer-use call, given the capability's config. Raises `ValueError` for a bad one.
    read_actions: Callable[[ToolCall, Json, Size], list[Action]] | None = None
    embeddings: Embeddings | None = None
    # The call that counts another call's prompt.
    counting: Callable[[Call], Call] | None = None
    # Whether it can describe tools in the prompt, and read calls from text.
    inlines_tools: bool = False
    # Whether its servers fetch a file that is given by URL.
    fetches_urls: bool = True
    # The types of sound and film that it has a block for. "audio/" stands for any sound.
    recordings: tuple[str, ...] = ()

    def encode(self, request: Request) -> Call:
        if request.plan.container_files:
            request = fit_attachments(request)
        adapted = adapt(fit_tools(request), self.carries, self.takes_system)
        last = request.messages[-1] if request.messages else None
        call = self.build(fit_turns(fit_media(adapted), last))
        fragment = request.plan.fragment
        call.body = merge(call.body or {}, fragment.body)
        if request.parameters:
            call.body = with_parameters(call.body, request)
        call.betas += fragment.betas
        call.stream, call.losses = request.stream, request.losses
        self._add_labels(request, call.body)
        ttl = request.plan.active.get("prompt-caching", {}).get("ttl")
        if ttl == "1h" and not self.caches_for_an_hour(request.plan):
            said = f"{request.plan.target.model} decides for itself how long it caches a prompt."
            request.losses.changed("cache-ttl", said, "Remove the lifetime, which is for Claude.")
        return call

    def _add_labels(self, request: Request, body: Json) -> None:
        if not request.labels:
            return
        if not (name := self.labels_field(request, body)):
            said = f"{request.plan.target.vendor} has no place for these labels on this request."
            fix = "Remove metadata. On Chat Completions, OpenAI takes it with store: true."
            request.losses.dropped("metadata", said, fix)
            return
        body[name] = labels = request.labels | body.get(name, {})
        if any(labels[key] != value for key, value in request.labels.items()):
            said = "The instance sets a label of the same name."
            request.losses.changed("metadata", said, "Rename the label.", Reason.CONFLICT)

    def labels_field(self, request: Request, body: Json) -> str:
        """The field that takes this request's labels, if one does."""
        is_openais = self.id == "openai-responses" and "store" in body  # Chat needs it to be true
        return "metadata" if is_openais or body.get("store") else ""

    def caches_for_an_hour(self, plan: Plan) -> bool:
        return plan.target.family == "anthropic" or plan.target.model.startswith("anthropic/")

    def takes_system(self, plan: Plan, ends_user_turn: bool) -> bool:
        """Whether a system message can stand in mid-conversation. If not, it is sent as text."""
        abilities = plan.target.abilities
        return (
            self.family == "openai"
            and abilities.late_system_messages
            and abilities.tools != "inline"
        )

    def carries(self, file: File, plan: Plan) -> bool:
        """Whether a file goes as it is. If not, it is sent as text."""
        if not (file.data or self.fetches_urls):
            return False
        if file.is_image:
            return plan.target.abilities.vision
        if file.media_type in self.recordings or file.media_type[:6] in self.recordings:
            return self._plays(file, plan)
        return file.media_type == "application/pdf" and plan.fires("pdf-input")

    def _plays(self, file: File, plan: Plan) -> bool:
        # An agent's Plan has said what becomes of such a file.
        if any(verdict.key == file.input_key for verdict in plan.verdicts):
            return False
        abilities = plan.target.abilities
        if file.media_type.startswith("video/"):
            return abilities.video and abilities.vision
        return abilities.audio and (bool(file.data) or self.family == "gemini")
