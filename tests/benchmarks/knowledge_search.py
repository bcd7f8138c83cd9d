"""Time full-text search over 100,000 passages, in a scratch database.

SQLite:      python -m tests.benchmarks.knowledge_search [PASSAGES]
PostgreSQL:  python -m tests.support.services python -m tests.benchmarks.knowledge_search
"""

import asyncio
import os
import random
import statistics
import sys
import time
from itertools import accumulate

import django

VOCABULARY, WORDS, PER_DOCUMENT, QUESTIONS = 100_000, 160, 500, 40
# A word's frequency falls with its rank, by Zipf's law: the first ten are in nearly every passage.
RANKS = range(VOCABULARY)
WEIGHTS = list(accumulate(1 / (rank + 1) for rank in RANKS))

chance = random.Random(1)


def fill(base, count):
    """Gives one passage of each document."""
    from django.db import transaction

    from agents.knowledge import index

    samples = []
    for number in range(count // PER_DOCUMENT):
        drafts = []
        for _ in range(PER_DOCUMENT):
            words = [f"w{rank}" for rank in chance.choices(RANKS, cum_weights=WEIGHTS, k=WORDS)]
            drafts.append(index.Draft(None, " ".join(words), words))
        with transaction.atomic():
            index.add(base.documents.create(name=f"{number}.txt", digest=number, size=1), drafts)
        samples.append(chance.choice(drafts))
    return samples


def questions(samples):
    """By kind: each question, and the passage that it was drawn from, if any."""

    def ranked(first, last, count):
        drawn = (chance.sample(range(first, last), count) for _ in range(QUESTIONS))
        return [(" ".join(f"w{rank}" for rank in ranks), None) for ranks in drawn]

    def drawn(count):
        chosen = chance.choices(samples, k=QUESTIONS)
        return [(" ".join(chance.sample(draft.terms, count)), draft.text) for draft in chosen]

    return {
        "1 of the 10 commonest words": ranked(0, 10, 1),
        "8 of the 20 commonest": ranked(0, 20, 8),
        "8 of ranks 20 to 200": ranked(20, 200, 8),
        "8 of ranks 200 to 2000": ranked(200, 2000, 8),
        "8 words of one passage": drawn(8),
        "60 words of one passage": drawn(60),
    }


async def measure(base, samples):
    from agents.knowledge.search import search
    from llm_instances.usage.ledger import Payer

    for kind, asked in questions(samples).items():
        times, hits, cpu = [], 0, time.process_time()
        for question, source in asked:
            started = time.perf_counter()
            found = await search(base, None, question, 5, Payer(source="benchmark"))
            times.append((time.perf_counter() - started) * 1000)
            assert len(found.results) == 5
            hits += source in [hit.text for hit in found.results]
        cpu = (time.process_time() - cpu) * 1000 / QUESTIONS
        recall = f"; in the first five: {hits} of {QUESTIONS}" if source else ""
        median = statistics.median(times)
        print(f"{kind}: median {median:.0f} ms, worst {max(times):.0f}, own CPU {cpu:.0f}{recall}")


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.core.management import call_command

    from agents.knowledge.models import KnowledgeBase

    call_command("migrate", verbosity=0)
    base, started = KnowledgeBase.objects.create(title="Benchmark"), time.perf_counter()
    samples = fill(base, int(sys.argv[1]) if sys.argv[1:] else 100_000)
    print(
        f"Made and indexed in {time.perf_counter() - started:.0f} s; load {os.getloadavg()[0]:.1f}"
    )
    asyncio.run(measure(base, samples))
