"""A guest names end users of their own, and never the team's."""

from llm_instances.budgets import report, spending
from llm_instances.budgets.models import Account, Budget, EarlierUse
from llm_instances.usage.models import UsageRecord
from tests.support.chat import Talk, dialect, instance_on
from tests.support.live import make_agent
from turing.core.models import Team
from turing.erasure import erase


def test_a_guest_cannot_use_up_the_teams_end_user(make_user, client_for, provider):
    provider.default = dialect("openai-chat").says("Hi", stream=False)
    red, blue = Team.objects.create(title="Red"), Team.objects.create(title="Blue")
    guest, member, colleague = (make_user("chat user", name) for name in ("guest", "rob", "rita"))
    blue.members.add(guest)
    red.members.add(member, colleague)
    agent = make_agent(instance_on("openai-chat", provider), team=red, open_to_all=True)
    budget = Budget.objects.create(scope="end_user", max_requests=1)

    def code(user):
        return Talk(client_for(user), agent).say(endUserId="ann").get("code")

    assert [code(guest), code(guest)] == [None, "budget_exceeded"]
    Account.objects.all().delete()  # so that they are counted anew, from the ledger
    assert [code(guest), code(member)] == ["budget_exceeded", None]
    assert set(UsageRecord.objects.values_list("team_id", flat=True)) == {str(red.pk)}
    names = {use.name for use in report.busiest(budget)}
    assert names == {"ann in “Red”", "ann of the guest “guest”"}

    spending.keep_sums(UsageRecord.objects.all())
    erase("ann", user_id=guest.pk)
    assert EarlierUse.objects.get(scope="end_user").team_id == str(red.pk)
    assert code(colleague) == "budget_exceeded"
