from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from agents.models import StoredFile
from tests.api.rows import make_file

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)


def upload(client, name, data, **fields):
    return client.post("/api/file", {"file": SimpleUploadedFile(name, data), **fields}, "multipart")


def test_an_image_is_uploaded_shown_and_deleted(author, django_capture_on_commit_callbacks):
    made = upload(author, "né.jpg", PNG, endUserId="ann")
    assert made.status_code == 201
    assert made.json().items() >= {("name", "né.jpg"), ("mediaType", "image/png"), ("size", 28)}
    assert author.get("/api/file?endUserId=ann").json()["results"] == [made.json()]

    content = author.get(made.json()["url"], HTTP_ACCEPT="image/png")
    assert content.getvalue() == PNG
    assert content["content-disposition"].startswith("inline")

    on_disk = Path(StoredFile.objects.get().content.path)
    with django_capture_on_commit_callbacks(execute=True):
        assert author.delete(f"/api/file/{made.json()['id']}").status_code == 204
    assert not on_disk.exists()


@pytest.mark.parametrize(
    "kind", ["text/html", "image/svg+xml", "application/pdf", "a/b\r\nx: y", ""]
)
def test_all_but_raster_images_are_inert_downloads(author, kind):
    content = author.get(f"/api/file/{make_file(author.user, kind, 'a.html').pk}/content")
    assert content.getvalue() == b"content"
    assert content["content-disposition"].startswith("attachment")
    assert content["x-content-type-options"] == "nosniff"
    assert content["content-security-policy"].startswith("sandbox")


def test_only_its_owner_and_a_superuser_reach_it(author, operator, caller):
    path = f"/api/file/{make_file(author.user).pk}"
    assert operator.get("/api/file").json()["count"] == 0
    for reply in (operator.get(path), operator.get(f"{path}/content"), operator.delete(path)):
        assert reply.status_code == 404
    assert caller("admin").get(f"{path}/content").getvalue() == b"content"


@pytest.mark.parametrize(("name", "data"), [("empty.txt", b""), ("fake.png", b"text")])
def test_an_unusable_upload_names_the_field(author, name, data):
    assert list(upload(author, name, data).json()["errors"]) == ["file"]
    assert not StoredFile.objects.exists()


def test_a_second_file_is_refused_and_not_dropped(author):
    files = [SimpleUploadedFile(name, b"text") for name in ("a.txt", "b.txt")]
    assert "one file" in author.post("/api/file", {"file": files}, "multipart").json()["detail"]


def test_content_that_left_the_disk_says_so(author):
    file = make_file(author.user)
    Path(file.content.path).unlink()
    assert author.get(f"/api/file/{file.pk}/content").status_code == 410
