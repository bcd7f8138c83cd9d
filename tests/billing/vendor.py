"""Plays both vendors' admin APIs. OpenAI's replies are checked against its SDK's types."""

from collections import defaultdict
from datetime import UTC, date, datetime, timedelta
from urllib.parse import parse_qsl, urlsplit

from openai.types.admin.organization import (
    UsageCompletionsResponse,
    UsageCostsResponse,
    UsageEmbeddingsResponse,
)

from llm_instances.billing import jobs
from llm_instances.billing.periods import period
from tests.support.provider import Answer
from tests.support.referee import typed
from turing.core.jobs.runner import claim, perform
from turing.core.models import Job

ADMIN_KEY = "sk-admin-canary-0123456789"
TYPES = {
    "completions": UsageCompletionsResponse,
    "embeddings": UsageEmbeddingsResponse,
    "costs": UsageCostsResponse,
}


def performed(job):
    Job.objects.filter(pk=job.pk).update(run_after=None)
    perform(claim(job.pk))
    job.refresh_from_db()
    return job


def imported(account, since="2026-03-01", until="2026-03-03"):
    days = period(*(date.fromisoformat(str(day)) for day in (since, until)))
    return performed(jobs.start(account, days))


class Vendor:
    def __init__(self, provider):
        self.provider, self.url = provider, provider.url
        self.results = defaultdict(list)
        self.days_a_page = 31
        provider.default = self.answer

    def openai(self, day, model, tokens, usd, **counts):
        usage = {"input_tokens": tokens, "output_tokens": 0, "num_model_requests": 1} | counts
        kind = "embeddings" if "embedding" in model else "completions"
        if kind == "embeddings":
            del usage["output_tokens"]
        usage |= {"object": f"organization.usage.{kind}.result", "model": model}
        self.results[kind, str(day)].append(usage)
        self.openai_fee(day, f"{model}, input_tokens", usd)

    def openai_fee(self, day, item, usd, currency="usd", **fields):
        cost = {"object": "organization.costs.result", "line_item": item, **fields}
        self.results["costs", str(day)].append(
            cost | {"amount": {"value": usd, "currency": currency}}
        )

    def answer(self, seen):
        url = urlsplit(seen.path)
        query, kind = dict(parse_qsl(url.query)), url.path.rpartition("/")[2]
        if kind in TYPES:
            start, end = (
                datetime.fromtimestamp(int(query[n]), UTC) for n in ("start_time", "end_time")
            )
        else:
            start, end = (datetime.fromisoformat(query[n]) for n in ("starting_at", "ending_at"))
        days = [start + timedelta(days=n) for n in range((end - start).days)]
        first = int(query.get("page", "page=0").removeprefix("page="))
        last = first + min(self.days_a_page, int(query["limit"]))
        more = last < len(days)
        page = {
            "data": [self.bucket(kind, day) for day in days[first:last]],
            "has_more": more,
            "next_page": f"page={last}" if more else None,
        }
        if kind in TYPES:
            page = typed(TYPES[kind], page | {"object": "page"})
        return Answer(page)

    def bucket(self, kind, start):
        results, end = self.results[kind, str(start.date())], start + timedelta(days=1)
        if kind not in TYPES:
            return {
                "starting_at": f"{start:%FT%TZ}",
                "ending_at": f"{end:%FT%TZ}",
                "results": results,
            }
        times = {"start_time": int(start.timestamp()), "end_time": int(end.timestamp())}
        return {"object": "bucket", "results": results, **times}
