"""What a reader sees is in the text, or the warning says that it is not."""

import io
from collections import deque
from importlib import import_module
from zipfile import ZipFile

import docx
import openpyxl
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.chart import BarChart
from openpyxl.chart.data_source import NumData, NumDataSource, NumRef, NumVal
from openpyxl.chart.series import Series
from pypdf import PdfReader, PdfWriter, Transformation
from pypdf.annotations import FreeText
from pypdf.generic import ArrayObject, DictionaryObject, NameObject, RectangleObject
from pypdf.generic import TextStringObject as String

from agents.documents import DOCX, PDF, XLSX, Reading, UnreadableDocument, extract_text, tables
from agents.documents.base import Gaps
from agents.documents.ocr import Ocr
from agents.documents.pdf.marks import _in_reading_order
from agents.files import read_upload
from tests.datasets.samples import workbook
from tests.documents.office import photograph
from tests.knowledge.samples import drawn, pdf

WORD = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
)


def read(reader, content):
    """In this process, which is quicker."""
    pages = import_module(f"agents.documents.{reader}").read(content, gaps := Gaps(), Ocr(gaps, 60))
    return "\n\n".join(map(str, pages)), str(gaps)


def saved(document):
    (getattr(document, "save", None) or document.write)(out := io.BytesIO())
    return out.getvalue()


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(code, data="", result=""):
    def mark(kind, inside=""):
        return f'<w:r><w:fldChar w:fldCharType="{kind}">{inside}</w:fldChar></w:r>'

    start = mark("begin", data and f"<w:ffData>{data}</w:ffData>")
    code = f"<w:r><w:instrText>{code}</w:instrText></w:r>"
    return start + code + (result and mark("separate") + run(result)) + mark("end")


LIST = '<w:ddList><w:result w:val="1"/><w:listEntry w:val="A"/><w:listEntry w:val="B"/></w:ddList>'
FRACTION = "<m:num><m:r><m:t>a</m:t></m:r></m:num><m:den><m:r><m:t>b</m:t></m:r></m:den>"
RUBY = f"<w:rt>{run('かん')}</w:rt><w:rubyBase>{run('漢')}</w:rubyBase>"
PARAGRAPHS = {
    "new": f"<w:ins>{run('new')}</w:ins><w:del><w:r><w:delText>old</w:delText></w:r></w:del>",
    "here": f"<w:moveFrom>{run('there')}</w:moveFrom><w:moveTo>{run('here')}</w:moveTo>",
    "☒ Agreed": field("FORMCHECKBOX", "<w:checkBox><w:checked/></w:checkBox>") + run("Agreed"),
    "Grade B": run("Grade ") + field("FORMDROPDOWN", LIST),
    "4 March": field("DATE", result="4 March"),
    "Oban": f"<w:sdt><w:sdtPr/><w:sdtContent>{run('Oban')}</w:sdtContent></w:sdt>",
    r"$\frac{a}{b}$": f"<m:oMath><m:f>{FRACTION}</m:f></m:oMath>",
    "10^6": run("10") + run("6", '<w:vertAlign w:val="superscript"/>'),
    "~~void~~": run("void", "<w:strike/>"),
    "E-7": "<w:r><w:t>E</w:t><w:noBreakHyphen/><w:t>7</w:t></w:r>",
    "漢": f"<w:r><w:ruby>{RUBY}</w:ruby></w:r>",
    "left right": run("left") + "<w:r><w:ptab/></w:r>" + run("right"),
    "DRAFT": '<w:r><w:pict><textpath xmlns="urn:vml" string="DRAFT"/></w:pict></w:r>',
    "seen": run("seen") + run("unseen", "<w:vanish/>"),
}


@pytest.mark.parametrize("shown", PARAGRAPHS)
def test_a_word_paragraph_reads_as_it_is_shown(shown):
    document = docx.Document()
    document.element.body.insert(0, parse_xml(f"<w:p {WORD}>{PARAGRAPHS[shown]}</w:p>"))
    assert read("word", saved(document)) == (shown, "")


def test_word_keeps_its_numbering_and_each_kind_of_header():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Contract 7"
    document.sections[0].first_page_footer.paragraphs[0].text = "Draft"
    for clause in ("Parties", "Fees", "Notice"):
        document.add_paragraph(clause, "List Number")
    text, _ = extract_text(DOCX, saved(document))
    assert text.split("\n\n") == ["Contract 7", "Draft", "1. Parties", "2. Fees", "3. Notice"]


