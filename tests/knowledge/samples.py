"""Documents made on the spot."""

import io

import docx
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject


def pdf(*pages, password=None):
    return drawn(*([(10, 50, text)] for text in pages), password=password, size=(600, 100))


def drawn(*pages, password=None, size=(800, 800)):
    """A page is a list of texts, each with its x and y."""

    def named(**entries):
        return DictionaryObject({NameObject(f"/{k}"): v for k, v in entries.items()})

    writer, out = PdfWriter(), io.BytesIO()
    for texts in pages:
        page = writer.add_blank_page(*size)
        font = named(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
        page[NameObject("/Resources")] = named(Font=named(F1=font))
        content = ContentStream(None, None)
        content.set_data(
            " ".join(f"BT /F1 12 Tf {x} {y} Td ({t}) Tj ET" for x, y, t in texts).encode()
        )
        page.replace_contents(content)
    if password:
        writer.encrypt(password)
    writer.write(out)
    return out.getvalue()


def word(before, rows=(), after=""):
    document, out = docx.Document(), io.BytesIO()
    document.add_paragraph(before)
    table = document.add_table(0, len(rows[0])) if rows else None
    for row in rows:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    document.add_paragraph(after)
    document.save(out)
    return out.getvalue()


def paragraphs(texts):
    """Each is padded to fill a passage of its own."""
    return "\n\n".join(f"{text} {'pad ' * 170}".strip() for text in texts).encode()
