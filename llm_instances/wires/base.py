"""What every protocol provides."""

from collections.abc import Callable
from dataclasses import dataclass, field

from capabilities.descriptor import merge
from capabilities.messages import File, Json
from capabilities.plan import Plan, Request
from llm_instances.wires.decoder import Decoder
from llm_instances.wires.framing import Framing, ServerSentEvents
from llm_instances.wires.history import adapt


@dataclass
class Call:
    """An HTTP request in a protocol's own terms, before a vendor gives it a host and a key."""

    path: str  # from the base URL, with its query
    body: Json | None = None
    method: str = "POST"
    betas: tuple[str, ...] = ()
    stream: bool = False


@dataclass(frozen=True, kw_only=True)
class Wire:
    id: str
    family: str
    # Is given an adapted request: see `history.adapt`. The Plan's fragment is merged in after.
    build: Callable[[Request], Call]
    decoder: Callable[[Request], Decoder]
    framing: type[Framing] = ServerSentEvents
    # Abilities that the protocol itself fixes, whatever the host and model.
    limits: Json = field(default_factory=dict, compare=False)

    def encode(self, request: Request) -> Call:
        call = self.build(adapt(request, self.carries))
        fragment = request.plan.fragment
        call.body = merge(call.body or {}, fragment.body)
        call.betas += fragment.betas
        call.stream = request.stream
        return call

    def carries(self, file: File, plan: Plan) -> bool:
        """Whether a file goes as it is. If not, it is sent as text."""
        if file.media_type.startswith("image/"):
            return plan.target.abilities.vision
        return file.media_type == "application/pdf" and plan.fires("pdf-input")
