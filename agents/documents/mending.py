"""Write into an Office file's parts what they show only by their formatting."""

import re
from contextlib import suppress
from typing import Any

from agents.documents.base import Gaps
from agents.documents.package import Package, attribute
from agents.documents.symbols import PRIVATE, in_font

# Only a part that holds one of these is parsed for it.
_SIGNS = re.compile(rb'superscript|baseline="[1-9]|"Symbol"|"Wingdings|\xef[\x80-\x83]')
_WITH_TEXT = re.compile(
    r"(word/|ppt/(slides|notesSlides)/|xl/worksheets/|xl/(?=sharedS))[^/]+\.xml"
)
_CHART = re.compile(r".*/charts/chart[^/]*\.xml")


def mend(package: Package, gaps: Gaps) -> None:
    for part in package.parts:
        if _CHART.fullmatch(part):
            _format_values(package.xml(part))
        elif _WITH_TEXT.fullmatch(part) and _SIGNS.search(package.archive.read(part)):
            for style in package.xml(part).iterfind(".//{*}r/{*}rPr"):
                for text in style.getparent().iterfind("{*}t"):
                    text.text = _styled(text.text or "", style, gaps)


def _styled(text: str, style: Any, gaps: Gaps) -> str:
    """Or 5 μg would be 5 mg, and 10⁶ would be 106."""
    for font in style.iter("{*}rFonts", "{*}rFont", "{*}latin"):
        name = attribute(font, "ascii") or font.get("val") or font.get("typeface", "")
        if shown := in_font(name, text):
            text = shown
    for font in style.iterfind("{*}sym"):  # in a slide, it is for these characters alone
        name = font.get("typeface", "")
        text = "".join((ord(each) in PRIVATE and in_font(name, each)) or each for each in text)
    if any(ord(letter) in PRIVATE for letter in text):
        gaps.add("Characters from a symbol font were not read")
    shifts = (attribute(s, "val") or s.get("val") for s in style.iterfind("{*}vertAlign"))
    if "superscript" in shifts or re.match("[1-9]", style.get("baseline", "")):
        return re.sub(r"^(?=\W?\d)", "^", text)
    return text


def _format_values(chart: Any) -> None:
    """A chart keeps a date as a count of days, and a percentage as a fraction."""
    for cache in chart.iter("{*}numCache", "{*}numLit"):
        if (pattern := cache.findtext("{*}formatCode") or "General") == "General":
            continue
        from openpyxl.styles.numbers import is_date_format  # slow to import
        from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

        is_1904 = any(e.get("val") in ("1", "true", None) for e in chart.iter("{*}date1904"))
        for value in cache.iterfind("{*}pt/{*}v"):
            with suppress(ValueError, OverflowError):
                number = float(value.text or "")
                if is_date_format(pattern):
                    moment = from_excel(number, MAC_EPOCH if is_1904 else WINDOWS_EPOCH)
                    value.text = str(moment).removesuffix(" 00:00:00")
                elif re.search(r"[0#] ?%", pattern):
                    value.text = f"{number * 100:g}%"
