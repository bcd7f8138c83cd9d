"""Bedrock's Converse protocol, which reaches every model that AWS hosts."""

import re

from capabilities.messages import File, Json
from capabilities.plan import Plan, Request
from llm_instances.wires.anthropic.thinking import must_skip_thinking
from llm_instances.wires.anthropic.turns import is_citable
from llm_instances.wires.base import Call, Wire
from llm_instances.wires.bedrock_converse.reply import ConverseDecoder
from llm_instances.wires.bedrock_converse.request import RECORDINGS, build, counting
from llm_instances.wires.event_stream import EventStream
from llm_instances.wires.fields import without

_is_label = re.compile(r"[a-zA-Z0-9\s:_@$#=/+,.-]{0,256}", re.ASCII).fullmatch
MOST_LABELS = 16


class Converse(Wire):
    def encode(self, request: Request) -> Call:
        call = super().encode(request)
        if call.body and must_skip_thinking(request):
            fields = call.body["additionalModelRequestFields"]
            call.body["additionalModelRequestFields"] = without(fields, "thinking")
        return call

    def labels_field(self, request: Request, body: Json) -> str:
        labels = request.labels
        fit = (k and _is_label(k) and type(v) is str and _is_label(v) for k, v in labels.items())
        return "requestMetadata" if len(labels) <= MOST_LABELS and all(fit) else ""

    def carries(self, file: File, plan: Plan) -> bool:
        return super().carries(file, plan) or is_citable(file, plan)


CONVERSE = Converse(
    id="bedrock-converse",
    family="bedrock",
    build=build,
    counting=counting,
    decoder=ConverseDecoder,
    framing=EventStream,
    fetches_urls=False,
    recordings=tuple(RECORDINGS),
    # From botocore's model of the service.
    limits={
        "temperatures": (0, 1),
        "opens_with_user": True,
        "blank_text": False,
        "image_types": frozenset({"image/png", "image/jpeg", "image/gif", "image/webp"}),
        "max_images": 20,
        "max_image_bytes": 3_750_000,
        "max_image_side": 8000,
        "max_pdfs": 5,
        "max_pdf_bytes": 4_500_000,
    },
)
