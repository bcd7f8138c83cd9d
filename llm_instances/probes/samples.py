"""What probes give a model to read."""

from capabilities.messages import File

WORD = "marigold"
_SENTENCE = f"The password is {WORD}."

# Past the largest minimum that a vendor sets for a cache, which is 4,096 tokens.
LONG_PREFIX = "".join(f"Shelf {n} of the library holds {n * 7} books.\n" for n in range(550))

NOTE = File("text/plain", "note.txt", _SENTENCE.encode(), text=_SENTENCE)


def _pdf(sentence: str) -> bytes:
    drawing = f"BT /F 18 Tf 20 50 Td ({sentence}) Tj ET"
    objects = (
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 100]/Contents 4 0 R"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
        f"<</Length {len(drawing)}>>\nstream\n{drawing}\nendstream",
    )
    body, index = "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    return f"{body}{index}trailer\n<</Size 5/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n".encode()


# It has no extracted text, so only a model that was sent the file itself can know the word.
PDF = File("application/pdf", "note.pdf", _pdf(_SENTENCE))
