"""What a protocol provides if it can embed text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from capabilities.messages import Json

if TYPE_CHECKING:
    from llm_instances.wires.base import Call


@dataclass(frozen=True)
class Embeddings:
    # From a model's name, the texts and the vectors' length, if one is asked for.
    build: Callable[[str, Sequence[Any], int | None], "Call"]
    # The vectors in the texts' order, and the tokens counted; zero if the reply has no count.
    read: Callable[[Json], tuple[list[list[float]], int]]
    most_texts: int
    takes_tokens: bool = False  # whether a list of token numbers may stand for a text
