"""OpenAI's Responses protocol."""

from llm_instances.wires.base import Wire
from llm_instances.wires.openai_chat.embeddings import EMBEDDINGS
from llm_instances.wires.openai_responses.computer import read_actions
from llm_instances.wires.openai_responses.reply import ResponsesDecoder
from llm_instances.wires.openai_responses.request import build

OPENAI_RESPONSES = Wire(
    id="openai-responses",
    family="openai",
    build=build,
    decoder=ResponsesDecoder,
    limits={"stop_sequences": False, "min_output_tokens": 16},
    read_actions=read_actions,
    embeddings=EMBEDDINGS,
    recordings=tuple(f"audio/{name}" for name in ("wav", "mpeg", "mp4", "webm", "ogg")),
)
