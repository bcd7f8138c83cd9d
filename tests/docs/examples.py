"""The fenced examples of a page, and the output that it shows for each."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
MANUAL = (
    "operators",
    "teams",
    "authors",
    "documents",
    "changing-agents",
    "rest",
    "gateway",
    "responses",
    "clients",
    "from-litellm",
    "jobs",
    "deployment",
    "backups",
    "extending",
    "architecture",
)
OUTPUT = ("text", "json")
# Above an example that needs more than a shell beside the server. It names the test that has it.
_MARK = re.compile(r"<!-- (run by|not run, only checked by): (\w+) -->\n")


@dataclass
class Example:
    place: str
    language: str
    code: str
    test: str = ""
    runs: bool = True
    shown: str = ""

    @property
    def file(self):
        """An example whose first line is `# PATH` is that file."""
        named = re.match(r"# (\S+\.\w+)\n", self.code)
        return named and named[1]

    @property
    def script(self):
        if self.file:
            return f"mkdir -p $(dirname {self.file}); cat > {self.file} <<'END'\n{self.code}END\n"
        assert self.language in ("sh", "python"), f"{self.place}: name the file on its first line."
        return self.code if self.language == "sh" else f"python <<'END'\n{self.code}END\n"

    def check(self, printed):
        """It prints just what is shown. `…` is any text, and JSON may be laid out anyhow."""
        with suppress(ValueError):
            if json.loads(printed) == json.loads(self.shown):
                return
        pattern = ".+".join(map(re.escape, self.shown.split("…")))
        assert re.fullmatch(pattern, printed), f"{self.place} printed:\n{printed}"


def examples_in(page):
    """A `text` or `json` block is the output of the example before it."""
    found, before = [], None
    for token in MarkdownIt().parse(page.read_text()):
        place = token.map and f"{page.name}:{token.map[0] + 1}"
        assert token.type != "code_block", f"{place}: put the example in a fence."
        if token.type == "fence" and token.info in OUTPUT:
            assert before.type == "fence" and not found[-1].shown, f"{place}: output of nothing."
            found[-1].shown = token.content
        elif token.type == "fence":
            found.append(Example(place, token.info, token.content))
            if mark := _MARK.fullmatch(before.content):
                found[-1].runs, found[-1].test = mark[1] == "run by", mark[2]
        before = token
    return found


def manual(name):
    return examples_in(DOCS / f"{name}.md")


def left_to(test):
    return [example for name in MANUAL for example in manual(name) if example.test == test]
