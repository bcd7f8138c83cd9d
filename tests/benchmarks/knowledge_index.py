"""Time indexing, searching and deleting: many small documents, the largest one, and a PDF.

python -m tests.benchmarks.knowledge_index [SMALL_DOCUMENTS]
"""

import json
import random
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import accumulate

from tests.benchmarks import scratch
from tests.benchmarks.scratch import timed

VOCABULARY, DIMENSIONS, SEARCHES = 100_000, 1536, 20
LARGEST, PDF_PAGES, PDF_LINES = 4_900_000, 100, 45

chance = random.Random(1)
WORDS = [
    "".join(chance.choices("etaoinshrdlucmfw", k=2 + chance.randint(0, rank.bit_length() // 2)))
    for rank in range(VOCABULARY)
]
words = partial(
    chance.choices, WORDS, cum_weights=list(accumulate(1 / n for n in range(1, 100_001)))
)
VECTORS = [
    json.dumps([round(chance.gauss(0, 0.03), 8) for _ in range(DIMENSIONS)]) for _ in "x" * 50
]


class Embedder(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["content-length"])))["input"]
        data = (f'{{"index":{n},"embedding":{chance.choice(VECTORS)}}}' for n in range(len(texts)))
        body = f'{{"data":[{",".join(data)}],"usage":{{"prompt_tokens":1}}}}'.encode()
        self.send_response_only(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def sentence():
    return " ".join(words(k=14)).capitalize() + "."


def prose(characters):
    paragraphs = (" ".join(sentence() for _ in range(6)) for _ in range(characters // 380))
    return "\n\n".join(paragraphs)[:characters].encode()


def report():
    from tests.knowledge.samples import pdf

    # Each line is set by itself, as a word processor does it.
    next_line = ") Tj 0 -14 Td ("
    return pdf(*(next_line.join(sentence() for _ in range(PDF_LINES)) for _ in range(PDF_PAGES)))


def try_base(client, label, files, embedder):
    from django.core.files.uploadedfile import SimpleUploadedFile

    from agents.knowledge.models import KnowledgeBase

    base = KnowledgeBase.objects.create(title=label, embedding_instance=embedder)
    url = f"/api/knowledge-base/{base.pk}"
    print(f"\n{label}, {'with' if embedder else 'without'} embeddings")
    with timed("  upload", len(files)):
        for name, content in files.items():
            added = client.post(f"{url}/document", {"file": SimpleUploadedFile(name, content)})
    with timed("  index", len(files)):
        scratch.work()
    for label, count in (("  first search", 1), ("  search", SEARCHES)):
        with timed(label, count):
            for _ in range(count):
                found = client.post(f"{url}/search", {"query": sentence()}, "application/json")
                assert found.json()["method"] == ("hybrid" if embedder else "full_text")
    with timed("  delete a document"):
        assert client.delete(f"{url}/document/{added.json()['id']}").status_code == 204
    with timed("  delete the base"):
        assert client.delete(url).status_code == 204


def measure(count):
    from tests.support.live import make_instance

    server = ThreadingHTTPServer(("127.0.0.1", 0), Embedder)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    embedder = make_instance("openai-compatible", f"http://127.0.0.1:{server.server_port}")
    small, client = {f"{n}.md": prose(3000) for n in range(count)}, scratch.browser()
    largest = {"largest.txt": prose(LARGEST)}
    for label, files in ((f"{count:,} documents of 3 KB", small), ("One of 4.9 MB", largest)):
        try_base(client, label, files, None)
        try_base(client, label, files, embedder)
    try_base(client, f"A PDF of {PDF_PAGES} pages", {"report.pdf": report()}, None)


if __name__ == "__main__":
    scratch.run(measure, 200)
