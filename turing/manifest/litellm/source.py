"""LiteLLM's files, read so that they remember what was taken. The rest is what was not carried."""

import os
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from pathlib import Path

from turing.manifest.errors import ConfigError
from turing.manifest.errors import Path as Steps
from turing.manifest.reading import ConfigFile, read_file

MAX_FILES = 1000
_SECTIONS = ("model_list", "credential_list", "router_settings", "litellm_settings")
_REFERENCE = re.compile(r"os\.environ/(.+)|\$\{(\w+)\}")


class UnreadableFile(Exception):
    """Its text names the file and the line."""


class Unfit(Exception):
    """A setting that cannot be carried, and why."""

    def __init__(self, setting: "Setting", why: str) -> None:
        super().__init__(why)
        self.setting = setting


class Setting:
    """One value in a file. One that is absent or null is false, and so are its children."""

    def __init__(self, file: str, document: ConfigFile, path: Steps, value: object) -> None:
        self.file, self.document, self.path, self.value = file, document, path, value
        self.taken = False
        self.why = ""  # it was not carried, if more can be said than that
        inner = value.items() if isinstance(value, dict) else ()
        self.fields = {name: self._child(name, each) for name, each in inner}
        listed = enumerate(value) if isinstance(value, list) else ()
        self.items = [self._child(at, each) for at, each in listed]

    def __bool__(self) -> bool:
        if isinstance(self.value, dict | list):
            return any(self._children())
        return self.value not in (None, "")

    def __getitem__(self, name: str) -> "Setting":
        return self.fields[name] if name in self.fields else self._child(name, None)

    @property
    def place(self) -> str:
        return f"{self.file}:{self.document.line(self.path)}"

    @property
    def name(self) -> str:
        return "".join(f"[{s}]" if isinstance(s, int) else f".{s:.100}" for s in self.path)[1:]

    @property
    def spelling(self) -> str:
        """The value as it was typed, without taking it."""
        if self.fields or self.items:
            raise Unfit(self, "It should be one value.")
        return self.document.spelling(self.path).strip() if self else ""

    @property
    def variable(self) -> str:
        """The environment variable that it stands for, or ""."""
        reference = _REFERENCE.fullmatch(self.spelling)
        return reference[1] or reference[2] if reference else ""

    def take(self) -> "Setting":
        self.taken = True
        return self

    def leave(self, why: str) -> None:
        self.taken, self.why = False, why

    def untaken(self) -> Iterator["Setting"]:
        """The largest parts of which nothing was taken."""
        if self.taken or not self:
            return
        if self.why or not self._is_touched():
            yield self
        else:
            for child in self._children():
                yield from child.untaken()

    @property
    def mark(self) -> tuple[int, str | int]:
        """The same for an anchored setting and for each use of it."""
        return self.document.line(self.path), self.path[-1]

    def taken_parts(self) -> Iterator["Setting"]:
        for child in self._children():
            yield from [child] if child.taken else child.taken_parts()

    def take_marked(self, marks: Container[tuple[int, str | int]]) -> None:
        for child in self._children():
            child.taken |= child.mark in marks
            child.take_marked(marks)

    def _is_touched(self) -> bool:
        return self.taken or bool(self.why) or any(c._is_touched() for c in self._children())

    def _children(self) -> list["Setting"]:
        return [*self.fields.values(), *self.items]

    def _child(self, step: str | int, value: object) -> "Setting":
        return Setting(self.file, self.document, (*self.path, step), value)


class Source:
    """A file with those that it includes. As in LiteLLM, lists add up and the rest is replaced."""

    def __init__(self, file: str) -> None:
        self.roots = [_load(file)]
        paths, folder = {Path(file).resolve()}, Path(file).parent
        for root in self.roots:  # which grows
            if root["include"] and not root["include"].items:
                raise UnreadableFile(f"{root['include'].place}: include takes a list of files.")
            for included in root["include"].take().items:
                path = folder / included.spelling
                if len(paths) == MAX_FILES:
                    raise UnreadableFile(f"{included.place}: at most {MAX_FILES} files are read.")
                if path.resolve() not in paths:
                    paths.add(path.resolve())
                    self.roots.append(_load(str(path)))

    def __getitem__(self, name: str) -> Setting:
        *earlier, last = [root[name] for root in self.roots if root[name]] or [self.roots[0][name]]
        for replaced in earlier:
            replaced.leave(f"LiteLLM takes the one at {last.place} in its place.")
        return last

    def items(self, name: str) -> list[Setting]:
        return [item for root in self.roots for item in root[name].items]

    def shared(self, name: str) -> Setting:
        """A setting that either of two sections may hold."""
        return self["router_settings"][name] or self["litellm_settings"][name]

    def text(self, setting: Setting) -> str:
        """Take a value that decides what is made, so a variable in its place is read now."""
        if not (name := setting.variable):
            return setting.take().spelling
        if not (value := self["environment_variables"][name].spelling or os.environ.get(name)):
            raise Unfit(setting, f"{name:.100} is not set. Set it, and import again.")
        setting.take()
        return value.strip()

    def number(self, setting: Setting, most: Decimal | int = 10**15) -> Decimal | None:
        """Take a number. None if it is absent, or is left behind as unusable."""
        try:
            if setting and 0 <= (number := Decimal(self.text(setting))) <= most:
                return number
        except Unfit as unfit:
            setting.leave(str(unfit))
            return None
        except InvalidOperation:
            pass
        setting.leave(f"It should be a number from 0 to {most:,}, without separators.")
        return None

    def variables(self) -> set[str]:
        """Every variable that the files name."""
        text = "\n".join(str(root.value) for root in self.roots)
        return set(re.findall(r"(?:os\.environ/|\$\{)(\w+)", text))

    def untaken(self) -> Iterator[Setting]:
        for root in self.roots:
            used = {each.mark for each in root.taken_parts()}
            for name, section in root.fields.items():
                if name not in _SECTIONS:  # it may only hold anchors
                    section.take_marked(used)
                # Each setting gets its own line, even if none of its section's was taken.
                whole = section.taken or section.why or not section.fields
                for part in [section] if whole else section.fields.values():
                    yield from part.untaken()


@dataclass(frozen=True)
class Layers:
    """Several mappings, of which the first that has a setting gives it."""

    mappings: tuple[Setting, ...]

    def __getitem__(self, name: str) -> Setting:
        return next((each[name] for each in self.mappings if each[name]), self.mappings[0][name])


def _load(file: str) -> Setting:
    try:
        document = ConfigFile(read_file(file))
    except ConfigError as error:
        line = f":{error.line}" if error.line else ""
        field = f" {'.'.join(map(str, error.path)):.200}:" if error.path else ""
        raise UnreadableFile(f"{file}{line}:{field} {error.cause}") from None
    if not isinstance(document.value, dict | None):
        raise UnreadableFile(f"{file}: expected sections such as `model_list:`.")
    return Setting(Path(file).name, document, (), document.value)
