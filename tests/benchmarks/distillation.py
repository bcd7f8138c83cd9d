"""Time making and downloading a distillation's examples.

python -m tests.benchmarks.distillation [CONVERSATIONS]
"""

import random

from tests.benchmarks import scratch
from tests.benchmarks.scratch import timed

TURNS, QUESTION_WORDS, ANSWER_WORDS = 3, 25, 120

chance = random.Random(1)
WORDS = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 9))) for _ in range(5000)]


def text(words):
    return " ".join(chance.choices(WORDS, k=words))


def fill(agent, user, count):
    """One conversation in five holds an email address and a phone number."""
    from agents.models import Conversation, Turn
    from tests.support.distillation import turn

    teacher = {"llmInstanceId": str(agent.bound_instances()[0].pk)}
    for start in range(0, count, 500):
        rows = [Conversation(agent=agent, user=user) for _ in range(min(500, count - start))]
        turns = []
        for place, row in enumerate(Conversation.objects.bulk_create(rows)):
            personal = "" if place % 5 else f" u{place}@example.com, +1 415 555 {1000 + place}"
            for number in range(1, TURNS + 1):
                asked = text(QUESTION_WORDS) + personal
                turns.append(turn(row, number, asked, text(ANSWER_WORDS), **teacher))
        Turn.objects.bulk_create(turns)


def measure(count):
    from tests.support.live import make_agent, make_instance

    user, client = scratch.superuser(), scratch.browser()
    agent = make_agent(make_instance(), system_prompt=text(200))
    with timed("fill"):
        fill(agent, user, count)
    body = {"title": "Timed", "agentId": str(agent.pk)}
    made = client.post("/api/distillation", body, content_type="application/json").json()["id"]
    with timed(f"build from {count:,} conversations"):
        scratch.work()
    with timed("download"):
        print(f"{sum(map(len, client.get(f'/api/distillation/{made}/train'))) / 1e6:.0f} MB")
    for label in ("first page", "page"):
        with timed(label):
            assert client.get(f"/admin/distillation/distillation/{made}/change/").status_code == 200


if __name__ == "__main__":
    scratch.run(measure, 10_000)
