"""Time a reviewer's searches over REST, among conversations of one turn and 60 words each.

python -m tests.benchmarks.review_search [CONVERSATIONS]
"""

import time
import uuid
from datetime import timedelta

from tests.benchmarks import scratch
from tests.benchmarks.knowledge_index import WORDS, chance, words
from tests.benchmarks.scratch import timed

REPEATS, AT_ONCE = 3, 5000


def seed(agent, count):
    from django.db import transaction
    from django.utils import timezone

    from agents.chat.store import dump
    from agents.models import Conversation, Feedback, SearchEntry, Turn
    from capabilities.messages import Message, Text
    from turing.core.statements import insert_many

    start = timezone.now() - timedelta(minutes=count)
    for first in range(0, count, AT_ONCE):
        rows = {Conversation: [], Turn: [], SearchEntry: [], Feedback: []}
        for number in range(first, min(count, first + AT_ONCE)):
            pk, turn, at = uuid.uuid4(), uuid.uuid4(), start + timedelta(minutes=number)
            said = [Message(r, [Text(" ".join(words(k=30)))]) for r in ("user", "assistant")]
            rows[Conversation].append(
                {"id": pk, "agent_id": agent.pk, "review_id": agent.review_id, "created_at": at}
            )
            rows[Turn].append(
                {"id": turn, "conversation_id": pk, "number": 1, "lease_until": at}
                | {"status": "done" if number % 50 else "failed", "messages_json": dump(said)}
                | {"revision": 1 + 10 * number // count}
            )
            rows[SearchEntry].append({"turn_id": turn, "conversation_id": pk})
            if number % 10 == 0:
                rating = chance.choice(["up", "down"])
                rows[Feedback].append({"turn_id": turn, "rating": rating, "updated_at": at})
        with transaction.atomic():
            for model, values in rows.items():
                insert_many(model, values)
    return start


def measure(count):
    from django.db import connection

    from agents.review.index import catch_up
    from tests.support.live import make_agent, make_instance

    agent = make_agent(make_instance(url="http://127.0.0.1:9"), review=True)
    start = seed(agent, count)
    with timed("index", count):
        catch_up()
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE")  # as autovacuum would have by now
    client, day = scratch.browser(), timedelta(days=1)
    for label, query in {
        "no filter": {},
        "a day": {"since": (start + day).isoformat(), "until": (start + 2 * day).isoformat()},
        "a rare word": {"q": WORDS[20_000]},
        "two common words": {"q": f"{WORDS[30]} {WORDS[40]}"},
        "the commonest word": {"q": WORDS[0]},
        "rated down": {"rating": "down"},
        "an old revision": {"revision": 1},
        "any error": {"error": "true"},
        "no error": {"error": "false"},
        "a word, a rating and an agent": {"q": WORDS[0], "rating": "down", "agentId": agent.pk},
    }.items():
        times = []
        for _ in range(REPEATS):
            wall, cpu = time.perf_counter(), time.process_time()
            found = client.get("/api/review", query).json()["count"]
            times.append((1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu)))
        print("{}: {:,} found, {:.0f} ms wall, {:.0f} ms CPU".format(label, found, *min(times)))


if __name__ == "__main__":
    scratch.run(measure, 100_000)
