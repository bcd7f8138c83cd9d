"""What documents and datasets both ask of an XLSX file."""

import re

from agents.documents.package import Package, attribute

# One whose result is an empty text has t="str".
_UNCALCULATED = re.compile(
    rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)


def sheet_parts(package: Package) -> dict[str, str]:
    """By the sheet's name, in order."""
    parts = package.related(package.main, "worksheet", "chartsheet")
    sheets = package.xml(package.main).iterfind("{*}sheets/{*}sheet")
    return {s.get("name"): part for s in sheets if (part := parts.get(attribute(s, "id")))}


def uncalculated(xml: bytes) -> str:
    """The first cell that has a formula with no saved result."""
    found = b"</f>" in xml and _UNCALCULATED.search(xml)
    return found[1].decode() if found else ""