@pytest.mark.parametrize(
    ("style", "pattern", "label"),
    [
        ("decimalZero", "%1.", "03."),
        ("ordinal", "%1", "3rd"),
        ("chineseCounting", "第%1条", "第三条"),
        ("upperLetter", "Schedule %1", "Schedule C"),
        ("decimalEnclosedCircle", "%1", "③"),
        ("none", "Note:", "Note:"),
        ("cardinalText", "Article %1", "Article 3"),
    ],
)
def test_word_spells_a_number_in_its_style_or_says_that_it_did_not(style, pattern, label):
    document = docx.Document()
    level = f'<w:start w:val="3"/><w:numFmt w:val="{style}"/><w:lvlText w:val="{pattern}"/>'
    document.part.numbering_part.element.extend(
        parse_xml(
            f'<w:x {WORD}><w:abstractNum w:abstractNumId="70"><w:lvl w:ilvl="0">{level}</w:lvl>'
            '</w:abstractNum><w:num w:numId="70"><w:abstractNumId w:val="70"/></w:num></w:x>'
        )
    )
    numbered = '<w:pPr><w:numPr><w:ilvl w:val="0"/><w:numId w:val="70"/></w:numPr></w:pPr>'
    document.element.body.insert(0, parse_xml(f"<w:p {WORD}>{numbered}{run('Fees')}</w:p>"))
    text, warning = read("word", saved(document))
    assert (text, "as digits" in warning) == (f"{label} Fees", style == "cardinalText")


