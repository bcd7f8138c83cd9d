"""Time reading a small and a large document of each kind into passages. It needs LibreOffice.

python -m tests.benchmarks.document_reading [SECTIONS]
"""

import sys
import tempfile
from pathlib import Path

from agents.documents import Reading, type_by_name
from agents.knowledge.passages import Cutter
from tests.benchmarks.scratch import cpu_time
from tests.documents import office
from tests.documents.office import box, flat, frame, h, p, table

PROSE = "The ferry leaves the north pier at nine, and is back by noon unless the tide is low. " * 5
ROWS = office.FARES[:10]


def sources(count):
    text = "".join(
        h(1, f"Part {n}") + p(PROSE) * 4 + table(ROWS, f"T{n}", office.RULED) for n in range(count)
    )
    cells = "".join(f"<tr><td>{'<td>'.join(row)}" for row in ROWS)
    slide = f"<draw:page>{frame(box(PROSE), 1, '')}{frame(box(PROSE), 8, '')}</draw:page>"
    rows = [("Route", "Deck", "Fare"), *((f"Isle {n}", "Top", n) for n in range(count * 100))]
    return {
        "a.fodt": flat("text", text, office.WORD_STYLES),
        "a.fods": flat("spreadsheet", table(rows)),
        "a.fodp": flat("presentation", slide * count),
        "a.html": f"<h1>Part</h1>{f'<p>{PROSE}' * 4}<table>{cells}</table>" * count,
    }


def measure(count):
    with tempfile.TemporaryDirectory() as folder:
        files = office.save_all(Path(folder), sources(count))
        files["html"] = Path(folder, "a.html").read_bytes()
    for kind, content in files.items():
        started, cutter = cpu_time(), Cutter()
        pages = list(Reading(type_by_name(f"a.{kind}"), content, 0))
        characters = sum(len(text) for page in pages for text in cutter.cut(page))
        seconds = cpu_time() - started
        print(f"{kind}: {len(pages)} pages, {characters:,} characters, {seconds:.2f} s of CPU")


if __name__ == "__main__":
    for sections in map(int, sys.argv[1:] or (1, 300)):
        measure(sections)
