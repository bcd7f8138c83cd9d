"""Search by meaning: every vector of a knowledge base is compared, in memory. Slow to import."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from agents.knowledge.models import KnowledgeBase, VectorBlock

KEPT_BYTES = 256 * 2**20
BLOCKS_PER_QUERY = 100


@dataclass(frozen=True)
class _Block:
    passage_ids: NDArray[np.int64]
    vectors: NDArray[np.int8]
    lengths: NDArray[np.float32]


# By knowledge base, the last used last. A block never changes, so only new ones are read.
_kept: dict[UUID, dict[int, _Block]] = {}
_lock = threading.Lock()


def packed(vectors: Sequence[Sequence[float]]) -> bytes:
    matrix = np.array(vectors)
    largest = np.abs(matrix).max(axis=1, keepdims=True).clip(1e-30)
    return bytes(np.rint(matrix / largest * 127).astype(np.int8).tobytes())


def by_meaning(base: KnowledgeBase, vector: Sequence[float], limit: int) -> list[int]:
    """The ids of the nearest passages, nearest first. `ValueError` if the dimensions differ."""
    if not (blocks := _blocks(base)):
        return []
    question = np.array(vector, np.float32)
    nearness = np.concatenate(
        [np.einsum("ij,j->i", b.vectors.astype(np.float32), question) / b.lengths for b in blocks]
    )
    ids = np.concatenate([block.passage_ids for block in blocks])
    return [int(pk) for pk in ids[np.argsort(-nearness, kind="stable")[:limit]]]


def _blocks(base: KnowledgeBase) -> list[_Block]:
    rows = VectorBlock.objects.filter(document__base=base, document__space=base.space)
    wanted = list(rows.order_by("pk").values_list("pk", flat=True))
    with _lock:
        had = _kept.pop(base.pk, {})
        blocks = {pk: had[pk] for pk in wanted if pk in had}
        missing = [pk for pk in wanted if pk not in had]
        for start in range(0, len(missing), BLOCKS_PER_QUERY):
            batch = VectorBlock.objects.filter(pk__in=missing[start : start + BLOCKS_PER_QUERY])
            blocks |= {row.pk: _unpacked(row) for row in batch}
        _kept[base.pk] = blocks
        while missing and len(_kept) > 1 and _kept_bytes() > KEPT_BYTES:
            del _kept[next(iter(_kept))]
    return list(blocks.values())


def _kept_bytes() -> int:
    return sum(block.vectors.nbytes for blocks in _kept.values() for block in blocks.values())


def _unpacked(row: VectorBlock) -> _Block:
    vectors = np.frombuffer(row.vectors, np.int8).reshape(len(row.passage_ids), -1)
    lengths = np.linalg.norm(vectors.astype(np.float32), axis=1).clip(1)
    return _Block(np.array(row.passage_ids, np.int64), vectors, lengths)
