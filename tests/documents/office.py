"""Documents in OpenDocument's flat XML, for LibreOffice to save as Office files and PDF."""

import base64
import io
import subprocess

from PIL import Image, ImageDraw, ImageFont

ODF = "urn:oasis:names:tc:opendocument:xmlns"
NAMESPACES = {
    **{n: f"{ODF}:{n}:1.0" for n in ("office", "text", "table", "style", "form", "chart")},
    "presentation": f"{ODF}:presentation:1.0",
    "draw": f"{ODF}:drawing:1.0",
    "number": f"{ODF}:datastyle:1.0",
    "svg": f"{ODF}:svg-compatible:1.0",
    "fo": f"{ODF}:xsl-fo-compatible:1.0",
    "of": f"{ODF}:of:1.2",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xlink": "http://www.w3.org/1999/xlink",
    "loext": "urn:org:documentfoundation:names:experimental:office:xmlns:loext:1.0",
}


def flat(kind, body, head=""):
    declared = " ".join(f'xmlns:{name}="{uri}"' for name, uri in NAMESPACES.items())
    return (
        f'<office:document {declared} office:version="1.3" '
        f'office:mimetype="application/vnd.oasis.opendocument.{kind}">{head}'
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document>"
    )


def photograph(words, size=(1200, 300)):
    image = Image.new("L", size, "white")
    ImageDraw.Draw(image).text((60, 60), words, font=ImageFont.load_default(44), spacing=20)
    return image


def frame(content, y=1, more='text:anchor-type="as-char"', width=12):
    size = f'svg:x="1cm" svg:y="{y}cm" svg:width="{width}cm" svg:height="3cm"'
    return f"<draw:frame {more} {size}>{content}</draw:frame>"


def picture(words):
    photograph(words).save(out := io.BytesIO(), "PNG")
    data = base64.b64encode(out.getvalue()).decode()
    return f"<draw:image><office:binary-data>{data}</office:binary-data></draw:image>"


def p(text):
    return f"<text:p>{text}</text:p>"


def h(level, text):
    style = f'text:style-name="Heading_20_{level}" text:outline-level="{level}"'
    return f"<text:h {style}>{text}</text:h>"


def box(text):
    return f"<draw:text-box>{p(text)}</draw:text-box>"


def cell(value, more=""):
    if value is None:
        return "<table:covered-table-cell/>"
    if isinstance(value, tuple):
        return cell(*value)
    if isinstance(value, int | float):
        return f'<table:table-cell office:value-type="float" office:value="{value}" {more}/>'
    content = value if value.startswith("<") else p(value)
    return f"<table:table-cell {more}>{content}</table:table-cell>"