def test_word_reads_rows_that_are_content_controls_and_not_what_a_style_hides():
    def control(inside):
        return f"<w:sdt><w:sdtPr/><w:sdtContent>{inside}</w:sdtContent></w:sdt>"

    a, b, c, d = (f"<w:tc><w:p>{run(text)}</w:p></w:tc>" for text in "abcd")
    rows = f"<w:tr>{a}{b}</w:tr>" + control(f"<w:tr>{c}{control(d)}</w:tr>")
    document = docx.Document()
    document.element.body.insert(0, parse_xml(f"<w:tbl {WORD}>{rows}</w:tbl>"))
    document.styles.add_style("Secret", WD_STYLE_TYPE.CHARACTER).font.hidden = True
    document.add_paragraph("Shown").add_run(" unseen", "Secret")
    assert read("word", saved(document)) == ("a | b\nc | d\n\nShown", "")


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("<meta charset=gb2312>設備".encode("gbk"), "設備"),
        ("<meta charset=iso-8859-1>“€”".encode("cp1252"), "“€”"),
        ("<meta charset=shift_jis>①".encode("cp932"), "①"),
        ("<meta charset=euc-kr>똠".encode("cp949"), "똠"),
        ("<meta charset=utf-16>né".encode(), "né"),
        ("<meta charset=nonsense>né".encode(), "né"),
        ("<!-- <meta charset=koi8-r> -->né".encode(), "né"),
        ("forêt".encode("cp1252"), "forêt"),
        (b"<div>" * 5000 + b"deep", "deep"),
        (b"<ol start=3><li>Notice</ol><p hidden>no<p style='display: none'>no", "3. Notice"),
        (b"<ol type=a start=3><li><p>Notice<li value=5>Fees</ol>", "c. Notice\n\ne. Fees"),
        (b"10<sup>6</sup> for <del>50</del> 40", "10^6 for ~~50~~ 40"),
        (b"Port <input value=Oban>", "Port Oban"),
        (b"<table><tr><th>A<th>B<tr><td rowspan=2>x<td>1<br>2<tr><td>3", "A | B\nx | 1 2\nx | 3"),
        (b"<table><tr><td><h1>Title</h1><td>Text</table>", "# Title\n\nText"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_html_reads_as_in_a_browser(content, text):
    assert read("html", content) == (text, "")


def test_bytes_that_a_browser_cannot_show_either_are_named():
    assert "not UTF-8" in read("html", b"<meta charset=utf-8>for\xeat")[1]


def test_a_workbook_names_what_it_hides():
    rows = [["Phone", "Sum"], [(2125551234, "(000) 000-0000"), "=1+1"], ["hidden", 1]]
    book = openpyxl.load_workbook(io.BytesIO(workbook(Crew=rows, Pay=[["secret"]])))
    book["Pay"].sheet_state, book["Crew"].row_dimensions[3].hidden = "hidden", True
    book["Crew"].oddHeader.center.text = "Internal"
    text, warning = extract_text(XLSX, saved(book))
    assert text == "[sheet Crew]\n# Crew\n\nPhone | Sum\n(212) 555-1234\n\nInternal"
    assert warning == (
        "Hidden sheets were left out: Pay. Formulas with no saved result were left out: sheet "
        "Crew. Hidden or filtered rows and columns were left out: sheet Crew."
    )


def test_a_workbook_that_is_too_long_or_damaged_is_still_attached_for_code():
    long = read_upload("a.xlsx", "", workbook(Data=[[f"{n}" * 2000, n] for n in range(99)]))
    assert len(long.text) <= 100_000 and "first 100,000 characters" in long.warning
    assert "workbook cannot be read" in read_upload("a.xlsx", "", b"PK\x03\x04").warning


LEFT = ["The ferry leaves the port at", "nine and is back again by", "noon on all days but one."]
RIGHT = ["Dogs may travel on the deck", "if they are kept on a lead", "for the whole of the trip."]


@pytest.mark.parametrize("across", [False, True])
def test_pdf_columns_are_read_one_after_the_other(across):
    cells = [
        (x, 700 - 14 * n, line)
        for x, column in ((50, LEFT), (320, RIGHT))
        for n, line in enumerate(column)
    ]
    content = drawn(sorted(cells, key=lambda cell: -cell[1]) if across else cells)
    assert read("pdf", content)[0].split() == " ".join(LEFT + RIGHT).split()


def grid(*rows):
    return [
        (50 + 120 * x, 700 - 14 * y, text)
        for y, row in enumerate(rows)
        for x, text in enumerate(row)
        if text
    ]


@pytest.mark.parametrize(
    ("turned", "shown"), [(0, 0), (0, 90), (90, 90), (90, 0), (180, 0), (270, 0)]
)
def test_a_pdf_table_without_rules_keeps_its_columns_whichever_way_up(turned, shown):
    rows = [("Route", "Deck", "Fare"), ("Skye", "", "12"), ("Mull", "Top", "9")]
    writer = PdfWriter(clone_from=io.BytesIO(drawn(grid(*rows))))
    turn = Transformation().translate(-400, -400).rotate(turned).translate(400, 400)
    writer.pages[0].add_transformation(turn)
    writer.pages[0].rotate(shown)
    assert read("pdf", saved(writer)) == ("Route | Deck | Fare\nSkye |  | 12\nMull | Top | 9", "")


def test_a_pdf_table_without_rules_keeps_wrapped_cells_and_its_header_on_the_next_page():
    first = grid(("Route", "Deck", "Fare"), ("Skye", "Top", "12"))
    first += [(50, 672, "Mull"), (170, 672, "Top and"), (170, 658, "lower"), (290, 672, "9")]
    first += [(50, 644, "Outer isles"), (50, 630, "Barra"), (170, 630, "Top"), (290, 630, "30")]
    second = grid(*[(f"Isle {n}", "Top", "5") for n in range(3)])
    assert read("pdf", drawn(first, second))[0].split("\n\n") == [
        "Route | Deck | Fare\nSkye | Top | 12\nMull | Top and lower | 9\n"
        "Outer isles\nBarra | Top | 30",
        "Route | Deck | Fare\nIsle 0 | Top | 5\nIsle 1 | Top | 5\nIsle 2 | Top | 5",
    ]


def test_a_pdf_cell_that_nearly_touches_the_next_is_still_its_own():
    rows = [
        ("Route", "Deck", "Fare"),
        ("Skye", "Top", "12"),
        ("Isle of North Uist, east", "Low", "9"),
    ]
    cells = [(x + (x > 50) * 4, y, text) for x, y, text in grid(*rows)]
    assert read("pdf", drawn(cells))[0] == "\n".join(map(" | ".join, rows))


def test_a_filled_in_pdf_has_its_values_beside_their_labels():
    page = [(50, 700, "Name:"), (50, 650, "Insured"), (50, 600, "Port:"), (50, 550, "End")]
    writer = PdfWriter(clone_from=io.BytesIO(drawn([*page, (120, 600, "Oban")])))

    def widget(y, **entries):
        entries |= {"Subtype": NameObject("/Widget"), "T": String(f"f{y}")}
        entries["Rect"] = RectangleObject((120, y - 4, 220, y + 12))
        made = DictionaryObject({NameObject(f"/{k}"): v for k, v in entries.items()})
        return writer.add_annotation(0, made).indirect_reference

    yes = NameObject("/Yes")
    fields = [
        widget(700, FT=NameObject("/Tx"), V=String("Mòrag")),
        widget(650, FT=NameObject("/Btn"), V=yes, AS=yes),
    ]
    form = DictionaryObject({NameObject("/Fields"): ArrayObject(fields)})
    writer.root_object[NameObject("/AcroForm")] = form
    writer.add_annotation(0, FreeText(text="Paid in full", rect=(50, 50, 200, 80)))
    writer.add_attachment("terms.txt", b"more")
    text, warning = read("pdf", saved(writer))
    assert text.split("\n\n") == ["Name: Mòrag", "Insured ☒", "Port: Oban", "End", "Paid in full"]
    assert warning == "Files attached to it were not read."


def scanned(turn=0, stamp=None):
    lines = "\n".join(["The gangway closes at noon on every day of the week."] * 6)
    photograph(lines, (1400, 1400)).rotate(turn).save(out := io.BytesIO(), "PDF", resolution=170)
    writer = PdfWriter(clone_from=out)
    if stamp:
        writer.pages[0].merge_page(PdfReader(io.BytesIO(pdf(stamp))).pages[0])
    return saved(writer)


@pytest.mark.heavy
@pytest.mark.parametrize("options", [{}, {"turn": 90}, {"stamp": "Received"}], ids=str)
def test_a_scan_is_read_by_ocr(options):
    text, warning = extract_text(PDF, scanned(**options))
    assert (text.count("The gangway closes at noon"), warning) == (6, "")


def test_without_tesseract_scans_and_pictures_are_named(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("agents.documents._slow", deque())
    cause = "Scans and pictures were not read, since Tesseract (OCR) is not installed"
    assert extract_text(PDF, scanned(stamp="Received")) == ("Received", f"{cause}: page 1.")
    photograph("Noon").save(picture := io.BytesIO(), "PNG")
    document = docx.Document()
    document.add_picture(picture)
    assert read("word", saved(document)) == ("", f"{cause}.")


def test_ocr_stops_when_its_time_is_up():
    reading = Reading(PDF, scanned(), ocr_seconds=0)
    assert [page.blocks for page in reading] == [[]]
    assert "after 0 seconds of OCR: page 1" in reading.warning


def test_a_slow_reading_is_not_done_twice(monkeypatch):
    monkeypatch.setattr("agents.documents.SLOW_SECONDS", 0)
    monkeypatch.setattr("agents.documents._slow", deque(maxlen=1))
    first = extract_text(PDF, content := pdf("ferry"))
    monkeypatch.setattr("sys.executable", "false")
    assert extract_text(PDF, content) == first == ("ferry", "")


def test_a_reader_that_dies_fails_its_file_alone(monkeypatch):
    monkeypatch.setattr("agents.documents._slow", deque())
    monkeypatch.setattr("sys.executable", "false")
    with pytest.raises(UnreadableDocument, match="is damaged, or takes over"):
        extract_text(PDF, pdf("ferry"))


@settings(max_examples=10, deadline=None)
@given(st.sampled_from([DOCX, XLSX, "text/html", PDF]), st.binary())
def test_any_bytes_give_text_or_a_cause(media_type, data):
    try:
        assert "\0" not in extract_text(media_type, data)[0]
    except UnreadableDocument as error:
        assert str(error).endswith(".")


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"), "μg"),
        ('<w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r>', "≥"),
        (run("\uf0fe", '<w:rFonts w:ascii="Wingdings"/>'), "☒"),
    ],
)
def test_a_symbol_font_is_read_as_it_is_drawn(content, text):
    document = docx.Document()
    document.element.body.insert(0, parse_xml(f"<w:p {WORD}>{content}</w:p>"))
    assert read("word", saved(document)) == (text, "")


