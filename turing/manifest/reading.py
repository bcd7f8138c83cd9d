"""YAML or JSON, read into plain values that remember their lines.

An unquoted value is a number, a boolean or null only if JSON would take it for one. So `NO` stays
Norway, `010` is not eight, and a date is text.
"""

import json
import math
import re
import sys
from pathlib import Path as FilePath
from typing import Any

import yaml
from django.core.management import CommandError

from turing.core.nesting import MAX_DEPTH, TOO_DEEP
from turing.manifest.errors import ConfigError, Path

MAX_BYTES = 64 << 20
MAX_VALUES = 1_000_000
# Room for a field's own JSON, under its section, entry and gate.
MAX_LEVELS = MAX_DEPTH + 6

_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][-+]?[0-9]+)?")
# The one escape that JSON has and YAML lacks: an emoji, in two halves.
_PAIR = re.compile(rb"\\\\|(\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})")
_JSON = re.compile(rb"(\xef\xbb\xbf)?\s*\{")


def unquoted(text: str) -> Any:
    if _NUMBER.fullmatch(text) and math.isfinite(float(text)):
        return json.loads(text)
    return _WORDS.get(text.lower(), text)


def read_file(file: str) -> bytes:
    """As much of a file as shows whether it is too large. `-` is standard input."""
    try:
        if file == "-":
            return sys.stdin.buffer.read(MAX_BYTES + 1)
        with FilePath(file).open("rb") as opened:
            return opened.read(MAX_BYTES + 1)
    except OSError as error:
        raise CommandError(f"Cannot read {file}: {error.strerror}.") from None


class ConfigFile:
    """A parsed file: its `value`, and the line and spelling of each thing in it."""

    def __init__(self, data: bytes) -> None:
        self._nodes: dict[Path, tuple[int, yaml.Node]] = {}
        self._values = self._characters = 0
        root = _compose(data)
        self.value = None if root is None else self._read(root, (), root.start_mark.line)

    def line(self, path: Path) -> int:
        """The line of a value or, if it is missing, of the nearest thing around it. Else 0."""
        while path and path not in self._nodes:
            path = path[:-1]
        return self._nodes[path][0] + 1 if path else 0

    def spelling(self, path: Path) -> str:
        """A value as it was typed, for where text is meant: `1.10` is not `1.1`."""
        node = self._nodes[path][1]
        if not isinstance(node, yaml.ScalarNode):
            raise ConfigError(path, "Expected text. Put it in quotes.")
        return str(node.value)

    def _read(self, node: yaml.Node, path: Path, line: int) -> Any:
        self._nodes[path] = line, node
        self._spend(node, len(path))
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else unquoted(node.value)
        if isinstance(node, yaml.SequenceNode):
            items = enumerate(node.value)
            return [self._read(item, (*path, at), item.start_mark.line) for at, item in items]
        return {
            name: self._read(value, (*path, name), key.start_mark.line)
            for name, (key, value) in self._pairs(node, path, len(path)).items()
        }

    def _pairs(self, node: yaml.Node, path: Path, level: int) -> dict[str, Any]:
        """A mapping's own keys and values, over those that `<<` merges in."""
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            self._spend(key, level)
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise ConfigError(
                    path, "A name must be text. Put what has brackets in quotes.", line
                )
            if key.value in own:
                first = own[key.value][0].start_mark.line + 1
                raise ConfigError(
                    (*path, key.value), f"It is also on line {first}. Keep one.", line
                )
            if key.value != "<<" or key.style:
                own[key.value] = key, value
                continue
            for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                if not isinstance(source, yaml.MappingNode):
                    raise ConfigError(
                        path, "`<<` takes the alias of a mapping, such as *base.", line
                    )
                self._spend(source, level)
                for name, pair in self._pairs(source, path, level + 1).items():
                    merged.setdefault(name, pair)
        return merged | own

    def _spend(self, node: yaml.Node, level: int) -> None:
        self._values += 1
        self._characters += len(node.value)
        line = node.start_mark.line + 1
        if level > MAX_LEVELS:
            raise ConfigError((), f"With its aliases written out, it is {TOO_DEEP}", line)
        if self._values > MAX_VALUES or self._characters > MAX_BYTES:
            limit = f"{MAX_VALUES:,} names and values, or {MAX_BYTES >> 20} MB"
            raise ConfigError(
                (), f"With its aliases written out, it is over {limit}. Split it.", line
            )


def _compose(data: bytes) -> yaml.Node | None:
    """Parse to YAML nodes. The base loader builds no object: only text, lists and mappings."""
    if len(data) > MAX_BYTES:
        raise ConfigError((), f"It is over {MAX_BYTES >> 20} MB. Split it into several files.")
    if _JSON.match(data):
        data = _PAIR.sub(lambda m: json.loads(b'"%s"' % m[1]).encode() if m[1] else m[0], data)
    try:
        _check_limits(data)
        root: yaml.Node | None = yaml.compose(data, yaml.CBaseLoader)
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        raise ConfigError(
            (), f"This is not text ({error.reason}). Save it as UTF-8.", line
        ) from None
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, data) from None
    return root


def _check_limits(data: bytes) -> None:
    """Refuse tags and oversized input before composing, which recurses in C without a limit."""
    level = 0
    for count, event in enumerate(yaml.parse(data, yaml.CBaseLoader)):
        level += isinstance(event, yaml.CollectionStartEvent)
        level -= isinstance(event, yaml.CollectionEndEvent)
        line = event.start_mark.line + 1 if event.start_mark else 0
        if getattr(event, "tag", None):
            raise ConfigError((), "Tags are not read. Put text that starts with ! in quotes.", line)
        if level > MAX_LEVELS:
            raise ConfigError((), f"It is {TOO_DEEP}", line)
        if count > MAX_VALUES:
            raise ConfigError((), f"It has over {MAX_VALUES:,} names and values. Split it.", line)


def _syntax_error(error: yaml.MarkedYAMLError, data: bytes) -> ConfigError:
    """Explain a YAML error and its likely fix, without quoting the line: it may hold a secret."""
    number = error.problem_mark.line if error.problem_mark else 0
    text = b"".join(data.splitlines()[number : number + 1])
    near = b"\n".join(data.splitlines()[max(number - 1, 0) : number + 1])
    fix = "Check the indentation, and quote text that holds `: ` or starts with a symbol."
    if re.match(rb" *\t", text):
        fix = "Indent with spaces, not tabs."
    elif text.lstrip().startswith(b"```"):
        fix = "Remove the ``` lines around it."
    elif "\xa0".encode() in near:
        fix = "Replace the no-break space on this line, or the one above, with a plain space."
    elif re.search(rb"(?m)^\s*//", near):
        fix = "Start a comment with #, not //."
    elif b"${" in text and "flow" in str(error.context):
        fix = 'Inside braces or brackets, put "${VARIABLE}" in quotes.'
    elif "nesting depth" in str(error.problem):
        fix = f"A field may nest {MAX_DEPTH} levels deep."
    elif "document" in str(error.problem):
        fix = "Keep one document in a file."
    return ConfigError((), f"This is not valid YAML: {error.problem}. {fix}", number + 1)
