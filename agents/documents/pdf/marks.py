"""The words, rules and pictures on a PDF's page, turned so that most of its text is upright."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from ctypes import c_float, c_int, create_string_buffer
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

from pypdfium2 import PdfMatrix, raw

from agents.documents.symbols import PRIVATE, in_font

HYPHEN = "\x02"  # PDFium's code for one that ends a line
THIN = 3  # points, as are all lengths here
SMALLEST_PICTURE = 2500  # in area
MOST_PICTURES = 8
MOST_PATHS = 3000
MOST_SLANT = 25  # degrees. Italics may lean so far.

# A word in Hebrew or Arabic letters.
_LEFTWARD = re.compile("[\u0591-\u05f2\u0620-\u065f\u0670-\u06d3\ufb1d-\ufdcf\ufe70-\ufefc]{2,}")
_ALEF_LAM = re.compile("[\u0622\u0623\u0625\u0627]\u0644")
_LIGATURES = {0xFB00 + n: pair for n, pair in enumerate(["ff", "fi", "fl", "ffi", "ffl"])}


@dataclass(slots=True)
class Box:
    left: float
    top: float
    right: float
    bottom: float
    text: str = ""
    slant: int = 0  # of a word, in degrees from the page's other text

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return self.height * (self.right - self.left)

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def holds(self, other: "Box") -> bool:
        centre = (other.left + other.right) / 2
        return self.left <= centre < self.right and self.top <= other.middle < self.bottom

    def is_raised_from(self, other: "Box") -> bool:
        return (
            self.height < other.height * 0.85
            and other.top < self.bottom < other.bottom - self.height / 3
        )

    def is_level_with(self, other: "Box") -> bool:
        return abs(self.middle - other.middle) <= max(self.height, other.height) / 2


def around(boxes: Sequence[Box], text: str = "") -> Box:
    left, right = min(box.left for box in boxes), max(box.right for box in boxes)
    return Box(left, min(box.top for box in boxes), right, max(box.bottom for box in boxes), text)


class Marks:
    def __init__(self, page: Any) -> None:
        self.page, self.lost_characters = page, 0
        text = page.get_textpage()
        count = text.count_chars()
        angles = (raw.FPDFText_GetCharAngle(text, at) for at in range(0, count, count // 50 + 1))
        turns = Counter(round(angle / (math.pi / 2)) % 4 for angle in angles)
        self._turns = max(turns, key=turns.__getitem__, default=0)
        if page.get_rotation() != (upright := -self._turns % 4 * 90) and count:
            page.set_rotation(upright)  # PDFium orders a line's words as they are shown
            text = page.get_textpage()
        self.words = list(self._words(text.raw, text.count_chars()))
        self._objects = list(page.get_objects())
        self._paths = [each for each in self._objects if each.type == raw.FPDF_PAGEOBJ_PATH]

    def box(self, corners: Sequence[float], text: str = "", turns: int | None = None) -> Box:
        """From the page's own left, bottom, right and top."""
        x0, y0, x1, y1 = corners
        for _ in range(self._turns if turns is None else turns):
            x0, y0, x1, y1 = -y0, x0, -y1, x1
        return Box(min(x0, x1), -max(y0, y1), max(x0, x1), -min(y0, y1), text)

    def _words(self, text: Any, count: int) -> Iterator[Box]:
        rectangle = raw.FS_RECTF()

        def box(at: int) -> Box:
            raw.FPDFText_GetLooseCharBox(text, at, rectangle)
            return self.box((rectangle.left, rectangle.bottom, rectangle.right, rectangle.top))

        letters = [chr(min(raw.FPDFText_GetUnicode(text, at), 0x10FFFF)) for at in range(count)]
        for at in range(count):
            if ord(letters[at]) in PRIVATE:
                raw.FPDFText_GetFontInfo(text, at, font := create_string_buffer(128), 128, None)
                letters[at] = in_font(font.value.decode("latin-1"), letters[at]) or "\0"
            elif raw.FPDFText_HasUnicodeMapError(text, at) == 1 and not letters[at].isspace():
                letters[at] = "\0"
            if letters[at] == "\0":
                letters[at] = " "
                self.lost_characters += 1
        for run in _LEFTWARD.finditer("".join(letters)):
            lefts = [box(at).left for at in range(*run.span())]
            letters[run.start() : run.end()] = _in_reading_order(run[0], lefts)
        start = 0
        for at, letter in enumerate([*letters, " "]):
            if letter.isspace() or letter == HYPHEN:
                if start < (end := at + (letter == HYPHEN)):
                    first, last = box(start), box(end - 1)
                    if letters[end - 1].isdigit() and last.is_raised_from(first):
                        up = next(n for n in range(start, end) if box(n).is_raised_from(first))
                        letters[up] = f"^{letters[up]}"  # or 10⁶ would be 106
                    word = "".join(letters[start:end]).translate(_LIGATURES)
                    # A character beyond U+FFFF comes in two halves.
                    word = word.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
                    whole = around([first, last], word)
                    angle = math.degrees(raw.FPDFText_GetCharAngle(text, start)) - self._turns * 90
                    whole.slant = abs((round(angle) + 180) % 360 - 180)
                    yield whole
                start = at + 1

    def rules(self) -> Iterator[Box]:
        """The level and upright lines. A filled shape that is not thin is a cell's shading."""
        x, y, fill, is_stroked = c_float(), c_float(), c_int(), raw.c_int()
        for path in self._paths if len(self._paths) <= MOST_PATHS else ():
            matrix = _placing(path.container, path.get_matrix())
            raw.FPDFPath_GetDrawMode(path, fill, is_stroked)
            points, shape = [], 0
            for at in range(min(raw.FPDFPath_CountSegments(path), MOST_PATHS)):
                segment = raw.FPDFPath_GetPathSegment(path, at)
                raw.FPDFPathSegment_GetPoint(segment, x, y)
                shape += raw.FPDFPathSegment_GetType(segment) != raw.FPDF_SEGMENT_LINETO
                points.append((shape, self.box(matrix.on_point(x.value, y.value) * 2)))
            for _, run in groupby(points, lambda point: point[0]):
                corners = [corner for _, corner in run]
                for box in map(around, pairwise(corners) if is_stroked else [corners]):
                    if (box.height <= THIN) != (box.right - box.left <= THIN):
                        yield box

    def unread_areas(self) -> list[tuple[float, ...]]:
        """Where there may be words that are not text, as margins to crop from the page."""
        if self.lost_characters > len(self.words) or not self.words:
            is_blank = not self.lost_characters and not self._paths and not self._pictures()
            return [] if is_blank else [(0, 0, 0, 0)]
        turns = self.page.get_rotation() // 90
        page = self.box(self.page.get_bbox(), turns=-turns % 4)
        areas = [
            self.box(corners, turns=-turns % 4)
            for corners in self._pictures()
            if not self._is_read(self.box(corners))
        ]
        if len(areas) > MOST_PICTURES:  # a scan in strips
            areas = [around(areas)]
        margins = (
            (a.left - page.left, page.bottom - a.bottom, page.right - a.right, a.top - page.top)
            for a in areas
            if page.holds(a)
        )
        return [tuple(max(0, margin) for margin in each) for each in margins]

    def _pictures(self) -> list[Sequence[float]]:
        pictures = (each for each in self._objects if each.type == raw.FPDF_PAGEOBJ_IMAGE)
        placed = (_placing(p.container, PdfMatrix()).on_rect(*p.get_bounds()) for p in pictures)
        return [c for c in placed if not self.words or self.box(c).area >= SMALLEST_PICTURE]

    def _is_read(self, picture: Box) -> bool:
        """Text covers a background, or a scan that has had OCR. A stamp covers far less."""
        return sum(word.area for word in self.words if picture.holds(word)) > picture.area / 25


def _in_reading_order(word: str, lefts: list[float]) -> str:
    """PDFium gives some Arabic words as they lie, and the others with lam-alef turned round."""
    # The letters of a ligature share a place.
    groups = groupby(zip(word, lefts, strict=True), lambda pair: pair[1])
    shapes = ["".join(letter for letter, _ in group) for _, group in groups]
    if lefts[0] < lefts[-1]:
        shapes.reverse()
    return "".join(shape[::-1] if _ALEF_LAM.fullmatch(shape) else shape for shape in shapes)


def _placing(container: Any, matrix: Any) -> Any:
    while container:
        matrix, container = matrix.multiply(container.get_matrix()), container.container
    return matrix
