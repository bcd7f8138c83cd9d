from tests.support.live import log_in
from turing.core.jobs import enqueue
from turing.core.models import Job


def test_rest_lists_cancels_and_retries(api, make_user):
    job = enqueue("housekeeping", {"some_name": 1}, user=make_user("admin"))
    (listed,) = api.get("/api/job?status=queued").json()["results"]
    assert (listed["startedBy"], listed["paramsJson"]) == ("admin", {"some_name": 1})
    assert api.post(f"/api/job/{job.pk}/retry").status_code == 409
    assert api.post(f"/api/job/{job.pk}/cancel").json()["status"] == "cancelled"
    assert api.post(f"/api/job/{job.pk}/cancel").status_code == 409
    assert api.post(f"/api/job/{job.pk}/retry/").json()["status"] == "queued"
    assert "Queued again" in api.get(f"/api/job/{job.pk}").json()["log"]


def test_an_author_neither_sees_nor_steers_jobs(client_for, make_user):
    author, job = client_for(make_user("author")), enqueue("housekeeping")
    assert author.get("/api/job").status_code == 403
    assert author.post(f"/api/job/{job.pk}/cancel").status_code == 403


def test_the_page_shows_a_failure_as_text_and_retries_it(page, make_user):
    job = Job.objects.create(
        kind="housekeeping", status="failed", error="<b>No</b>", log="<i>One</i>", done=3, total=5
    )
    log_in(page, make_user("operator"))
    page.goto(f"/admin/core/job/{job.pk}/change/")
    for text in ("<b>No</b>", "<i>One</i>", "3 of 5"):
        assert page.get_by_text(text).is_visible()
    page.get_by_role("button", name="Retry from saved progress").click()
    page.get_by_text("is queued again").wait_for()
    assert Job.objects.get().status == "queued"
