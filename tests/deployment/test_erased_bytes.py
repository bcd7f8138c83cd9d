import subprocess

from django.db import connection

from tests.support.chat import dialect, talk_on


def test_erased_words_are_gone_from_the_tables_and_from_sqlites_files(api, provider):
    provider.answer(dialect("anthropic").says("Noted", stream=False))
    talk_on(api, "anthropic", provider).say("My word is quokka-lantern", endUserId="eve")

    def on_disk():
        name = connection.settings_dict["NAME"]
        # Not in this process, where closing the file would drop SQLite's locks on it.
        grep = ["grep", "-qs", "quokka-lantern", name, f"{name}-wal"]
        return subprocess.run(grep).returncode == 0

    assert on_disk() is (connection.vendor == "sqlite")
    api.post("/api/end-user/erase", json={"endUserId": "eve"}).raise_for_status()
    assert api.get("/api/conversation").json()["count"] == 0
    assert not on_disk()
