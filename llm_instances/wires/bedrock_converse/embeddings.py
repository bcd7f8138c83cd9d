"""The embedding models on Bedrock. They are reached by Invoke, each with its maker's own body."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from capabilities.messages import Json
from llm_instances.wires.base import Call, Embeddings
from llm_instances.wires.chat_shapes import given


def invoke(model: str, body: Json) -> Call:
    return Call(f"/model/{quote(model, safe='')}/invoke", body)


def build_titan(model: str, texts: Sequence[str], dimensions: int | None) -> Call:
    if dimensions and "embed-image" in model:
        size = {"outputEmbeddingLength": dimensions}
        return invoke(model, {"inputText": texts[0], "embeddingConfig": size})
    return invoke(model, given(inputText=texts[0], dimensions=dimensions))


def read_titan(body: Json) -> tuple[list[list[float]], int]:
    return [body["embedding"]], body.get("inputTextTokenCount", 0)


def build_cohere(model: str, texts: Sequence[str], dimensions: int | None) -> Call:
    body = given(texts=list(texts), input_type="search_document", output_dimension=dimensions)
    return invoke(model, body)


def read_cohere(body: Json) -> tuple[list[list[float]], int]:
    vectors = body["embeddings"]
    return vectors["float"] if isinstance(vectors, dict) else vectors, 0


def build_nova(model: str, texts: Sequence[str], dimensions: int | None) -> Call:
    text = {"truncationMode": "NONE", "value": texts[0]}
    asked = given(embeddingPurpose="GENERIC_INDEX", embeddingDimension=dimensions, text=text)
    return invoke(model, {"taskType": "SINGLE_EMBEDDING", "singleEmbeddingParams": asked})


def read_nova(body: Json) -> tuple[list[list[float]], int]:
    return [item["embedding"] for item in body["embeddings"]], 0


_BY_MODEL = {
    r"titan-embed": Embeddings(build_titan, read_titan, 1),
    r"cohere\.embed": Embeddings(
        build_cohere,
        read_cohere,
        96,
        keep_whole={"truncate": "NONE"},
        for_questions={"input_type": "search_query"},
    ),
    r"nova.*embed": Embeddings(
        build_nova,
        read_nova,
        1,
        for_questions={"singleEmbeddingParams": {"embeddingPurpose": "TEXT_RETRIEVAL"}},
    ),
}


def for_model(model: str) -> Embeddings | None:
    return next((each for name, each in _BY_MODEL.items() if re.search(name, model)), None)
