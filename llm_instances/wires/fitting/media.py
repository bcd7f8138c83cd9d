"""Fit a conversation's images and PDFs to a vendor's limits on type, size and number.

Headers are read on each turn, which is quick. Whatever takes decoding is done once and kept.
"""

import asyncio
import sys
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from io import BytesIO
from typing import Any, NamedTuple, TypeVar, cast

from msgspec.structs import replace as amend

from capabilities.losses import LossLog
from capabilities.messages import File, Message, Part, Text, ToolResult
from capabilities.parameters import DETAIL, ORIGINAL_DETAIL
from capabilities.plan import Request
from capabilities.target import Abilities
from llm_instances.wires.fitting import images
from llm_instances.wires.fitting.images import ImageLimits
from llm_instances.wires.history import as_text

PDF = "application/pdf"
KEPT_BYTES = 128 * 2**20
ANY = sys.maxsize

T = TypeVar("T")


class _Memo:
    """Results by the bytes that they came from. The least lately used go first."""

    def __init__(self) -> None:
        self.results: dict[Hashable, tuple[Any, int]] = {}
        self.size = 0
        self.lock = threading.Lock()

    def get(self, data: bytes, variant: Hashable, make: Callable[[], T]) -> T:
        key = len(data), hash(data), variant  # Python's hash is keyed, so none can be forged
        with self.lock:
            if key in self.results:
                self.results[key] = found = self.results.pop(key)
                return cast(T, found[0])
        result = make()
        size = 1000 + (len(result[1]) if isinstance(result, tuple) else 0)
        with self.lock:
            if key not in self.results:
                self.results[key], self.size = (result, size), self.size + size
            while self.size > KEPT_BYTES:
                self.size -= self.results.pop(next(iter(self.results)))[1]
        return result


_memo = _Memo()
_decoders = ThreadPoolExecutor(2, "media")  # few, as each may hold a whole bitmap


