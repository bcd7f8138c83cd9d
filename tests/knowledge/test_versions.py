"""A new version replaces the old, and a citation leads to a page."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import Permission
from django.core.files.uploadedfile import SimpleUploadedFile

from agents.knowledge.models import Document
from tests.knowledge.samples import pdf
from tests.support.chat import dialect, talk_on
from tests.support.provider import Answer
from turing.core.jobs.queue import due
from turing.core.jobs.runner import claim, perform

OLD, NEW, NEWEST = "The ferry costs ten.", "The ferry costs twelve.", "The ferry is free."
DOWN = Answer({"error": {"message": "No such key"}}, 401)
BROWSER = {"accept": "text/html,*/*;q=0.8"}


def texts(base, query="ferry"):
    return [hit["text"] for hit in base.search(query)["results"]]


@pytest.mark.parametrize("name", ["policy.md", "Policy.MD"])
def test_the_same_name_replaces_once_the_new_one_is_ready(base, name):
    old = base.add("policy.md", OLD)
    assert base.upload(name, NEW).json()["replaces"]
    assert texts(base) == [OLD]
    base.work()
    [new] = base.documents()
    assert (texts(base), new["status"], new["replaces"]) == ([NEW], "ready", False)
    assert base.api.get(old["url"]).status_code == 404


def test_an_unreadable_version_keeps_the_old_and_goes_with_it(base):
    base.add("policy.pdf", pdf(OLD))
    assert base.add("policy.pdf", b"%PDF-1.4 broken")["status"] == "failed"
    assert texts(base) == [OLD]
    base.add("policy.pdf", pdf(NEW))
    assert (texts(base), len(base.documents())) == ([NEW], 1)


@pytest.mark.parametrize("mend", ["resume", "stop embedding", "delete the old"])
def test_a_version_that_is_not_embedded_is_held_back(hybrid, embedder, mend):
    old = hybrid.add("policy.md", OLD)
    embedder.answer(DOWN)
    assert hybrid.add("policy.md", NEW)["status"] == "partial"
    assert texts(hybrid) == [OLD]
    if mend == "resume":
        hybrid.api.post(f"{hybrid.url}/index")
    elif mend == "stop embedding":
        hybrid.api.patch(hybrid.url, json={"embeddingInstanceId": None})
    else:
        hybrid.api.delete(f"{hybrid.url}/document/{old['id']}")
    hybrid.work()
    assert (texts(hybrid), len(hybrid.documents())) == ([NEW], 1)


@pytest.mark.parametrize("order", [list, reversed])
def test_of_two_uploads_the_later_stays_whichever_is_ready_first(base, order):
    base.add("policy.md", OLD)
    ids = [base.upload("policy.md", text).json()["jobId"] for text in (NEW, NEWEST)]
    jobs = {str(job.pk): job for job in due()}
    for pk in order(ids):
        perform(claim(jobs[pk].pk))
        assert len(texts(base)) == 1
    assert (texts(base), len(base.documents())) == ([NEWEST], 1)


def test_uploads_at_the_same_moment_leave_one(base):
    with ThreadPoolExecutor(4) as pool:
        sent = list(pool.map(lambda n: base.upload("policy.md", f"ferry {n}"), range(4)))
    assert {response.status_code for response in sent} == {201}
    base.work()
    assert len(texts(base)) == len(base.documents()) == 1


def test_uploading_the_old_again_withdraws_the_new(base):
    base.add("policy.md", OLD)
    base.upload("policy.md", NEW)
    assert base.upload("policy.md", OLD).status_code == 200
    base.work()
    assert (texts(base), len(base.documents())) == ([OLD], 1)


def test_a_version_replaces_even_if_another_file_holds_its_bytes(base):
    base.add("policy.md", OLD)
    base.add("draft.md", NEW)
    base.add("policy.md", NEW)
    assert texts(base) == [NEW, NEW]


def test_namesakes_from_before_stay_until_their_name_is_uploaded(base, instance):
    base.add("a.md", OLD)
    base.add("b.md", NEW)
    Document.objects.update(name="policy.md")
    base.api.patch(base.url, json={"embeddingInstanceId": str(instance.pk)})
    base.work()
    assert len(texts(base)) == 2
    base.add("policy.md", NEW)
    assert texts(base) == [NEW]


def test_the_page_says_what_replaces_and_needs_the_right_to_delete(base, client, make_user):
    def upload(*contents):
        files = [SimpleUploadedFile("policy.md", text.encode()) for text in contents]
        url = f"/admin/knowledge/knowledgebase/{base.id}/upload/"
        return client.post(url, {"files": files}, follow=True).text

    base.add("policy.md", OLD)
    client.force_login(author := make_user("author"))
    said = upload(NEW, NEWEST)
    assert "replaces its earlier version once it is ready" in said
    assert "Two files are named policy.md" in said
    assert f"{Document.objects.first().created_at:%b %Y}" in said

    author.groups.get().permissions.remove(Permission.objects.get(codename="delete_document"))
    assert "would replace a document" in upload(NEWEST)
    assert Document.objects.count() == 2


@pytest.fixture
def cited(base, provider, client_for, make_user):
    """A chat user, and the URL of the second page of a PDF, which their agent found."""
    base.add("times.pdf", pdf("Secret plans", "The ferry leaves at <nine>"))
    claude, user = dialect("anthropic"), make_user("chat user")
    call = claude.calls(("c", "search_knowledge_harbour", {"query": "ferry"}), stream=False)
    provider.answer(call, claude.says("At nine [1].", stream=False))
    talk = talk_on(client_for(user), "anthropic", provider)
    talk.agent.knowledge_bases.add(base.id)
    return user, talk.say()["citations"][0]["url"]


def test_a_chat_user_opens_the_cited_page_alone(cited, client):
    user, url = cited
    client.force_login(user)
    page = client.get(url, headers=BROWSER, follow=True)
    assert page.status_code == 200
    assert "The ferry leaves at &lt;nine&gt;" in page.text
    assert 'id="page=2"' in page.text
    assert "Secret" not in page.text
    assert client.get(url).status_code == 403


def test_nobody_else_opens_it_even_by_typing_its_url_in_a_chat(
    cited, client, client_for, make_user, provider
):
    _, url = cited
    assert "/admin/login/" in client.get(url, headers=BROWSER, follow=True).redirect_chain[-1][0]
    client.force_login(other := make_user("developer"))
    provider.answer(dialect("anthropic").says(url, stream=False))
    talk_on(client_for(other), "anthropic", provider).say(url)
    page = client.get(url, headers=BROWSER, follow=True)
    assert (page.status_code, "times.pdf" in page.text) == (404, False)


def test_a_deleted_source_says_so_in_a_page(cited, base, client, make_user):
    user, url = cited
    client.force_login(make_user("author"))
    assert client.get(url, headers=BROWSER)["content-type"] == "application/pdf"
    base.add("times.pdf", pdf("The ferry leaves at ten"))
    assert "deleted or replaced" in client.get(url, headers=BROWSER, follow=True).text
    client.force_login(user)
    page = client.get(url, headers=BROWSER, follow=True)
    assert page.status_code == 410
    assert "a new version replaced it" in page.text
    assert "leaves at &lt;nine&gt;" in page.text
