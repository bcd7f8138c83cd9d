"""Rerank requests: Cohere's /rerank, which most hosts copy, and its twins on Bedrock."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from llm_instances.wires.base import Call
from llm_instances.wires.bedrock_converse.embeddings import invoke

# From a model's name, the question and the texts.
BuildRerank = Callable[[str, str, Sequence[str]], Call]


class Score(Struct):
    index: int
    relevance_score: float


class Tokens(Struct):
    total_tokens: int | None = None


class Scores(Struct):
    results: list[Score] = []
    data: list[Score] = []  # Voyage's name for them
    usage: Tokens | None = None


def build_rerank(model: str, question: str, texts: Sequence[str]) -> Call:
    return Call("/rerank", {"model": model, "query": question, "documents": list(texts)})


def build_bedrock_rerank(model: str, question: str, texts: Sequence[str]) -> Call:
    version = {"api_version": 2} if "cohere" in model else {}
    return invoke(model, {"query": question, "documents": list(texts), **version})
