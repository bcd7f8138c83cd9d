"""OpenAI's Chat Completions, which most other hosts speak too."""

from llm_instances.wires.base import Wire
from llm_instances.wires.chat_shapes import AUDIO_FORMATS
from llm_instances.wires.openai_chat.embeddings import EMBEDDINGS
from llm_instances.wires.openai_chat.reply import ChatDecoder
from llm_instances.wires.openai_chat.request import build

OPENAI_CHAT = Wire(
    id="openai-chat",
    family="openai",
    build=build,
    decoder=ChatDecoder,
    inlines_tools=True,
    embeddings=EMBEDDINGS,
    recordings=tuple(AUDIO_FORMATS),
)
