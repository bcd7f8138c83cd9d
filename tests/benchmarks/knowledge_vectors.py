"""Time search by meaning, and compare it with exact search, over a million passages.

python -m tests.support.services python -m tests.benchmarks.knowledge_vectors [PASSAGES]

The vectors imitate a sentence model's: 384 dimensions of falling weight, an offset that all
share, and subjects of unequal size that hold topics, which hold documents, which hold passages.
They are stored as before an upgrade, and then moved into pgvector as the product does it.
"""

import json
import os
import resource
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np

from tests.benchmarks import scratch
from tests.benchmarks.knowledge_search import SPELLINGS, WEIGHTS
from tests.benchmarks.scratch import timed

DIMENSIONS, SUBJECTS, TOPICS, PER_DOCUMENT, WORDS = 384, 50, 2000, 100, 40
QUESTIONS, BEST, SMALL, ADDED = 100, 10, 500, 500

dice = np.random.default_rng(1)
SPREAD = np.arange(1, DIMENSIONS + 1) ** -0.5
AXES = np.linalg.qr(dice.normal(size=(DIMENSIONS, DIMENSIONS)))[0] * SPREAD[:, None]
AXES = (AXES / np.linalg.norm(SPREAD)).astype(np.float32)
CUMULATIVE = np.cumsum(WEIGHTS / WEIGHTS.sum())


def drawn(count):
    return dice.standard_normal((count, DIMENSIONS), np.float32) @ AXES


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


POPULARITY = 1 / np.arange(1, SUBJECTS + 1)
SUBJECT_OF = dice.choice(SUBJECTS, TOPICS, p=POPULARITY / POPULARITY.sum())
CENTRES = 0.4 * drawn(1) + 0.5 * drawn(SUBJECTS)[SUBJECT_OF] + 0.5 * drawn(TOPICS)
# A question is about a topic, and is no copy of any passage.
ASKED = unit(CENTRES[dice.choice(TOPICS, QUESTIONS)] + 0.7 * drawn(QUESTIONS))