def test_a_raised_number_in_a_cell_stays_raised():
    book = openpyxl.Workbook()
    book.active["A1"] = "cell"
    strings = "<r><t>10</t></r><r><rPr><vertAlign val='superscript'/></rPr><t>6</t></r>"
    source, out = ZipFile(io.BytesIO(saved(book))), io.BytesIO()
    with ZipFile(out, "w") as archive:
        for name in source.namelist():
            archive.writestr(name, source.read(name).replace(b"<t>cell</t>", strings.encode()))
    assert read("sheets", out.getvalue())[0].endswith("10^6")


@pytest.mark.parametrize(
    ("pattern", "value", "shown"), [("d/m/yyyy", 46023, "2026-01-01"), ("0%", 0.25, "25%")]
)
def test_a_charts_dates_and_shares_are_not_bare_numbers(pattern, value, shown):
    book, series = openpyxl.Workbook(), Series()
    cache = NumData(formatCode=pattern, pt=[NumVal(0, v=value)])
    series.val = NumDataSource(NumRef("Sheet!A1", cache))
    (chart := BarChart()).series.append(series)
    book.active.add_chart(chart)
    assert read("sheets", saved(book))[0].endswith(shown)


def test_a_wider_table_under_another_has_its_own_header():
    rows = [["Name", "Dept"], ["Ann", "HR"], [], ["Room", "Floor", "Wing"], ["Oak", "top", "east"]]
    assert [block.header for block in tables.blocks(rows)] == ["Name | Dept", "Room | Floor | Wing"]


