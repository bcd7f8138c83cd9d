import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.bulk.datasets import limits
from tests.datasets.samples import load, refusal, table

pytestmark = pytest.mark.django_db

CLEAN = [["id", "Question", "Expected"], ["007", "Où, et\nquand; ?", 'À "midi"'], ["8", "b", "1,5"]]


def saved(rows=CLEAN, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


WAYS = {
    "plain": saved(),
    "excel": saved(delimiter=";").replace("et\n", "et\r\n").encode("utf-8-sig"),
    "tabs in utf-16": saved(delimiter="\t").encode("utf-16"),
    "big-endian": ("\ufeff" + saved()).encode("utf-16-be"),
    "pipes": saved(delimiter="|", quoting=csv.QUOTE_ALL),
    "declared": "sep=~\r\n" + saved(delimiter="~"),
    "old mac": saved().replace("\r\n", "\r"),
    "spaced": 'id, Question, Expected\n007, "Où, et\nquand; ?", "À ""midi"""\n8, b, "1,5"',
    "padded names": saved([[" id", "Question\xa0 ", "Expected"], *CLEAN[1:]]),
    "titles": "Quiz, spring\nBy the shop\n\n" + saved(delimiter=";"),
    "wide title": "Exported:,2024-01-02,\n,,\n" + saved(),
    "empty rows": "\n" + saved([CLEAN[0], [], CLEAN[1], ["", " ", ""], CLEAN[2], []]),
    "empty columns": saved([["", row[0], "", *row[1:], ""] for row in CLEAN]),
}


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_saving_gives_the_same_table(way):
    dataset = load(WAYS[way], "Quiz.CSV")
    assert table(dataset) == CLEAN
    assert (dataset.title, dataset.row_count) == ("Quiz", 2)
    assert (dataset.input_template, dataset.expected_column) == ("{{Question}}", "Expected")


def test_windows_1252_is_asked_about_and_then_read():
    content = saved().encode("windows-1252")
    message = refusal(content)
    assert message.startswith("encoding: Line 2 is not UTF-8")
    assert "Où, et" in message and "windows-1252" in message
    assert table(load(content, encoding="windows-1252")) == CLEAN


def test_a_bad_byte_deep_in_the_file_is_placed():
    assert "Line 60002 " in refusal(b"input\n" + b"a question\n" * 60_000 + b"caf\xe9\n")


@pytest.mark.parametrize(
    ("content", "message", "option", "result"),
    [
        ("a,b;c\n1,2;3", "separator: Line 1", {"separator": "semicolon"}, ["a,b", "c"]),
        ("Frage\nJa, nein\nWo\nWie", "separator: Line 2", {"separator": "none"}, ["Frage"]),
        ("Why?\nHow?", "header_row: Line 1", {"header_row": 0}, ["Column A"]),
        ("cat,1\ndog,2", "header_row: Line 1", {"header_row": 0}, ["Column A", "Column B"]),
        ("By,Ann\ninput,label\nx,y", "line 2 looks more", {"header_row": 2}, ["input", "label"]),
        ("Quiz\ninput\nx", "line 2 looks more", {"header_row": 2}, ["input"]),
        ("input\na, b\nc, d", "header_row: Line 2", {"separator": "none"}, ["input"]),
        ("a,,c\n1,2,3", "no name for column B", {"header_row": 1}, ["a", "Column B", "c"]),
        ("input\nx".encode("utf-16-le"), "encoding: Line 1", {"encoding": "utf-16-le"}, ["input"]),
    ],
)
def test_what_is_ambiguous_is_asked_about(content, message, option, result):
    assert message in refusal(content)
    assert load(content, **option).columns == result


def test_one_column_of_sentences_keeps_its_commas():
    assert table(load("Prompt\nHello, you\nBye\n")) == [["Prompt"], ["Hello, you"], ["Bye"]]


def test_whatever_was_left_out_or_renamed_is_noted():
    dataset = load("Spring quiz\n,input,Input\n0,a,b\nTotal,,1")
    assert table(dataset)[0] == ["Column A", "input", "Input (2)"]
    assert dataset.notes == [
        "Line 1 is above the header, and left out: “Spring quiz”",
        "Column A has no name, so it is called “Column A”.",
        "Column C repeats a name, so it is called “Input (2)”.",
        "Row 2 has nothing in “input”.",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('input,label\n"a\nb",c\nd,e,f', "Line 4 has 3 cells, but the header on line 1 has 2"),
        ('input,label\na,b\n"c,d\ne,f', "Line 3 has a quote that does not close"),
        ("input,label\na,b\0", "Line 2 has a null character"),
        ("input,label\n", "no rows below the header"),
        ("\n\n", "There are no rows."),
        ("```csv\ninput\na\n```", "Markdown code block"),
        (b"\xd0\xcf\x11\xe0", "Save it as XLSX"),
        (b"PK\x03\x04 cut short", "damaged"),
    ],
)
def test_errors_name_the_line_and_store_nothing(content, message):
    assert message in refusal(content)


@pytest.mark.parametrize(
    ("limit", "most", "message"),
    [
        ("MAX_ROWS", 2, "Line 4 takes the dataset over its limit of 2 rows"),
        ("MAX_COLUMNS", 1, "Line 2 takes the dataset over its limit of 1 columns"),
        ("MAX_CELLS", 3, "Line 3 takes the dataset over its limit of 3 cells"),
        ("MAX_CELL_LENGTH", 5, "Line 4 has a cell of over 5 characters"),
        ("MAX_STORED_BYTES", 15, "Line 3 takes the dataset over"),
        ("MAX_FILE_BYTES", 10, "Split it"),
    ],
)
def test_limits_are_named(monkeypatch, limit, most, message):
    monkeypatch.setattr(limits, limit, most)
    assert message in refusal("input,label\na,b\nc,d\ne,longer")


def test_many_rows_keep_their_order_and_numbers():
    dataset = load("input\n" + "\n".join(f"q{number}" for number in range(1, 1001)))
    stored = list(dataset.rows.values_list("number", "values"))
    assert stored == [(number, {"input": f"q{number}"}) for number in range(1, 1001)]


def test_an_endless_line_is_refused():
    assert "Line 2 is over 4,000,000 characters" in refusal("input\n" + "a," * 2_500_000)
    assert "Line 2 has over 200 columns" in refusal("input,label\n" + "a," * 20_000)


cells = st.text(' ,;|\t"\n=0é漢a', max_size=8).filter(str.strip)


@settings(max_examples=60)
@given(st.lists(st.lists(cells, min_size=2, max_size=2), min_size=1), st.sampled_from(",;|\t"))
def test_any_table_comes_back_as_it_was_written(rows, separator):
    rows = [["input", "expected"], *rows]
    assert table(load(saved(rows, delimiter=separator))) == rows


@pytest.mark.parametrize(
    "header",
    [["How was your visit?"], ["Name:", "How was your visit?"], ["Would you return?", "Why?"]],
)
def test_a_surveys_questions_name_its_columns(header):
    rows = [header, ["Fine"] * len(header), ["Slow"] * len(header)]
    assert table(load("\n".join(map(",".join, rows)))) == rows
