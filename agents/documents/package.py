"""The parts of a DOCX, XLSX or PPTX file, to be looked into and amended before it is converted."""

import posixpath
from collections.abc import Iterator
from io import BytesIO
from typing import Any
from urllib.parse import unquote
from zipfile import BadZipFile, ZipFile

from lxml import etree

MAX_UNZIPPED_BYTES = 256 * 2**20

_PARSER = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)


class Package:
    def __init__(
        self, content: bytes, root_name: str, kind: str, most_bytes: int = MAX_UNZIPPED_BYTES
    ) -> None:
        if content.startswith(b"\xd0\xcf\x11\xe0"):
            raise ValueError("it has a password, or is in the format of Office 2003")
        try:
            self.archive = ZipFile(BytesIO(content))
        except BadZipFile:
            raise ValueError("it is cut short, or is not what its name says") from None
        # No more is read of a part than it declares.
        if sum(part.file_size for part in self.archive.infolist()) > most_bytes:
            raise ValueError(f"it unzips to over {most_bytes >> 20} MB")
        self.parts = dict.fromkeys(self.archive.namelist())
        self._trees: dict[str, Any] = {}
        self.main = next(iter(self.related("", "officeDocument").values()), "")
        if not self.main or name_of(self.xml(self.main)) != root_name:
            raise ValueError(f"it holds no {kind}")

    def xml(self, part: str) -> Any:
        """A part's root element. Changes to it are saved."""
        if part not in self._trees:
            self._trees[part] = etree.fromstring(self.archive.read(part), _PARSER)
        return self._trees[part]

    def links(self, part: str) -> Iterator[tuple[str, str, str]]:
        """The id, the kind and the name of each part that this one refers to."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        for link in self.xml(listing) if listing in self.parts else ():
            path = posixpath.join("/", folder, unquote(link.get("Target", "")))
            if (target := posixpath.normpath(path).lstrip("/")) in self.parts:
                yield link.get("Id"), link.get("Type", "").rpartition("/")[2], target

    def related(self, part: str, *kinds: str) -> dict[str, str]:
        return {key: target for key, kind, target in self.links(part) if kind in kinds}

    def saved(self) -> bytes:
        with ZipFile(file := BytesIO(), "w") as archive:
            for name in self.parts:
                tree = self._trees.get(name)
                content = self.archive.read(name) if tree is None else etree.tostring(tree)
                archive.writestr(name, content)
        return file.getvalue()


def name_of(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Any, name: str, default: str = "") -> str:
    """In whatever namespace: the strict and the usual format have different ones."""
    found = (value for key, value in element.items() if key.endswith(f"}}{name}"))
    return str(next(found, default))


def remove(elements: Any) -> None:
    for element in list(elements):
        if (parent := element.getparent()) is not None:
            parent.remove(element)
