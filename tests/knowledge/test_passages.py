import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.documents import Reading, type_by_name
from agents.documents.base import Block, Page
from agents.knowledge.passages import LONGEST, Cutter
from tests.datasets.samples import workbook
from tests.knowledge.samples import word

ROWS = [("Route", "Fare"), *((f"St. Isle {n}", f"{n} pounds") for n in range(200))]
MARKDOWN = "\n".join(f"| {a} | {b} |" for a, b in [ROWS[0], ("-", "-"), *ROWS[1:]])
HTML = "".join(f"<tr><td>{a}<td>{b}" for a, b in ROWS)
TABLES = {
    "a.md": (
        f"Prices\n======\n## Old\n## Summer\n```\n# code\n```\n{MARKDOWN}",
        "# Prices\n## Summer\n\n| Route | Fare |\n| - | - |\n",
    ),
    "a.html": (f"<h1>Prices</h1><table>{HTML}", "# Prices\n\nRoute | Fare\n"),
    "a.csv": ("Price list\r\n\r\n" + "\r\n".join(map(";".join, ROWS)), "Route | Fare\n"),
    "a.docx": (word("Prices", ROWS), "Route | Fare\n"),
    "a.xlsx": (workbook(Prices=[["Price list"], [], *ROWS]), "# Prices\n\nRoute | Fare\n"),
}


@pytest.mark.parametrize("name", TABLES)
def test_later_passages_of_a_table_have_its_headings_its_header_and_whole_rows(name):
    content, opening = TABLES[name]
    content = content.encode() if isinstance(content, str) else content
    [page] = Reading(type_by_name(name), content, 0)
    first, *later = Cutter().cut(page)
    assert len(later) > 2 and all(text.startswith(opening) for text in later)
    rows = [line for text in (first, *later) for line in text.split("\n") if "Isle" in line]
    assert [row.strip("| ") for row in rows] == list(map(" | ".join, ROWS[1:]))


def test_a_hit_is_cited_by_its_sheet(base):
    base.add("a.xlsx", workbook(Empty=[], Crew=[["Morag"]], Fares=[["Skye", 12]]))
    assert base.titles("Skye") == ["a.xlsx, sheet Fares"]


@given(st.lists(st.sampled_from(["word ", "x" * 700, "\n", "\n\n", ". ", "\n# ", "語" * 300])))
def test_cutting_loses_and_repeats_nothing(pieces):
    cut = list(Cutter().cut(Page([Block("".join(pieces))])))
    assert "".join("".join(cut).split()) == "".join("".join(pieces).split())
    assert all(0 < len(passage) <= LONGEST for passage in cut)
