import io
import re
from datetime import date, datetime, time, timedelta
from zipfile import ZipFile

import openpyxl
import pytest

from agents.bulk.datasets.reading import workbook as reader
from tests.datasets.samples import load, refusal, table, workbook

pytestmark = pytest.mark.django_db

PHONE = "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####"
SHOWN = [
    ("007", "007"),
    ((7, "000"), "007"),
    (12.0, "12"),
    (0.1 + 0.2, "0.3"),
    (1e-7, "0.0000001"),
    (123456789012, "123456789012"),
    ((1234.5, "#,##0.00"), "1234.50"),
    ((2.675, "0.00"), "2.68"),
    ((2.5, "0.0#"), "2.5"),
    ((-0.001, "0.00"), "0.00"),
    ((0, "#,##0"), "0"),
    ((0.256, "0.0%"), "25.6%"),
    ((-5, '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)'), "-$5.00"),
    ((5, "#,##0.00\\ [$€-407]"), "5.00 €"),
    ((21340001, "00000\\-0000"), "02134-0001"),
    ((2125551234, PHONE), "(212) 555-1234"),
    ((5551234, PHONE), "555-1234"),
    ((2134, "[<=99999]00000;00000-0000"), "02134"),
    ((21340001, "[<=99999]00000;00000-0000"), "02134-0001"),
    ((2500000, '[>=1000000]0.0,,"M";0'), "2500000"),
    ((-0.25, "+0.0%;-0.0%"), "-25.0%"),
    ((-5, '0.00" CR";0.00" DR"'), "-5"),
    ((0, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_)'), "0"),
    ((1500, "0.00E+00"), "1500"),
    (True, "TRUE"),
    ((date(2024, 3, 1), "dd/mm/yyyy"), "2024-03-01"),
    ((date(2024, 3, 1), "mmm-yy"), "2024-03"),
    ((datetime(2024, 3, 1, 14, 5), "m/d/yy h:mm"), "2024-03-01 14:05"),
    (datetime(2024, 3, 1, 14, 5, 9), "2024-03-01 14:05:09"),
    ((time(14, 5), "h:mm AM/PM"), "14:05"),
    (timedelta(hours=26, minutes=3), "26:03:00"),
    ("#N/A", "#N/A"),
]


def test_cells_read_as_they_are_shown():
    dataset = load(workbook(Data=[["input"], *([cell] for cell, _ in SHOWN)]), "a.xlsx")
    assert table(dataset)[1:] == [[text] for _, text in SHOWN]


def test_titles_gaps_and_totals():
    rows = [["Quiz"], [], [None, " INPUT ", None, "Answer"], [None, "a", None, 1], []]
    dataset = load(workbook(Data=[*rows, [None, "Total", None, 1]]), "A.XLSX")
    assert table(dataset) == [["INPUT", "Answer"], ["a", "1"], ["Total", "1"]]
    assert (dataset.input_template, dataset.expected_column) == ("{{INPUT}}", "Answer")


def test_the_one_sheet_with_rows_is_taken():
    content = workbook(Cover=[["Draft"], ["Do not share"]], Data=[["input"], ["a"]], Spare=[])
    dataset = load(content, "a.xlsx")
    assert table(dataset) == [["input"], ["a"]]
    assert dataset.notes == ["Only the sheet “Data” was read."]


def test_two_sheets_with_rows_are_asked_about():
    content = workbook(Train=[["input"], ["a"]], Test=[["input"], ["b"]])
    assert "Set the sheet to one of: “Train”, “Test”" in refusal(content, "a.xlsx")
    assert "no sheet “Dev”" in refusal(content, "a.xlsx", sheet="Dev")
    assert table(load(content, "a.xlsx", sheet="test"))[1] == ["b"]


def test_a_formula_without_a_result_is_not_taken_for_an_empty_cell():
    content = workbook(Data=[["input", "expected"], ["1+1", "=1+1"]])
    assert "Cell B2 has a formula with no saved result" in refusal(content, "a.xlsx")


def test_the_unzipped_size_is_limited(monkeypatch):
    monkeypatch.setattr(reader, "MAX_UNZIPPED_BYTES", 2**20)
    content = workbook(Data=[["input"], *([f"{n}" * 9000] for n in range(100))])
    assert "Unzipped, it is over 1 MB" in refusal(content, "a.xlsx")


def test_a_far_cell_is_refused_before_the_sheet_is_laid_out():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "input", "stray"
    book.save(file := io.BytesIO())
    assert "too many cells" in refusal(file.getvalue(), "a.xlsx")


def test_formats_stay_with_their_cells_where_a_sheet_has_margins_or_states_no_places():
    content = workbook(Data=[[], [], [None, "input", "expected"], [None, (7, "000"), (0.5, "0%")]])
    assert table(load(content, "a.xlsx", header_row=3))[1] == ["007", "50%"]

    source = ZipFile(io.BytesIO(workbook(Data=[["input", "expected"], [(7, "000"), (0.5, "0%")]])))
    with ZipFile(file := io.BytesIO(), "w") as archive:
        for name in source.namelist():
            archive.writestr(name, re.sub(rb' r="\w+"', b"", source.read(name)))
    assert table(load(file.getvalue(), "a.xlsx"))[1] == ["007", "50%"]
