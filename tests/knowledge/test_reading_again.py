"""A stored document is read again from its file."""

from django.core.files.base import ContentFile
from django.utils.encoding import force_bytes

from agents.knowledge.models import Document, Term
from tests.knowledge.test_versions import BROWSER, cited, texts  # noqa: F401

OLD, NEW = "The ferry costs ten.", "The ferry costs twelve."


def reads_now_as(content):
    """As if the reader had changed."""
    document = Document.objects.get()
    document.content.save("", ContentFile(force_bytes(content)))


def test_it_keeps_its_id_and_is_searched_throughout(hybrid):
    before = hybrid.add("policy.md", OLD)
    reads_now_as(NEW)
    assert hybrid.api.post(f"{hybrid.url}/read").json() == {"queued": 1}
    hybrid.api.post(f"{hybrid.url}/index")  # which must not call it off
    assert texts(hybrid) == [OLD]
    hybrid.work()
    assert (texts(hybrid, "boat"), hybrid.documents()) == ([NEW], [before])
    assert not Term.objects.filter(text="ten").exists()


def test_what_reads_the_same_is_not_embedded_again(hybrid, embedder):
    document = hybrid.add("policy.md", OLD)
    hybrid.add("other.md", NEW)
    queued = hybrid.api.post(f"{hybrid.url}/read", json={"documentId": document["id"]})
    assert queued.json() == {"queued": 1}
    hybrid.work()
    assert len(embedder.requests) == 2
    assert {each["status"] for each in hybrid.documents()} == {"ready"}
    assert hybrid.api.post(f"{hybrid.url}/read", json={"documentId": hybrid.id}).status_code == 400


def test_one_that_can_no_longer_be_read_keeps_its_passages(base):
    base.add("policy.md", OLD)
    reads_now_as(b"\xff broken")
    base.api.post(f"{base.url}/read")
    base.work()
    [document] = base.documents()
    assert (document["status"], texts(base)) == ("ready", [OLD])
    assert document["warning"].startswith("It keeps its earlier reading. Byte 0")


def test_its_row_reads_a_failed_one_again(base, client, make_user):
    document = base.add("policy.md", b"\xff broken")
    reads_now_as(NEW)
    client.force_login(make_user("author"))
    client.post(f"/admin/knowledge/knowledgebase/{base.id}/read/", {"document": document["id"]})
    base.work()
    assert (base.documents()[0]["status"], texts(base)) == ("ready", [NEW])


def test_an_earlier_citation_still_shows_what_was_cited(cited, base, client):  # noqa: F811
    user, url = cited
    Document.objects.update(media_type="text/plain")
    reads_now_as(NEW)
    base.api.post(f"{base.url}/read")
    base.work()
    client.force_login(user)
    page = client.get(url, headers=BROWSER, follow=True)
    assert (page.status_code, "leaves at &lt;nine&gt;" in page.text) == (410, True)
