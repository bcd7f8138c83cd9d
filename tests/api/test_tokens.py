from django.test import Client


def test_a_token_is_shown_once_and_works_until_it_is_deleted(author):
    made = author.post("/api/token", {"title": "laptop"})
    assert made.status_code == 201
    assert made["cache-control"] == "no-store"
    secret, path = made.json()["token"], f"/api/token/{made.json()['id']}"
    laptop = Client(headers={"authorization": f"Bearer {secret}"})

    assert laptop.get(path).json()["title"] == "laptop"
    assert secret not in laptop.get("/api/token").text
    assert author.patch(path, {"title": "old laptop"}).json()["title"] == "old laptop"
    assert author.delete(path).status_code == 204
    assert laptop.get("/api/token").status_code == 401


def test_nobody_sees_or_revokes_the_tokens_of_another(author, caller):
    admin = caller("admin")
    path = f"/api/token/{author.get('/api/token').json()['results'][0]['id']}"

    assert admin.get("/api/token").json()["count"] == 1
    assert admin.get(path).status_code == 404
    assert admin.delete(path).status_code == 404
