"""What a whole company adds to `seed_authors`: revisions, reviews, ratings and replays."""

from itertools import cycle

from django.contrib.auth.models import Group, User
from django.db import transaction

from agents.bulk.replays import sides
from agents.bulk.replays.models import MOST_TURNS, Case, Replay
from agents.chat.store import encode
from agents.models import Agent, AgentRevision, Conversation, Feedback, SearchEntry, Turn
from agents.review import index
from agents.revisions import recording
from llm_instances.models import ProviderAccount
from tests.benchmarks.seed_authors import job
from turing.core.models import Team

REVISIONS, REPLAYS, ACCOUNTS = 1000, 200, 100


def busiest():
    return Turn.objects.latest("number").conversation.agent


def revise(agent):
    first = recording.draft_of(agent.pk)
    AgentRevision.objects.bulk_create(
        AgentRevision(
            agent=agent,
            number=number,
            value=first.value | {"system_prompt": f"Answer in {number} words or fewer."},
            names=first.names,
            author="admin",
            used=True,
        )
        for number in range(2, REVISIONS)
    )
    recording.draft_of(agent.pk)


def review(agent):
    agent.review = True
    agent.save()
    Conversation.objects.filter(agent=agent).update(review_id=agent.review_id)
    turns = Turn.objects.filter(conversation__agent=agent)
    turns.update(revision=1)
    SearchEntry.objects.bulk_create(
        SearchEntry(turn_id=turn, conversation_id=conversation)
        for turn, conversation in turns.values_list("pk", "conversation")
    )
    Feedback.objects.bulk_create(
        Feedback(turn=turn, rating=rating)
        for turn, rating in zip(list(turns.only("pk"))[::3], cycle(Feedback.Rating))
    )
    index.catch_up()


def replay(agent, user):
    for other in Agent.objects.all()[:REPLAYS]:
        Replay.objects.create(agent=other, revision=1, job=job("replays.run", "failed", 2, user))
    done = job("replays.run", "succeeded", MOST_TURNS, user)
    made = Replay.objects.create(agent=agent, revision=REVISIONS, size=MOST_TURNS, job=done)
    Case.objects.bulk_create(
        Case(
            replay=made,
            number=number,
            turn=turn,
            outcome="changed",
            answer_json=encode(sides.old(turn)).decode().replace("30 days", "a month"),
        )
        for number, turn in enumerate(Turn.objects.filter(revision=1)[:MOST_TURNS], 1)
    )


@transaction.atomic
def seed():
    agent = busiest()
    revise(agent)
    review(agent)
    replay(agent, User.objects.get(username="admin"))
    ProviderAccount.objects.bulk_create(
        ProviderAccount(title=f"Account {n}", slug=f"account-{n}", vendor="openai", api_key="none")
        for n in range(ACCOUNTS)
    )
    member = User.objects.create(username="member", is_staff=True)
    member.groups.set(Group.objects.filter(name__in=("author", "reviewer")))
    member.teams.set([agent.team, *Team.objects.all()[:2]])


def addresses():
    agent = busiest()
    longest, replayed = Turn.objects.latest("number").conversation, Case.objects.first().replay
    page = f"/admin/agents/agent/{agent.pk}"
    yield from (f"{page}/{tab}/" for tab in ("capabilities", "revisions", "revision/500"))
    yield from (f"/api/agent/{agent.pk}/{part}" for part in ("revision", "figures"))
    yield from ("/review", "/review?q=refunds", f"/review/{longest.pk}/", "/approvals")
    yield from (replayed.get_absolute_url(), f"/api/replay/{replayed.pk}/case")
    yield from ("/admin/chargeback/", "/admin/chargeback/?by=team&by=model", "/admin/prices/")
    yield from ("/api/prices/current", "/api/usage/summary?groupBy=team", "/admin/search/?s=agent")
