"""Recorded provider traffic, from the folder that TURING_RECORDINGS names."""

import base64
import json
import os
import random
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from pathlib import Path

import pytest

from tests.support.provider import Answer

FOLDER = os.environ.get("TURING_RECORDINGS")
needs_recordings = pytest.mark.skipif(not FOLDER, reason="TURING_RECORDINGS is not set")


@dataclass(repr=False)
class Exchange:
    name: str
    index: int
    vendor: str
    tags: list
    request: dict
    response: dict

    def __repr__(self):
        return f"{self.name}#{self.index}"

    @property
    def answer(self):
        response = self.response
        body = response.get("body") or base64.b64decode(response.get("body_base64", ""))
        return Answer(body, response["status"], response["content_type"] or "application/json")

    @property
    def streamed(self):
        return not isinstance(self.response.get("body"), dict | list)

    def shredded(self, seed=0):
        """Its answer, cut at random bytes."""
        data = self.answer.data
        cuts = random.Random(f"{self}{seed}").sample(range(len(data)), min(len(data), 200))
        edges = [0, *sorted(cuts), len(data)]
        return replace(self.answer, body=tuple(data[a:b] for a, b in pairwise(edges)))


@cache
def recordings(wire):
    """Each recording of a wire by name, as its list of exchanges."""
    found = {}
    for path in sorted(Path(FOLDER, wire).glob("*.json")) if FOLDER else ():
        file = json.loads(path.read_text())
        found[path.stem] = [
            Exchange(path.stem, index, file["vendor"], file["tags"], e["request"], e["response"])
            for index, e in enumerate(file["exchanges"])
        ]
    return found


def recording(wire, fragment):
    """The exchanges of the first recording whose name holds `fragment`."""
    if not FOLDER:
        pytest.skip("TURING_RECORDINGS is not set")
    return next(found for name, found in recordings(wire).items() if fragment in name)


def each(values):
    """Parameters for a test over recordings, which skips by name when there are none."""
    values = [pytest.param(value, id=str(value)[:120]) for value in values]
    return values or [pytest.param(None, marks=needs_recordings)]
