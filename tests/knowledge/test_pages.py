from playwright.sync_api import expect

from agents.knowledge.models import KnowledgeBase, Passage
from tests.knowledge.samples import pdf
from tests.support.live import log_in, make_agent, make_instance
from turing.core.jobs.queue import due
from turing.core.jobs.runner import claim, perform


def test_an_author_uploads_searches_and_attaches(page, make_user):
    agent = make_agent(make_instance())
    log_in(page, make_user("author"))
    page.goto("/admin/knowledge/knowledgebase/add/")
    page.fill("[name=title]", "Harbour")
    page.click("[name=_save]")
    files = {
        "times.pdf": pdf("The ferry leaves at nine"),
        "scan.pdf": pdf(""),
        "<i>.md": b"<b>A ferry</b> costs ten.",
        "empty.txt": b"",
    }
    uploads = [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
    page.set_input_files("[name=files]", uploads)
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.get_by_text("empty.txt is empty.")).to_be_visible()
    for job in due():
        perform(claim(job.pk))
    expect(page.locator("#documents")).to_contain_text("It holds no text", timeout=20_000)

    page.get_by_label("Question").fill("When does the ferry leave?")
    page.get_by_label("Question").press("Enter")
    expect(page.locator("#found")).to_contain_text("1. times.pdf, page 1")
    expect(page.locator("#found")).to_contain_text("<b>A ferry</b>")

    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Delete times.pdf").click()
    expect(page.locator("#documents")).not_to_contain_text("times.pdf")

    page.goto(f"/admin/agents/agent/{agent.pk}/change/")
    page.get_by_label("Harbour").check()
    page.click("[name=_save]")
    expect(page.locator("#result_list")).to_contain_text("Harbour")


def test_the_pages_check_permissions_and_delete_a_whole_base(base, client, make_user):
    base.add("a.txt", b"ferry")
    url = f"/admin/knowledge/knowledgebase/{base.id}"
    client.force_login(make_user("nobody"))
    for action in ("documents", "upload", "remove", "resume", "read", "search"):
        assert client.post(f"{url}/{action}/").status_code == 403
    client.force_login(make_user("author"))
    assert b"Harbour" in client.get("/admin/knowledge/knowledgebase/").content
    assert client.post(f"{url}/delete/", {"post": "yes"}).status_code == 302
    assert not (KnowledgeBase.objects.exists() or Passage.objects.exists())


def test_a_document_is_found_by_its_name(base, client, make_user):
    for name in ("Ferry times.txt", "prices.txt"):
        base.add(name, name.encode())
    client.force_login(make_user("author"))
    url = f"/admin/knowledge/knowledgebase/{base.id}/documents/"
    found = client.get(url, {"name": " FERRY "}).context["page"]
    assert [document.name for document in found] == ["Ferry times.txt"]
    assert "No document" in client.get(url, {"name": "bus"}).text
