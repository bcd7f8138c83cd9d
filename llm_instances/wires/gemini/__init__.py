"""Gemini's generateContent, on Google's own API and on Vertex AI."""

from llm_instances.wires.base import Wire
from llm_instances.wires.gemini.computer import read_actions
from llm_instances.wires.gemini.embeddings import EMBEDDINGS
from llm_instances.wires.gemini.reply import GeminiDecoder
from llm_instances.wires.gemini.request import build

GEMINI = Wire(
    id="gemini",
    family="gemini",
    build=build,
    decoder=GeminiDecoder,
    read_actions=read_actions,
    embeddings=EMBEDDINGS,
)
