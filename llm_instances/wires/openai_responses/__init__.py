"""OpenAI's Responses protocol."""

from llm_instances.wires.base import Wire
from llm_instances.wires.chat_shapes import AUDIO_FORMATS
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
    recordings=tuple(AUDIO_FORMATS),
)
