"""Gemini's generateContent, on Google's own API and on Vertex AI."""

from capabilities.messages import File
from capabilities.plan import Plan
from llm_instances.wires.base import Wire
from llm_instances.wires.gemini.computer import read_actions
from llm_instances.wires.gemini.embeddings import EMBEDDINGS
from llm_instances.wires.gemini.reply import GeminiDecoder
from llm_instances.wires.gemini.request import build


class GenerateContent(Wire):
    def carries(self, file: File, plan: Plan) -> bool:
        if plan.container_files and file.media_type.startswith("text/") and not file.text:
            return bool(file.data)  # as `fit_attachments` left it
        return super().carries(file, plan)


GEMINI = GenerateContent(
    id="gemini",
    family="gemini",
    build=build,
    decoder=GeminiDecoder,
    read_actions=read_actions,
    embeddings=EMBEDDINGS,
    recordings=("audio/", "video/"),
)
