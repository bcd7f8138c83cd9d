"""The words in a picture, by Tesseract if it is installed."""

import hashlib
import shutil
import subprocess
import time
from functools import cached_property
from io import BytesIO
from itertools import groupby
from statistics import fmean
from typing import TYPE_CHECKING

from agents.documents.base import Gaps

if TYPE_CHECKING:
    from PIL.Image import Image

LEAST_CONFIDENCE = 45  # of 100. Below it are handwriting, and the "words" of photographs.
SMALLEST, LARGEST = 16, 5000  # a side, in pixels
ICON = 100


class Ocr:
    def __init__(self, gaps: Gaps, seconds: int) -> None:
        self._gaps, self._seconds, self._left = gaps, seconds, float(seconds)
        self._program = shutil.which("tesseract")
        self._known: dict[bytes, str] = {}  # a logo is on every page

    def is_ready(self, place: str) -> bool:
        """Whether a picture can be read now. If not, the gaps say so."""
        if not self._program:
            cause = "Scans and pictures were not read, since Tesseract (OCR) is not installed"
        elif self._left <= 0:
            cause = f"Scans and pictures were not read after {self._seconds} seconds of OCR"
        else:
            return True
        self._gaps.add(cause, place)
        return False

    def read_file(self, content: bytes, place: str) -> str:
        from PIL import Image

        try:
            image = Image.open(BytesIO(content))
            if max(image.size) < ICON or min(image.size) < SMALLEST or not self.is_ready(place):
                return ""
            image.thumbnail((LARGEST, LARGEST))
            paper = Image.new("RGBA", image.size, "white")
            return self.read(Image.alpha_composite(paper, image.convert("RGBA")), place)
        except (OSError, ValueError, Image.DecompressionBombError):
            self._gaps.add("Pictures in a format such as EMF or SVG were not read", place)
            return ""

    def read(self, image: "Image", place: str) -> str:
        image.convert("L").save(file := BytesIO(), "PPM")
        key = hashlib.sha256(file.getvalue()).digest()
        if key not in self._known:
            started = time.monotonic()
            try:
                options = ("-l", self._languages, "--psm", "1", "tsv")  # 1 turns it upright
                table = self._run("stdin", "stdout", *options, image=file.getvalue())
            except subprocess.SubprocessError:
                self._gaps.add("OCR failed on scans or pictures, or ran out of time", place)
                return ""
            finally:
                self._left -= time.monotonic() - started
            self._known[key] = self._text(table, place)
        if not self._known[key]:
            self._gaps.add("Pictures with no legible text were left out", place)
        return self._known[key]

    @cached_property
    def _languages(self) -> str:
        return "+".join(
            name for name in self._run("--list-langs").splitlines()[1:] if name != "osd"
        )

    def _run(self, *arguments: str, image: bytes = b"") -> str:
        command, seconds = [str(self._program), *arguments], min(self._left + 10, 120)
        done = subprocess.run(
            command, input=image, capture_output=True, check=True, timeout=seconds
        )
        return done.stdout.decode(errors="replace")

    def _text(self, table: str, place: str) -> str:
        # A word's row has its block, paragraph and line in 2 to 4, then confidence and text last.
        rows = (line.split("\t") for line in table.splitlines()[1:])
        words = (row for row in rows if len(row) == 12 and row[-1].strip())
        paragraphs = []
        for _, paragraph in groupby(words, lambda word: word[2:4]):
            lines = [list(line) for _, line in groupby(paragraph, lambda word: word[4])]
            clear = [ln for ln in lines if fmean(float(w[-2]) for w in ln) >= LEAST_CONFIDENCE]
            if len(clear) < len(lines):
                self._gaps.add("Parts of scans or pictures were not legible", place)
            paragraphs.append("\n".join(" ".join(word[-1] for word in line) for line in clear))
        return "\n\n".join(filter(None, paragraphs))
