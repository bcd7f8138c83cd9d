"""The pages themselves: their length, their links, and the tables that repeat the code."""

import re
import shutil

import pytest
from django.core.management import call_command

from capabilities.descriptor import Kind
from capabilities.registry import of_kind
from capabilities.verdicts import Reason, Status
from llm_instances.wires import wires
from tests.docs.examples import DOCS, MANUAL, ROOT
from turing.reference.samples import real_vendors

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]
PACKAGES = ("agents", "capabilities", "llm_instances", "turing")


def source():
    files = [file for package in PACKAGES for file in (ROOT / package).rglob("*.py")]
    return "".join(file.read_text() for file in (*files, ROOT / "docker-compose.yml"))


def leads_somewhere(folder, link):
    path, _, anchor = link.partition("#")
    if not (target := folder / path).is_file():
        return False
    headings = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE) if anchor else []
    anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
    return not anchor or anchor in anchors


def test_each_guide_is_short():
    assert {page.stem for page in DOCS.glob("*.md")} == {*MANUAL, "performance"}
    assert [name for name in MANUAL if len((DOCS / f"{name}.md").read_text().split()) > 1200] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    links = re.findall(r"\]\((?!https:)(.+?)\)", page.read_text())
    links = [page.name + link if link.startswith("#") else link for link in links]
    assert [link for link in links if not leads_somewhere(page.parent, link)] == []


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\]\((docs/[\w/-]+\.md)\)", (ROOT / "README.md").read_text()))
    assert listed == {str(page.relative_to(ROOT)) for page in DOCS.rglob("*.md")}


def test_the_readme_counts_what_is_there():
    text = " ".join((ROOT / "README.md").read_text().split())
    assert f"{len(real_vendors())} kinds of host over {len(wires())} protocols" in text
    assert f"{len(of_kind(Kind.REQUEST_OPTION))} request options" in text


def test_every_page_that_the_source_names_is_there():
    links = set(re.findall(r"docs/[\w/]+\.md(?:#[\w-]+)?", source()))
    assert links
    assert [link for link in links if not leads_somewhere(ROOT, link)] == []


def test_the_generated_tables_are_current(tmp_path):
    shutil.copytree(DOCS / "reference", tmp_path / "reference")
    call_command("docs", tmp_path)
    for page in tmp_path.glob("reference/*.md"):
        written = (DOCS / "reference" / page.name).read_text()
        assert written == page.read_text(), "Run `turing docs`."


def test_every_status_and_reason_is_explained():
    page = (DOCS / "reference/capabilities.md").read_text()
    assert [code for code in (*Status, *Reason) if f"| `{code}` |" not in page] == []


def test_the_settings_are_those_that_are_read():
    page = "".join((DOCS / f"reference/{n}.md").read_text() for n in ("configuration", "sign-on"))
    read = set(re.findall(r'(?:"|\$\{)(TURING_\w+)(?:"[,)]|:-)', source()))
    assert set(re.findall(r"TURING_\w+", page)) == read


def test_every_path_in_the_architecture_exists():
    text = (DOCS / "architecture.md").read_text()
    paths = re.findall(r"`((?:turing|agents|llm_instances|capabilities|tests)/[a-z_/.*]*)`", text)
    assert len(paths) > 30
    assert [path for path in paths if not any(ROOT.glob(path))] == []
