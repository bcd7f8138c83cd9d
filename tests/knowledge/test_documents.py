import io
import zipfile

import pytest

from agents.files import read_upload
from agents.knowledge.models import Document, Passage, Term
from tests.knowledge.samples import pdf, word
from tests.support.live import make_agent, make_instance
from turing.core.models import Job

PAGE = """<html><head><title>Fares</title><style>p {}</style><script>evil()</script></head>
<body><p>The caf&eacute; <b>fe</b>rry
leaves.<br>Daily.</p><table><tr><th>Route<th>Fare<tr><td>Skye<td><p>12</p></table></body></html>"""


def zipped(xml, name="word/document.xml"):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, xml)
    return out.getvalue()


@pytest.mark.parametrize(
    ("name", "data", "title", "text"),
    [
        ("a.pdf", pdf("Preface", "The ferry leaves"), "a.pdf, page 2", "The ferry leaves"),
        (
            "A.DOCX",
            word("Ferry fares", [("Route", "Fare"), ("Skye", "12")], "End"),
            "A.DOCX",
            "Ferry fares\n\nRoute | Fare\nSkye | 12\n\nEnd",
        ),
        (
            "a.htm",
            PAGE,
            "a.htm",
            "Fares\n\nThe café ferry leaves.\nDaily.\n\nRoute | Fare\nSkye | 12",
        ),
        ("a.html", "<meta charset=windows-1252>ferry €".encode("cp1252"), "a.html", "ferry €"),
        ("a.md", "# Ferry\r\n\r\nAt nine.\r\n", "a.md", "# Ferry\n\nAt nine."),
        ("NOTES", "ferry né".encode("utf-16"), "NOTES", "ferry né"),
    ],
    ids=["pdf", "docx", "html", "old html", "markdown", "text"],
)
def test_each_kind_of_file_is_found_with_its_text(base, name, data, title, text):
    document = base.add(name, data)
    assert (document["status"], document["error"]) == ("ready", "")
    [hit] = base.search("When do the ferries go?")["results"]
    assert (hit["title"], hit["text"]) == (title, text)
    content = base.api.get(hit["url"])
    assert content.content == (data.encode() if isinstance(data, str) else data)
    assert "html" not in content.headers["content-type"]


def test_an_unreadable_file_fails_with_its_cause(base):
    causes = {
        "blank.pdf": (pdf("", ""), "no text"),
        "torn.pdf": (pdf("ferry")[:200], "PDF cannot be read"),
        "locked.pdf": (pdf("ferry", password="x"), "password"),
        "long.pdf": (pdf(*[""] * 1001), "over 1000 pages"),
        "torn.docx": (word("ferry")[:500], "Word file cannot be read"),
        "sheet.docx": (zipped("<a/>", "xl/workbook.xml"), "no Word document"),
        "bomb.docx": (zipped(b" " * (257 << 20)), "unzips to over 256 MB"),
        "old.txt": ("ferry forêt".encode("cp1252"), "Save it as UTF-8"),
        "blank.txt": (" \n", "no text"),
        "huge.txt": ("ferry " * 1_000_000, "over 5,000,000 characters"),
    }
    for name, (data, cause) in causes.items():
        document = base.add(name, data)
        assert document["status"] == "failed", name
        assert cause in document["error"]
    assert not Passage.objects.exists()


def test_a_partly_scanned_file_names_the_pages_left_out(base):
    document = base.add("a.pdf", pdf("ferry", "", "harbour"))
    assert document["status"] == "ready"
    assert document["warning"].endswith("left out: 2.")


def test_what_cannot_be_a_document_is_refused_at_once(base):
    for name, data, cause in [("a.txt", b"", "empty"), ("a.png", b"\x89PNG\r\n", "Upload PDF")]:
        assert cause in base.upload(name, data).json()["errors"]["file"][0]
    assert base.documents() == []


def test_the_same_bytes_are_indexed_once(base):
    first = base.add("a.txt", b"ferry")
    again = base.upload("copy.txt", b"ferry")
    base.work()
    assert (again.status_code, again.json()["id"]) == (200, first["id"])
    assert base.titles("ferry") == ["a.txt"]


def test_a_job_that_dies_shows_nothing_and_its_retry_indexes_once(base, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("agents.knowledge.index.Document", None)  # its last write
        document = base.add("a.txt", b"ferry")
    assert document["status"] == "failed"
    assert not (Passage.objects.exists() or Term.objects.exists())
    base.api.post(f"/api/job/{document['jobId']}/retry")
    base.work()
    assert base.titles("ferry") == ["a.txt"]


def test_a_document_deleted_before_its_job_runs_leaves_nothing(base):
    document = base.upload("a.txt", b"ferry").json()
    assert document["status"] == "indexing"
    base.api.delete(f"{base.url}/document/{document['id']}")
    base.work()
    assert Job.objects.get().status == "succeeded"
    assert not Passage.objects.exists()


def test_deleting_takes_passages_words_and_files_along(base, make_base):
    other = make_base()
    other.add("other.txt", b"ferry")
    gone = base.add("gone.txt", b"ferry secret")
    base.add("kept.txt", b"ferry")
    files = [row.content for row in Document.objects.filter(base=base.id)]

    assert base.api.delete(f"{other.url}/document/{gone['id']}").status_code == 404
    base.api.delete(f"{base.url}/document/{gone['id']}")
    assert base.titles("ferry secret") == ["kept.txt"]
    counts = Term.objects.filter(base=base.id).values_list("text", "passage_count")
    assert dict(counts) == {"ferri": 1, "kept": 1}

    assert base.api.delete(base.url).status_code == 204
    assert not any(file.storage.exists(file.name) for file in files)
    assert (Passage.objects.count(), other.titles("ferry")) == (1, ["other.txt"])


def test_a_base_in_use_cannot_be_deleted(base):
    url = f"/api/agent/{make_agent(make_instance()).pk}"
    assert base.api.patch(url, json={"knowledgeBaseIds": [base.id]}).status_code == 200
    assert base.api.get(url).json()["knowledgeBaseIds"] == [base.id]
    assert base.api.delete(base.url).json()["dependants"] == ["the agent “Helper”"]


def test_a_user_with_no_role_reads_nothing(base, client_for, make_user):
    document = base.add("a.txt", b"ferry")
    nobody = client_for(make_user("nobody"))
    assert nobody.get(document["url"]).status_code == 403
    assert nobody.post(f"{base.url}/search", json={"query": "ferry"}).status_code == 403


def test_chat_attachments_may_be_word_files_and_pages():
    assert read_upload("a.docx", "", word("Ferry")).text == "Ferry"
    assert read_upload("a.html", "", b"<p>Ferry</p></html><p>too").text == "Ferry\n\ntoo"
