"""Vertex AI's embeddings: embedContent for Gemini's models and partners', predict for the rest."""

from collections.abc import Sequence

from capabilities.messages import Json
from llm_instances.wires.base import Call, Embeddings
from llm_instances.wires.gemini.embeddings import unknown_counts
from llm_instances.wires.gemini.request import model_path


def build_predict(model: str, texts: Sequence[str], dimensions: int | None) -> Call:
    body: Json = {"instances": [{"content": text} for text in texts]}
    if dimensions:
        body["parameters"] = {"outputDimensionality": dimensions}
    return Call(f"{model_path(model)}:predict", body)


def read_predict(body: Json) -> tuple[list[list[float]], int]:
    items = [prediction["embeddings"] for prediction in body["predictions"]]
    tokens = sum(item.get("statistics", {}).get("token_count", 0) for item in items)
    return [item["values"] for item in items], round(tokens)


def build_content(model: str, texts: Sequence[str], dimensions: int | None) -> Call:
    body: Json = {"content": {"role": "user", "parts": [{"text": texts[0]}]}}
    if dimensions:
        body["embedContentConfig"] = {"outputDimensionality": dimensions}
    return Call(f"{model_path(model)}:embedContent", body)


def read_content(body: Json) -> tuple[list[list[float]], int]:
    return [body["embedding"]["values"]], body.get("usageMetadata", {}).get("promptTokenCount", 0)


PREDICT = Embeddings(
    build_predict, read_predict, 250, keep_whole={"parameters": {"autoTruncate": False}}
)
EMBED_CONTENT = Embeddings(
    build_content,
    read_content,
    1,
    keep_whole={"embedContentConfig": {"autoTruncate": False}},
    unknown=unknown_counts,
)


def for_model(model: str) -> Embeddings:
    return EMBED_CONTENT if "gemini" in model or "maas" in model else PREDICT