class Embedder(BaseHTTPRequestHandler):
    """Knows the questions, each by the number that it starts with."""

    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self):
        [text] = json.loads(self.rfile.read(int(self.headers["content-length"])))["input"]
        body = json.dumps({"data": [{"embedding": ASKED[int(text.split()[0])].tolist()}]}).encode()
        self.send_response_only(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def word_ranks(*shape):
    return np.searchsorted(CUMULATIVE, dice.random(shape) * CUMULATIVE[-1])


class Corpus:
    """A knowledge base, and each question's nearest passages by exact search of the floats."""

    def __init__(self, title, instance):
        from agents.knowledge.models import KnowledgeBase

        self.base = KnowledgeBase.objects.create(title=title, embedding_instance=instance)
        self.count = 0
        self.scores, self.best = np.full((QUESTIONS, BEST), -2.0), np.zeros((QUESTIONS, BEST), int)

    def add(self, count):
        """Stores passages as the product does."""
        from django.db import transaction

        from agents.knowledge import index, pgvector

        for document, texts, _, vectors in self._documents(count):
            drafts = [index.Draft(None, text, text.split()[1:]) for text in texts]
            with transaction.atomic():
                index.add(document, drafts)
                ids = list(document.passages.order_by("pk").values_list("pk", flat=True))
                block = document.blocks.create(
                    space=document.space, passage_ids=ids, vectors=vectors
                )
                pgvector.add(self.base.pk, block)

    def load(self, count):
        """Stores the same rows in an empty install, several times as quickly."""
        from django.db import connection

        from agents.knowledge.models import Term

        # A term's id is its rank, and a passage's is its number, both counted from one.
        term_ids, held = np.arange(1, len(SPELLINGS) + 1).astype(str).astype(object), Counter()
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_get_indexdef('knowledge_index'::regclass)")
            [create_index] = cursor.fetchone()
            cursor.execute("DROP INDEX knowledge_index")
            for document, texts, ranks, vectors in self._documents(count):
                ids = [int(text.split()[0]) + 1 for text in texts]
                columns = "id, document_id, text, terms"
                with cursor.copy(f"COPY knowledge_passage ({columns}) FROM STDIN") as copy:
                    for pk, text, terms in zip(ids, texts, term_ids[ranks].tolist(), strict=True):
                        copy.write_row((pk, document.pk, text, " ".join(terms)))
                        held.update(set(terms))
                document.blocks.create(space=document.space, passage_ids=ids, vectors=vectors)
            terms = (
                Term(pk=pk, base=self.base, text=text, passage_count=held[pk])
                for pk, text in zip(term_ids, SPELLINGS, strict=True)
                if held[pk]
            )
            Term.objects.bulk_create(terms, batch_size=5000)
            cursor.execute("SELECT setval('knowledge_term_id_seq', %s)", [len(SPELLINGS)])
            cursor.execute("SELECT setval('knowledge_passage_id_seq', %s)", [count])
            cursor.execute(create_index)

    def _documents(self, count):
        """Each new document, with its passages' texts, their words' ranks, and their vectors."""
        from agents.knowledge.vectors import packed

        sizes = {"size": 1, "passage_count": PER_DOCUMENT, "word_count": PER_DOCUMENT * WORDS}
        for first in range(self.count, self.count + count, PER_DOCUMENT):
            centre = CENTRES[dice.integers(TOPICS)] + 0.4 * drawn(1)
            vectors = unit(centre + 0.6 * drawn(PER_DOCUMENT))
            self._rank(first, vectors)
            ranks = word_ranks(PER_DOCUMENT, WORDS)
            spelled = enumerate(SPELLINGS[ranks].tolist(), first)
            texts = [" ".join([str(number), *words]) for number, words in spelled]
            document = self.base.documents.create(
                name=first, digest=first, space=self.base.space, **sizes
            )
            yield document, texts, ranks, packed(vectors)
        self.count += count

    def _rank(self, first, vectors):
        numbers = np.tile(np.arange(first, first + len(vectors)), (QUESTIONS, 1))
        scores, best = np.hstack([self.scores, ASKED @ vectors.T]), np.hstack([self.best, numbers])
        kept = np.argsort(-scores)[:, :BEST]
        self.scores, self.best = (np.take_along_axis(each, kept, 1) for each in (scores, best))

    def ask(self):
        from agents.knowledge.search import Models
        from llm_instances import blocking

        models = Models.of(self.base)
        blocking.run(self._ask(models, 0))
        blocking.run(self._ask(models, 8))

    async def _ask(self, models, word_count):
        """With no words, a question matches no text, so that meaning alone ranks the passages."""
        from agents.knowledge.search import search
        from llm_instances.usage.ledger import Payer
        from turing.core import db

        times, right, before = [], 0, resident_mb()
        cpu = await db.run(database_seconds) + time.process_time()
        for number, exact in enumerate(self.best):
            question = " ".join([str(number), *SPELLINGS[word_ranks(word_count)]])
            started = time.perf_counter()
            found = await search(self.base, models, question, BEST, Payer(source="benchmark"))
            times.append((time.perf_counter() - started) * 1000)
            assert (found.method, found.notes) == ("hybrid", []), found.notes
            right += len({int(hit.text.split()[0]) for hit in found.results} & set(exact))
        kind = f"and {word_count} words" if word_count else f"recall {right / self.best.size:.3f}"
        cpu = await db.run(database_seconds) + time.process_time() - cpu
        median, slow = np.percentile(times, (50, 95))
        print(
            f"{self.count:,} passages, by meaning, {kind}: median {median:.0f} ms,"
            f" 95th percentile {slow:.0f}; CPU with PostgreSQL's {1000 * cpu / QUESTIONS:.0f} ms;"
            f" server {before} to {resident_mb()} MB; load {os.getloadavg()[0]:.1f}",
            flush=True,
        )


def resident_mb():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() >> 20


def database_seconds():
    """The CPU time of PostgreSQL's open connections, which are on this machine."""
    from django.db import connection

    with connection.cursor() as cursor:
        cursor.execute("SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend'")
        stats = [Path(f"/proc/{pid}/stat").read_text().split() for (pid,) in cursor.fetchall()]
    return sum(int(stat[13]) + int(stat[14]) for stat in stats) / os.sysconf("SC_CLK_TCK")


def move_to_pgvector(corpus):
    from django.db import connection, transaction

    from agents.knowledge import pgvector

    with timed("Copied to pgvector", corpus.count), transaction.atomic():
        assert pgvector.fill(corpus.base), pgvector.obstacle()
    with connection.cursor() as cursor:
        # As an operator would for so large a build: the graph in memory.
        cursor.execute(f"SET maintenance_work_mem = '{64 + corpus.count // 500}MB'")
        before = database_seconds()
        with timed("Built its index", corpus.count), transaction.atomic():
            pgvector.index_if_large(corpus.base.pk)
        print(f"PostgreSQL's CPU for that: {database_seconds() - before:.0f} s", flush=True)
        size = "SELECT pg_total_relation_size(%s) >> 20"
        cursor.execute(size, [pgvector.table_of(corpus.base.pk)])
        print(f"Table and index: {cursor.fetchone()[0]} MB", flush=True)
        cursor.execute("VACUUM ANALYZE")


def measure(count):
    from tests.support.live import make_instance

    server = ThreadingHTTPServer(("127.0.0.1", 0), Embedder)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    instance = make_instance("openai-compatible", f"http://127.0.0.1:{server.server_port}")
    small, large = Corpus("Small", instance), Corpus("Large", instance)
    with timed("Made and stored", count - ADDED):
        large.load(count - ADDED)
    small.add(SMALL)
    for corpus in (small, large):
        move_to_pgvector(corpus)
    with timed("Added to the built index", ADDED):
        large.add(ADDED)
    for corpus in (small, large):
        corpus.ask()


if __name__ == "__main__":
    scratch.run(measure, 1_000_000)