def test_markdown_leaves_out_the_bytes_of_its_pictures():
    text = f"Map: ![](data:image/png;base64,{'iVBO' * 100}) Ends."
    expected = ("Map: ![]() Ends.", "Embedded pictures were not read.")
    assert extract_text("text/markdown", text.encode()) == expected


def test_a_statement_keeps_debit_and_credit_apart_on_its_next_page():
    rows = [("Rent", "5", "", "95"), ("Pay", "", "9", "104"), ("Tax", "4", "", "100")]
    header = ("Item", "Debit", "Credit", "Left")
    page = "\n".join(map(" | ".join, [header, *rows]))
    content = drawn(grid(header, *rows), grid(*rows), grid(*rows))
    assert read("pdf", content)[0].split("\n\n") == [page] * 3


def test_amounts_that_are_drawn_after_their_labels_stand_beside_them():
    cells = sorted(grid(("Net", "10.00"), ("Tax", "2.00"), ("Total", "12.00")), key=lambda c: c[0])
    assert read("pdf", drawn(cells))[0] == "Net | 10.00\nTax | 2.00\nTotal | 12.00"


@pytest.mark.parametrize("turn", [45, 90])
def test_a_watermark_is_no_heading(turn):
    lines = [(50, 700 - 14 * n, line) for n, line in enumerate(LEFT)]
    writer = PdfWriter(clone_from=io.BytesIO(drawn(lines)))
    mark = PdfReader(io.BytesIO(drawn([(0, 0, "DRAFT")]))).pages[0]
    writer.pages[0].merge_transformed_page(
        mark, Transformation().scale(4).rotate(turn).translate(300, 300)
    )
    assert read("pdf", saved(writer))[0] == "\n".join(LEFT) + "\n\nDRAFT"


@pytest.mark.parametrize(
    ("given", "lefts"), [("ملاس", [1, 2, 2, 3]), ("سالم", [3, 2, 2, 1]), ("سلام", [4, 3, 2, 1])]
)
def test_an_arabic_word_is_in_the_order_in_which_it_is_read(given, lefts):
    assert _in_reading_order(given, lefts) == "سلام"


@pytest.mark.parametrize("width", [2, 3])
def test_another_table_on_the_next_page_does_not_get_the_last_ones_header(width):
    fares = [("Route", "Deck", "Fare"), *[(f"Isle {n}", "Top", "5") for n in range(3)]]
    staff = [row[:width] for row in [("Name", "Team", "Site"), *[("Ann", "HR", "Oban")] * 2]]
    pages = read("pdf", drawn(grid(*fares), grid(*staff)))[0].split("\n\n")
    assert pages[1] == "\n".join(map(" | ".join, staff))