def table(rows, name="T", style=""):
    lines = (f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    width = max(map(len, rows))
    columns = f'<table:table-column table:number-columns-repeated="{width}"/>'
    whole = f'<table:table table:name="{name}">{columns}{"".join(lines)}</table:table>'
    return whole.replace("<table:table-cell ", f"<table:table-cell {style} ")


def note(kind, text):
    body = f"<text:note-citation>1</text:note-citation><text:note-body>{p(text)}</text:note-body>"
    return f'<text:note text:note-class="{kind}">{body}</text:note>'


def comment(text):
    return f"<office:annotation><dc:creator>Legal</dc:creator>{p(text)}</office:annotation>"


def change(name, kind, text=""):
    info = "<dc:creator>Legal</dc:creator><dc:date>2026-01-01T00:00:00</dc:date>"
    inside = f"<office:change-info>{info}</office:change-info>{text and p(text)}"
    return (
        f'<text:changed-region text:id="{name}"><text:{kind}>{inside}</text:{kind}>'
        "</text:changed-region>"
    )


def chart():
    series = (
        '<chart:series chart:values-cell-range-address="local-table.$B$2:.$B$3" '
        'chart:label-cell-address="local-table.$B$1"/>'
    )
    axis = (
        '<chart:axis chart:dimension="x"><chart:categories '
        'table:cell-range-address="local-table.$A$2:.$A$3"/></chart:axis>'
    )
    head, *rows = (
        f"<table:table-row>{''.join(map(cell, row))}</table:table-row>"
        for row in [("", "Riders"), ("Spring", 410), ("Autumn", 275)]
    )
    data = (
        '<table:table table:name="local-table"><table:table-header-columns><table:table-column/>'
        "</table:table-header-columns><table:table-columns><table:table-column/>"
        f"</table:table-columns><table:table-header-rows>{head}</table:table-header-rows>"
        f"<table:table-rows>{''.join(rows)}</table:table-rows></table:table>"
    ).replace("<table:table-cell >", '<table:table-cell office:value-type="string">')
    body = (
        f'<chart:chart chart:class="chart:bar"><chart:title>{p("Seasons")}</chart:title>'
        f"<chart:plot-area>{axis}{series}</chart:plot-area>{data}</chart:chart>"
    )
    return f"<draw:object>{flat('chart', body)}</draw:object>"


RULED = 'table:style-name="ruled"'
FARES = [("Route", "Deck", "Fare"), *((f"Island {n}", "", f"{n}.50") for n in range(1, 91))]
SPACED = (
    '<style:list-level-properties text:list-level-position-and-space-mode="label-alignment">'
    '<style:list-level-label-alignment text:label-followed-by="space"/>'
    "</style:list-level-properties>"
)
WORD_STYLES = f"""<office:styles>
<style:style style:name="Heading_20_1" style:display-name="Heading 1" style:family="paragraph"
 style:default-outline-level="1"><style:text-properties fo:font-size="20pt" fo:font-weight="bold"/>
</style:style>
<style:style style:name="Heading_20_2" style:display-name="Heading 2" style:family="paragraph"
 style:default-outline-level="2"><style:text-properties fo:font-size="16pt" fo:font-weight="bold"/>
</style:style>
<text:outline-style style:name="Outline">
<text:outline-level-style text:level="1" style:num-format="I" style:num-prefix="Part ">{SPACED}
</text:outline-level-style>
</text:outline-style></office:styles>
<office:automatic-styles><style:page-layout style:name="a4"/>
<style:style style:name="ruled" style:family="table-cell">
<style:table-cell-properties fo:border="0.5pt solid #000000" fo:padding="1mm"/></style:style>
<style:style style:name="two" style:family="section"><style:section-properties>
<style:columns fo:column-count="2" fo:column-gap="1cm"/></style:section-properties></style:style>
<style:style style:name="hidden" style:family="text">
<style:text-properties text:display="none"/></style:style>
<text:list-style style:name="clauses">
<text:list-level-style-number text:level="1" style:num-format="1" style:num-suffix=".">{SPACED}
</text:list-level-style-number>
<text:list-level-style-number text:level="2" style:num-format="1" text:display-levels="2"
>{SPACED}
</text:list-level-style-number>
<text:list-level-style-number text:level="3" style:num-format="a" style:num-prefix="("
 style:num-suffix=")">{SPACED}
</text:list-level-style-number></text:list-style></office:automatic-styles>
<office:master-styles><style:master-page style:name="Standard" style:page-layout-name="a4">
<style:header>{p("Contract HB-7731")}</style:header>
<style:footer>{p("Registered in Oban")}</style:footer></style:master-page></office:master-styles>"""


def items(*entries):
    inside = "".join(f"<text:list-item>{entry}</text:list-item>" for entry in entries)
    return f'<text:list text:style-name="clauses">{inside}</text:list>'


def contract():
    field = (
        '<form:text form:name="Skipper" form:id="c1" xml:id="c1" '
        'form:current-value="Captain Morag"/>'
    )
    merged = [
        [("North", 'table:number-rows-spanned="2"'), "Lewis", "Open"],
        [None, "Harris", table([("Winter", "Closed")], "Inner")],
    ]
    columns = (" ".join(f"{side} sentence {n}." for n in range(24)) for side in ("Port", "Aft"))
    body = [
        f'<office:forms><form:form form:name="F">{field}</form:form></office:forms>',
        f"<text:tracked-changes>{change('a', 'insertion')}{change('b', 'deletion', 'sixty')}",
        "</text:tracked-changes>",
        h(1, "Terms"),
        items(
            p("Parties" + note("footnote", "Both are insured.")),
            p("Payment" + note("endnote", "In sterling only.")),
            p("Notice is due in writing.") + items(p("By post") + items(p("Recorded"))),
        ),
        p(
            'Pay within <text:change text:change-id="b"/><text:change-start text:change-id="a"/>'
            f'thirty<text:change-end text:change-id="a"/> days.{comment("Check with finance.")}'
        ),
        p('Shown<text:span text:style-name="hidden"> invisible</text:span> words'),
        p("Vessel: <loext:content-control>Hebridean Star</loext:content-control>"),
        p('Berth <text:sequence text:name="Berth" text:formula="7">7</text:sequence>'),
        p(frame(box("Lifejackets are under the seats."))),
        p(frame(chart())) + p(frame(picture("Gangway closes at noon"))),
        p(
            '<draw:control text:anchor-type="as-char" svg:width="6cm" svg:height="1cm" '
            'draw:control="c1"/>'
        ),
        table([("Region", "Island", "State"), *merged], "Merged", RULED),
        h(1, "Prices") + h(2, "Summer") + table(FARES, "Fares", RULED),
        h(1, "Log"),
        f'<text:section text:style-name="two" text:name="S">{"".join(map(p, columns))}',
        "</text:section>",
    ]
    return flat("text", "".join(body), WORD_STYLES)


def workbook():
    styles = """<office:automatic-styles><number:percentage-style style:name="n">
    <number:number number:decimal-places="1" number:min-decimal-places="1"
     number:min-integer-digits="1"/><number:text>%</number:text></number:percentage-style>
    <number:date-style style:name="d"><number:day/><number:text>/</number:text><number:month/>
    <number:text>/</number:text><number:year/></number:date-style>
    <style:style style:name="share" style:family="table-cell" style:data-style-name="n"/>
    <style:style style:name="day" style:family="table-cell" style:data-style-name="d"/>
    </office:automatic-styles>"""
    day = 'table:style-name="day" office:value-type="date" office:date-value="2026-03-04"'
    crew = [
        ["Crew list"],
        [""],
        ["Ship", "Name", "Share", "Since", "Days"],
        [
            ("Star", 'table:number-rows-spanned="2"'),
            comment("On leave in May.") + p("Morag"),
            (0.125, 'table:style-name="share"'),
            ("", day),
            ("", 'table:formula="of:=6*7"'),
        ],
        [None, "Ewan"],
    ]
    return flat("spreadsheet", table(FARES, "Fares") + table(crew, "Crew"), styles)


def deck():
    title, notes = 'presentation:class="title"', 'presentation:class="notes"'
    slides = [
        frame(box("Low on the slide"), 12, "")
        + frame(box("Timetable"), 1, title)
        + f"<draw:g>{frame(box('In a group'), 5, '')}{frame(box('Beside it'), 8, '')}</draw:g>"
        + f"<presentation:notes>{frame(box('Mention the tide.'), 1, notes)}</presentation:notes>",
        frame(table([("Route", "Fare"), ("Skye", "12")]), 1, "") + frame(chart(), 8, ""),
        frame(picture("Gangway closes at noon"), 1, ""),
    ]
    layer = 'draw:layer="backgroundobjects"'
    master = (
        '<office:styles/><office:automatic-styles><style:page-layout style:name="wide"/>'
        "</office:automatic-styles>"
        '<office:master-styles><style:master-page style:name="M" style:page-layout-name="wide">'
        f"{frame(box('Company use only'), 16, layer)}</style:master-page></office:master-styles>"
    )
    pages = (f'<draw:page draw:master-page-name="M">{slide}</draw:page>' for slide in slides)
    return flat("presentation", "".join(pages), master)


def save_all(folder, sources=None):
    """Each file's bytes, by its suffix."""
    sources = sources or {"a.fodt": contract(), "a.fods": workbook(), "a.fodp": deck()}
    for name, xml in sources.items():
        (folder / name).write_text(f'<?xml version="1.0" encoding="UTF-8"?>{xml}')
    pdf = 'pdf:writer_pdf_Export:{"ExportNotes":true,"ExportFormFields":true}'
    pdf = pdf.replace("true", '{"type":"boolean","value":"true"}')
    program = ["soffice", f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless"]
    for kind, name in {"docx": "a.fodt", pdf: "a.fodt", "xlsx": "a.fods", "pptx": "a.fodp"}.items():
        command = [*program, "--convert-to", kind, name]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return {kind: (folder / f"a.{kind}").read_bytes() for kind in ("docx", "pdf", "xlsx", "pptx")}
