"""Time full-text search over 100,000 passages.

python -m tests.benchmarks.knowledge_search [PASSAGES]
"""

import asyncio
import random
import statistics
import time

import numpy as np

from tests.benchmarks import scratch
from tests.benchmarks.scratch import timed

VOCABULARY, WORDS, PER_DOCUMENT, QUESTIONS = 100_000, 160, 500, 40
# A word's frequency falls with its rank, by Zipf's law: the first ten are in nearly every passage.
WEIGHTS = 1 / np.arange(1, VOCABULARY + 1)
SPELLINGS = np.array([f"w{rank}" for rank in range(VOCABULARY)], object)

chance = random.Random(1)


def fill(base, count):
    """Gives one passage of each document."""
    from django.db import transaction

    from agents.knowledge import index

    samples, dice = [], np.random.default_rng(1)
    for number in range(count // PER_DOCUMENT):
        texts = dice.choice(SPELLINGS, (PER_DOCUMENT, WORDS), p=WEIGHTS / WEIGHTS.sum()).tolist()
        drafts = [index.Draft(None, " ".join(words), words) for words in texts]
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


async def ask(base, samples):
    from agents.knowledge.search import Models, search
    from llm_instances.usage.ledger import Payer

    for kind, asked in questions(samples).items():
        times, hits, cpu = [], 0, time.process_time()
        for question, source in asked:
            started = time.perf_counter()
            found = await search(base, Models(), question, 5, Payer(source="benchmark"))
            times.append((time.perf_counter() - started) * 1000)
            assert len(found.results) == 5
            hits += source in [hit.text for hit in found.results]
        cpu = (time.process_time() - cpu) * 1000 / QUESTIONS
        recall = f"; in the first five: {hits} of {QUESTIONS}" if source else ""
        median = statistics.median(times)
        print(f"{kind}: median {median:.0f} ms, worst {max(times):.0f}, own CPU {cpu:.0f}{recall}")


def measure(count):
    from agents.knowledge.models import KnowledgeBase

    base = KnowledgeBase.objects.create(title="Benchmark")
    with timed("Made and indexed", count):
        samples = fill(base, count)
    asyncio.run(ask(base, samples))


if __name__ == "__main__":
    scratch.run(measure, 100_000)
