"""What people add to a PDF: the values of its form, and comments."""

import ctypes
from collections.abc import Iterator
from typing import Any

from pypdfium2 import raw

from agents.documents.base import Block, Gaps, one_line
from agents.documents.pdf.marks import Box, Marks

_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_BOXES = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_DRAWN = (raw.FPDF_ANNOT_INK, raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_FILEATTACHMENT)


def read(document: Any, marks: Marks, gaps: Gaps, place: str) -> Iterator[Block]:
    """A value goes among the page's words, beside its label. The rest are yielded."""
    for at in range(raw.FPDFPage_GetAnnotCount(marks.page)):
        annotation = raw.FPDFPage_GetAnnot(marks.page, at)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
            pass
        elif kind == raw.FPDF_ANNOT_WIDGET and document.formenv:
            yield from _field(document.formenv, annotation, marks)
        elif kind not in (raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_LINK):
            if said := _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"):
                yield Block(said if kind == raw.FPDF_ANNOT_FREETEXT else f"[Comment: {said}]")
            elif kind in _DRAWN or kind == raw.FPDF_ANNOT_FREETEXT:
                gaps.add("Stamps, handwriting and attached files were not read", place)
        raw.FPDFPage_CloseAnnot(annotation)


def _field(form: Any, widget: Any, marks: Marks) -> Iterator[Block]:
    is_box = raw.FPDFAnnot_GetFormFieldType(form, widget) in _BOXES
    if is_box:
        value = "☐" if _string(raw.FPDFAnnot_GetStringValue, widget, b"AS") in ("", "Off") else "☒"
    else:
        options = range(raw.FPDFAnnot_GetOptionCount(form, widget))
        picked = (at for at in options if raw.FPDFAnnot_IsOptionSelected(form, widget, at))
        value = ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, widget, at) for at in picked)
        value = value or _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)
    if not value or raw.FPDFAnnot_GetFormFieldFlags(form, widget) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
        return
    raw.FPDFAnnot_GetRect(widget, edges := raw.FS_RECTF())
    box = marks.box((edges.left, edges.bottom, edges.right, edges.top), value)
    if level := [at for at, word in enumerate(marks.words) if word.is_level_with(box)]:
        before = [at for at in level if marks.words[at].left < box.left]
        at = max(before or level[:1], key=lambda at: marks.words[at].left)
        label = marks.words[at]
        marks.words.insert(
            at + bool(before), Box(box.left, label.top, box.right, label.bottom, value)
        )
    else:
        name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, widget)
        yield Block(f"{name or _string(raw.FPDFAnnot_GetFormFieldName, form, widget)}: {value}")


def _string(getter: Any, *arguments: Any) -> str:
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return one_line(buffer.raw[:-2].decode("utf-16-le", "replace"))
