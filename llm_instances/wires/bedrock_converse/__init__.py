"""Bedrock's Converse protocol, which reaches every model that AWS hosts."""

from capabilities.messages import File
from capabilities.plan import Plan, Request
from llm_instances.wires.anthropic.thinking import must_skip_thinking
from llm_instances.wires.anthropic.turns import is_citable
from llm_instances.wires.base import Call, Wire
from llm_instances.wires.bedrock_converse.reply import ConverseDecoder
from llm_instances.wires.bedrock_converse.request import RECORDINGS, build, counting
from llm_instances.wires.event_stream import EventStream
from llm_instances.wires.fields import without


class Converse(Wire):
    def encode(self, request: Request) -> Call:
        call = super().encode(request)
        if call.body and must_skip_thinking(request):
            fields = call.body["additionalModelRequestFields"]
            call.body["additionalModelRequestFields"] = without(fields, "thinking")
        return call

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
