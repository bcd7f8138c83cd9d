import json

import pytest
from django.core.management import CommandError, call_command

from tests.evals.conftest import CAPITALS, knowing
from tests.support.provider import Answer


def test_it_passes_sets_a_baseline_and_then_fails_on_a_regression(make_eval, provider, capsys):
    make_eval(min_pass_rate=0.5)
    call_command("eval", "capitals", "--set-baseline", "--json", "--repeats", "2")
    assert json.loads(capsys.readouterr().out)["summary"]["variants"][0]["passed"] == 6

    provider.default = knowing(CAPITALS | {"Peru": "Cusco\x1b[2J\n::error::x"})
    with pytest.raises(SystemExit) as ended:
        call_command("eval", "capitals")
    printed = capsys.readouterr().out
    assert ended.value.code == 1
    assert "Regressed: case 3" in printed and "is not “Lima”" in printed
    assert "\x1b" not in printed and "\n::" not in printed


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nope"], "There are: capitals"),
        (["capitals", "--repeats", "0"], "--repeats"),
        (["capitals", "--user", "nobody"], "No active user"),
        (["capitals"], "did not finish"),
    ],
)
def test_it_exits_with_two_when_it_has_no_verdict(make_eval, provider, arguments, cause):
    make_eval()
    provider.default = Answer({"error": {"message": "Bad key."}}, 401)
    with pytest.raises(CommandError, match=cause) as ended:
        call_command("eval", *arguments)
    assert ended.value.returncode == 2
