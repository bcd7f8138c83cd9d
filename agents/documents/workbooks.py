"""What documents and datasets both ask of an XLSX file."""

import re

from agents.documents.package import Package, attribute

# One whose result is an empty text has t="str".
_UNCALCULATED = re.compile(
    rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)
# Excel's built-in formats for East Asian dates and times, which the libraries take for numbers.
_LIKE = dict.fromkeys((*range(27, 37), *range(50, 59)), "14") | {32: "20", 33: "21"}


def mend_dates(package: Package) -> bool:
    """Give such cells a usual format, and tell whether there were any."""
    parts = package.related(package.main, "styles").values()
    found = False
    for styles in map(package.xml, parts):
        own = {each.get("numFmtId") for each in styles.iterfind("{*}numFmts/{*}numFmt")}
        for style in styles.iterfind("{*}cellXfs/{*}xf"):
            if (number := style.get("numFmtId", "0")) not in own and int(number) in _LIKE:
                style.set("numFmtId", _LIKE[int(number)])
                found = True
    return found


def sheet_parts(package: Package) -> dict[str, str]:
    """By the sheet's name, in order."""
    parts = package.related(package.main, "worksheet", "chartsheet")
    sheets = package.xml(package.main).iterfind("{*}sheets/{*}sheet")
    return {s.get("name"): part for s in sheets if (part := parts.get(attribute(s, "id")))}


def uncalculated(xml: bytes) -> str:
    """The first cell that has a formula with no saved result."""
    found = b"</f>" in xml and _UNCALCULATED.search(xml)
    return found[1].decode() if found else ""
