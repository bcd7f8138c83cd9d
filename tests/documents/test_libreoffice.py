"""The readers, on files that another program saves."""

import pytest

from agents.documents import DOCX, PDF, PPTX, XLSX, Reading
from agents.knowledge.passages import Cutter
from tests.datasets.samples import load, table
from tests.documents.office import save_all

pytestmark = pytest.mark.heavy

IN_BOTH = [
    *("Contract HB-7731", "Registered in Oban", "# Part I Terms", "3. Notice is due in writing."),
    *("3.1 By post", "(a) Recorded", "Both are insured.", "In sterling only.", "Shown words"),
    *("Check with finance.", "Vessel: Hebridean Star", "Berth 7", "Lifejackets are under"),
    *("Gangway closes at noon", "North | Lewis | Open", "North | Harris | Winter"),
]


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    return save_all(tmp_path_factory.mktemp("libreoffice"))


def read(media_type, content):
    reading, cutter = Reading(media_type, content, 60), Cutter()
    passages = [(page.place, text) for page in reading for text in cutter.cut(page)]
    return passages, "\n".join(text for _, text in passages), reading.warning


def assert_rows_have(opening, passages):
    with_rows = [text for _, text in passages if ".50" in text]
    assert len(with_rows) > 1
    assert all(opening in text and "Route | Deck | Fare\nIsland" in text for text in with_rows)
    assert all(any(f"Island {n} |  | {n}.50" in text for text in with_rows) for n in range(1, 91))


def test_word(files):
    passages, text, warning = read(DOCX, files["docx"])
    own = ["Pay within thirty days.", "Seasons", "Spring | 410", "Parties[1]\n\n[1] Both"]
    assert [words for words in IN_BOTH + own if words not in text] == []
    assert_rows_have("## Summer", passages)
    assert warning == "Embedded files, recordings and controls were not read."  # the ActiveX field


def test_pdf(files):
    passages, text, warning = read(PDF, files["pdf"])
    assert [words for words in [*IN_BOTH, "Captain Morag", "Parties^1"] if words not in text] == []
    assert text.index("Port sentence 23") < text.index("Aft sentence 0")
    assert_rows_have("## Summer", passages)
    assert warning == ""


def test_excel(files):
    passages, _, warning = read(XLSX, files["xlsx"])
    assert_rows_have("# Fares", passages)
    assert passages[-1] == (
        "sheet Crew",
        "# Crew\n\nCrew list\n\nShip | Name | Share | Since | Days\n"
        "Star | Morag | 12.5% | 2026-03-04 | 42\nStar | Ewan\n\nComment on B4: On leave in May.",
    )
    assert warning == ""


def test_powerpoint(files):
    passages, _, warning = read(PPTX, files["pptx"])
    slides = dict(passages)
    assert all(words in slides["slide 1"] for words in ("Timetable", "In a group", "the tide"))
    assert "Company use only" in slides["slide 1"]
    assert all(words in slides["slide 2"] for words in ("Skye | 12", "Autumn | 275"))
    assert (slides["slide 3"], warning) == ("Gangway closes at noon", "")


@pytest.mark.django_db
def test_a_dataset(files):
    rows = table(load(files["xlsx"], "a.xlsx", sheet="Crew", header_row=3))
    assert rows[1] == ["Star", "Morag", "12.5%", "2026-03-04", "42"]