class _Crowding(NamedTuple):
    """What a request's number and weight of images ask of them, beyond each one's own limits."""

    left_out: int = 0  # the oldest
    side: int = ANY
    bytes: int = ANY

    @classmethod
    def of(cls, count: int, weight: int, abilities: Abilities) -> "_Crowding":
        kept, total = min(count, abilities.max_images or ANY), abilities.max_images_bytes or ANY
        many, side = abilities.many_images or (ANY, ANY)
        # A power of two, so that one more image seldom changes the earlier ones.
        share = 2 ** (total // kept).bit_length() // 2 if weight > total else ANY
        return cls(count - kept, side if kept > many else ANY, share)


async def prepare_media(request: Request) -> bool:
    """Do the slow part of `fit_media` off the event loop. Returns whether anything must change."""
    if next(_files(request.messages), None) is None:
        return False
    trial = replace(request, losses=LossLog())
    await asyncio.get_running_loop().run_in_executor(_decoders, fit_media, trial)
    return any(verdict.key != "detail" for verdict in trial.losses)


def fit_media(request: Request) -> Request:
    """A request in which each file is within limits, or else is replaced by words."""
    if next(_files(request.messages), None) is None:
        return request
    fitter = _Fitter(request)
    return replace(request, messages=[fitter.message(message) for message in request.messages])


def exceeds_pdf_limits(request: Request) -> bool:
    """Whether some PDF can go only as its text. Blocks."""
    fitter = _Fitter(request)
    return any(fitter.pdf_excess(f) for f in _files(request.messages) if f.media_type == PDF)


def _files(messages: Sequence[Message]) -> Iterator[File]:
    for message in messages:
        for part in message.parts if message.role != "assistant" else ():
            if type(part) is File:
                yield part
            elif type(part) is ToolResult and part.files:
                yield from part.files


class _Fitter:
    def __init__(self, request: Request) -> None:
        self.plan, self.losses = request.plan, request.losses
        self.model = request.plan.target.model
        self.abilities = abilities = request.plan.target.abilities
        weights = [self.weight(file) for file in _files(request.messages) if file.is_image]
        self.crowding = _Crowding.of(len(weights), sum(weights), abilities)
        self.limits = ImageLimits(
            abilities.image_types,
            abilities.animated_images,
            min(abilities.max_image_bytes or ANY, self.crowding.bytes),
            min(abilities.max_image_side or ANY, self.crowding.side),
            abilities.max_image_pixels or ANY,
        )
        # Of the messages so far.
        self.images = self.images_weight = self.pdfs = self.pages = 0
        self.has_changed = False

    def weight(self, file: File) -> int:
        return min(len(file.data), self.abilities.max_image_bytes or ANY)

    def message(self, message: Message) -> Message:
        if message.role != "assistant":
            return amend(message, parts=[self.part(part) for part in message.parts])
        then = _Crowding.of(self.images, self.images_weight, self.abilities)
        echo = message.echo
        if echo and "prefix" in echo.extra and self.has_changed and then != self.crowding:
            # Its thinking was signed over images that have since been shrunk or left out.
            return amend(message, echo=amend(echo, extra=echo.extra | {"prefix": ""}))
        return message

    def part(self, part: Part) -> Part:
        if isinstance(part, File):
            return self.file(part, from_tool=False)
        if not (isinstance(part, ToolResult) and part.files):
            return part
        fitted = [self.file(file, from_tool=True) for file in part.files]
        text = "\n".join([part.text, *(each.text for each in fitted if isinstance(each, Text))])
        return amend(part, text=text, files=[each for each in fitted if isinstance(each, File)])

    def file(self, file: File, *, from_tool: bool) -> File | Text:
        if file.url and not (file.data or self.abilities.file_urls):
            return self.left_out(file, f"{self.model} fetches no URL here", "Send the file itself.")
        if file.is_image and self.abilities.vision:
            fitted = self.image(file, from_tool)
            self.has_changed |= fitted is not file
            return self.detailed(fitted) if isinstance(fitted, File) and fitted.detail else fitted
        if file.media_type == PDF and self.plan.fires("pdf-input"):
            return self.pdf(file)
        return file

    def detailed(self, image: File) -> File:
        taken = self.abilities.parameters
        if DETAIL not in taken:
            said = f"{self.model} decides for itself how closely it looks at an image."
            self.losses.dropped("detail", said, "Remove the detail, or resize the image.")
            return amend(image, detail="")
        if image.detail == "original" and ORIGINAL_DETAIL not in taken:
            said = f"{self.model} has no detail “original”, so “high” is sent."
            self.losses.changed("detail", said, "Ask for “high”.")
            return amend(image, detail="high")
        return image

    def image(self, file: File, from_tool: bool) -> File | Text:
        self.images, self.images_weight = self.images + 1, self.images_weight + self.weight(file)
        if self.images <= self.crowding.left_out:
            why = f"{self.model} takes {self.abilities.max_images} images, and the latest are sent"
            return self.left_out(file, why, "Send fewer images, or start a new conversation.")
        if not (file.data and self.limits.types):
            return file
        header = images.read_header(file.data)
        if header is None:
            # The vendor may read what Pillow cannot, and a user can send another if it refuses.
            # A tool's result would stay, and have every later message refused.
            if not from_tool and file.media_type in self.limits.types:
                return file
        elif header.fits(len(file.data), self.limits):
            if header.media_type == file.media_type:
                return file
            said = f"An image labelled {file.media_type[:50]} is really {header.media_type}."
            self.losses.changed("image-input", f"{said} It is sent so.", "Correct its label.")
            return amend(file, media_type=header.media_type)
        elif copy := _memo.get(
            file.data, self.limits, lambda: images.rewritten(file.data, header, self.limits)
        ):
            self.losses.changed(
                "image-input",
                f"{self.model} refuses an image here ({header.media_type}, {header.width} by "
                f"{header.height} pixels, {len(file.data):,} bytes), so a smaller or converted "
                "copy is sent.",
                "If detail matters, send it as several smaller PNG or JPEG images.",
            )
            return amend(file, media_type=copy[0], data=copy[1])
        why = "An image is damaged, too large to convert, or of a type that cannot be read"
        fix = f"Send a PNG or JPEG of at most {images.MOST_PIXELS:,} pixels."
        return self.left_out(file, why, fix)

    def pdf(self, file: File) -> File | Text:
        if not (excess := self.pdf_excess(file)):
            return file
        why, fix = f"{self.model} takes {excess}", "Send fewer or smaller PDFs."
        if not file.text:
            return self.left_out(file, why, fix)
        self.losses.changed("pdf-input", f"{why}, so one is sent as extracted text.", fix)
        return Text(as_text(file))

    def pdf_excess(self, file: File) -> str:
        """The limit that one more PDF would pass. If there is none, the PDF is counted."""
        abilities = self.abilities
        if len(file.data) > (abilities.max_pdf_bytes or ANY):
            return f"PDFs of at most {abilities.max_pdf_bytes:,} bytes"
        if self.pdfs == abilities.max_pdfs:
            return f"at most {abilities.max_pdfs} PDFs"
        if most := abilities.max_pdf_pages:
            pages = _memo.get(file.data, "pages", lambda: _count_pages(file.data))
            if self.pages + pages > most:
                return f"at most {most} pages of PDF"
            self.pages += pages
        self.pdfs += 1
        return ""

    def left_out(self, file: File, why: str, fix: str) -> Text:
        key = "image-input" if file.is_image else "pdf-input"
        name = (file.name or file.media_type)[:100]
        self.losses.dropped(key, f"{why}, so {name} was left out.", fix)
        return Text(as_text(file))


def _count_pages(data: bytes) -> int:
    from pypdf import PdfReader

    try:
        return len(PdfReader(BytesIO(data)).pages) if b"%PDF-" in data[:1024] else 0
    except Exception:  # pypdf raises all kinds, and the vendor may yet read the file
        return 0
