"""What authors make in a busy year, on top of the instances and agents of `seed_operators`."""

import random
from datetime import time, timedelta
from decimal import Decimal
from itertools import cycle, islice, product
from uuid import uuid4

import msgspec
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.db import transaction
from django.utils import timezone

from agents.bulk.batches import models as batches
from agents.bulk.datasets.models import Dataset, Row
from agents.bulk.distillation.models import Distillation, Example, Tuning
from agents.bulk.evals import models as evals
from agents.bulk.evals.runs import draft
from agents.bulk.evals.summary import summarise
from agents.chat.contract import CallView, ChatReply
from agents.chat.store import dump, encode
from agents.knowledge import index
from agents.knowledge.models import Document, KnowledgeBase, KnowledgeBaseUse
from agents.knowledge.words import Vocabulary
from agents.models import Agent, Conversation, CustomTool, Memory, StoredFile, Turn
from agents.tools.mcp_servers.models import McpServer, McpServerUse
from agents.tools.services.models import Service
from capabilities.events import Usage
from capabilities.messages import Citation, Message, Reasoning, Source, Text, ToolCall, ToolResult
from llm_instances.models import LlmInstance
from turing.core.models import Job

CONVERSATIONS, LONGEST, FILES, DOCUMENTS = 5000, 500, 2000, 5000
ROWS, CASES, EACH = 100_000, 5000, 200
TOPICS = ("refunds", "shipping", "warranty", "invoices", "passwords", "returns", "gift cards")
STATES = ("succeeded", "running", "failed", "cancelled", "queued")
PASSAGE = "Customers may ask about {} within 30 days of delivery. Keep the receipt and the box. "
ANSWER = """You have **30 days** from delivery for {}.

1. Open *Orders* and choose the item.
2. Print the label, and keep the receipt.

| Method | Takes |
|---|---|
| Card | 3 to 5 days |
| Voucher | At once |"""


def question(number):
    return f"What is your policy on {TOPICS[number % len(TOPICS)]} for order {1000 + number}?"


def named(word, number):
    title = f"{TOPICS[number % len(TOPICS)].capitalize()} {word} {number}"
    return {"title": title, "slug": f"{word}-{number}"}


def job(kind, status, total, user):
    """Leased for a year, so that no worker takes it."""
    now, done = timezone.now(), {"succeeded": total, "queued": 0}.get(status, total // 2)
    return Job.objects.create(
        kind=kind,
        status=status,
        done=done,
        total=total,
        started_by=user,
        log="\n".join(f"{now:%X} Saved part {part}." for part in range(min(done, 200))),
        error="The provider refused the key." if status == "failed" else "",
        lease_until=now + timedelta(365),
        started_at=None if status == "queued" else now - timedelta(minutes=9),
        finished_at=None if status in ("queued", "running") else now,
    )


def tools(agents, each, url):
    schema = {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]}
    http = CustomTool.objects.bulk_create(
        CustomTool(name=f"find_order_{n}", url=url + "/orders/{id}", parameters_json=schema)
        for n in range(each)
    )
    names = [f"{verb}_{noun}" for verb in ("get", "list", "add") for noun in ("ticket", "user")]
    servers = McpServer.objects.bulk_create(
        McpServer(url=f"{url}/mcp", tool_names=names, **named("server", n))
        for n in range(each // 4)
    )
    uses = Agent.custom_tools.through
    uses.objects.bulk_create(uses(agent=a, tool=t) for a, t in zip(agents[::3], cycle(http)))
    McpServerUse.objects.bulk_create(
        McpServerUse(agent=agent, server=server)
        for agent, server in zip(agents[1::5], cycle(servers))
    )
    Service.objects.create(kind="searxng", url=url, **named("search", 0))


def knowledge(agents, user, each, most):
    bases = KnowledgeBase.objects.bulk_create(
        KnowledgeBase(description="Our policies.", **named("manuals", n)) for n in range(each // 4)
    )
    KnowledgeBaseUse.objects.bulk_create(
        KnowledgeBaseUse(agent=agent, base=base) for agent, base in zip(agents[::4], cycle(bases))
    )
    documents = [
        Document(
            base=base,
            name=f"{TOPICS[number % len(TOPICS)]}-{number}.md",
            media_type="text/markdown",
            size=4000 + number,
            digest=uuid4().hex,
            passage_count=20,
        )
        for base in bases
        for number in range(most if base is bases[0] else 20)
    ]
    documents[0].content.save("", ContentFile(PASSAGE.format(TOPICS[0]).encode()), save=False)
    documents[1].failure, documents[1].passage_count = "It holds no text.", 0
    documents[2].job = job("knowledge.index", "failed", 2, user)
    documents[3].warning = "Pages with no text, blank or scanned, were left out: 4."
    Document.objects.bulk_create(documents)
    for document, topic in zip([documents[0], *documents[2:20]], cycle(TOPICS)):
        text = PASSAGE.format(topic) * 8
        index.add(document, [index.Draft(None, text, Vocabulary().terms(text))] * 20)
    return documents[0]


def turn(conversation, number, instance, document, chance):
    """Reasoning, a search of a knowledge base and a cited answer. A few fail."""
    topic, began = TOPICS[number % len(TOPICS)], conversation.created_at + timedelta(minutes=number)
    source = Source(document.get_absolute_url(), document.name, PASSAGE.format(topic) * 8)
    call = ToolCall(f"call_{number}", "search_knowledge_manuals", {"query": topic})
    result = ToolResult(call.id, call.name, source.text * 3, sources=[source] * 3)
    thought, answer = f"They ask about {topic}, so I should look it up. " * 4, ANSWER.format(topic)
    usage = Usage(900 + number * 40, 120, 512, cost_usd=Decimal("0.0042"))
    messages = [
        Message("user", [Text(question(number))]),
        Message("assistant", [Reasoning(thought), call]),
        Message("tool", [result]),
        Message("assistant", [Text(answer)]),
    ]
    answered = {"llmInstanceId": str(instance.pk), "model": instance.model_name}
    asked = answered | {"type": "model_call", "active": ["turing-date-time"], "usage": usage}
    searched = {"type": "tool_call", "callId": call.id, "name": call.name, "byProvider": False}
    trace = [
        asked | {"at": began, "durationMs": 900},
        searched | {"at": began + timedelta(seconds=0.8), "durationMs": 60},
        asked | {"at": began + timedelta(seconds=1), "durationMs": 2100},
    ]
    view = CallView(call.id, call.name, call.arguments, "", False, result.text, False, [source])
    reply = ChatReply(
        str(conversation.pk),
        text=answer,
        reasoning=thought,
        citations=[Citation(source.url, source.title, PASSAGE.format(topic), 0, 34)],
        tool_calls=[view],
        usage=usage + usage,
        finish_reason="stop",
        llm_instance_id=str(instance.pk),
        model=instance.model_name,
    )
    failure = {"error": {"detail": "The provider is overloaded."}} if chance.random() < 0.03 else {}
    return Turn(
        conversation=conversation,
        number=number,
        status="failed" if failure else "done",
        messages_json=dump(messages),
        reply_json=encode(msgspec.json.decode(encode(reply)) | failure).decode(),
        trace_json=encode(trace).decode(),
        lease_until=began,
        created_at=began,
    )


def chats(agents, user, document, sized):
    chance, now, instance = random.Random(1), timezone.now(), agents[0].bound_instances()[0]
    users = [user, *User.objects.bulk_create(User(username=f"person-{n}") for n in range(20))]
    conversations = Conversation.objects.bulk_create(
        Conversation(
            agent=chance.choice(agents) if number % 2 else agents[0],
            user=chance.choice(users) if number % 3 else user,
            end_user_id=f"customer-{number % 500}" if number % 5 == 4 else "",
            title=question(number + 1),
            created_at=now - timedelta(hours=number + 9),
        )
        for number in range(sized(CONVERSATIONS))
    )
    longest = conversations[0]
    for conversation in conversations:
        count = sized(LONGEST) if conversation is longest else chance.choice((1, 1, 2, 4))
        Turn.objects.bulk_create(
            turn(conversation, number, instance, document, chance) for number in range(1, count + 1)
        )
    some = list(islice(cycle(conversations), sized(FILES)))
    StoredFile.objects.bulk_create(
        StoredFile(user=c.user, conversation=c, name="plot.png", media_type="image/png", size=9000)
        for c in some
    )
    Memory.objects.bulk_create(
        Memory(agent=c.agent, user=c.user, path=f"/memories/{n}.md", text=c.title * 20, size=900)
        for n, c in enumerate(some)
    )


def dataset(number, count, user):
    made = Dataset.objects.create(
        columns=["question", "expected", "language"],
        row_count=count,
        input_template="{{question}}",
        expected_column="expected",
        created_by=user,
        **named("questions", number),
    )
    values = {"expected": "30 days", "language": "en"}
    Row.objects.bulk_create(
        Row(dataset=made, number=n, values=values | {"question": question(n)})
        for n in range(1, count + 1)
    )
    return made


def batch(agent, data, status, user):
    made = batches.Batch(agent=agent, dataset=data, title=f"{agent} on {data}")
    if status not in STATES:
        made.nightly_at = time(2) if status == "scheduled" else None
        made.save()
        return made
    made.job = job("batches.run", status, data.row_count, user)
    made.way, made.why = "loop", "The agent has tools that Turing runs."
    made.input_template, made.failed = data.input_template, made.job.done // 20
    made.succeeded, made.cost_usd = made.job.done - made.failed, made.job.done * Decimal("0.0004")
    made.save()
    good = {"status": "succeeded", "text": ANSWER.format("that"), "cost_usd": "0.0004"}
    good |= {"input_tokens": 40, "output_tokens": 90, "finish_reason": "stop"}
    bad = {"status": "failed", "error": "The provider is overloaded."}
    batches.Result.objects.bulk_create(
        batches.Result(batch=made, number=n, way="loop", **good if n % 20 else bad)
        for n in range(1, made.job.done + 1)
    )
    return made


def eval_run(evaluation, status, user):
    chance, run = random.Random(evaluation.runs.count()), draft(evaluation)
    run.job = job("evals.run", status, run.answer_count, user)
    run.save()
    attempts = product(run.dataset.rows.only("number"), range(len(run.compared)))
    results = []
    for row, variant in islice(attempts, run.job.done):
        passed = chance.random() < 0.9 - variant / 10
        results.append(
            evals.Result(
                run=run,
                row=row,
                case=row.number,
                variant=variant,
                repeat=1,
                outcome="passed" if passed else "failed",
                answer="You have 30 days from delivery." if passed else "Please ask our staff.",
                grades=[{"passed": passed, "detail": "" if passed else "It lacks “30 days”."}],
                finish_reason="stop",
                llm_instance_id=run.compared[variant].llm_instance_id,
                latency_ms=chance.randrange(400, 3000 - variant * 1000),
                cost_usd=Decimal("0.004") / (1 + variant * 9),
            )
        )
    evals.Result.objects.bulk_create(results)
    if status == "succeeded":
        summary = summarise(run)
        run.passed, run.summary = not summary.failures, msgspec.to_builtins(summary)
        run.save()
    return run


def evaluation(number, agent, data, pair):
    labels = zip(("Teacher", "Student"), pair, strict=True)
    return evals.Eval.objects.create(
        agent=agent,
        dataset=data,
        graders=[{"type": "contains"}],
        variants=[{"label": label, "llmInstanceId": str(each.pk)} for label, each in labels],
        min_pass_rate=0.75,
        **named("eval", number),
    )


def distillation(number, agent, pair, status, count, user):
    made = Distillation.objects.create(
        agent=agent,
        teacher=pair[0],
        created_by=user,
        job=job("distillation.build", status, count, user),
        kept=count,
        left_out={"unfinished": count // 30, "duplicate": count // 10},
        **named("distillation", number),
    )
    answer = {"role": "assistant", "content": ANSWER.format("that")}
    Example.objects.bulk_create(
        Example(
            distillation=made,
            held_out=n % 10 == 0,
            digest=uuid4().hex,
            line=encode({"messages": [{"role": "user", "content": question(n)}, answer]}).decode(),
        )
        for n in range(made.job.done)
    )
    return made


def bulk_work(agents, user, sized):
    agent, each = agents[0], sized(EACH)
    teacher = agent.bound_instances()[0]
    pair = (teacher, LlmInstance.objects.exclude(pk=teacher.pk).first())
    large, cases = dataset(0, sized(ROWS), user), dataset(1, sized(CASES), user)
    small = [dataset(number, 20, user) for number in range(2, each)]

    states = cycle((*STATES, "draft", "scheduled"))
    for other, data, status in zip(cycle(agents), small, states):
        batch(other, data, status, user)
    for status in ("succeeded", "draft"):
        batch(agent, large, status, user)

    for number, data in enumerate(small[: each // 2], 1):
        graded = evaluation(number, agents[number % len(agents)], data, pair)
        for status in ("succeeded", STATES[number % len(STATES)]):
            eval_run(graded, status, user)
    graded = evaluation(0, agent, cases, pair)
    graded.baseline = eval_run(graded, "succeeded", user)
    graded.save()
    run = eval_run(graded, "succeeded", user)

    for number, status in zip(range(1, each // 2), cycle(STATES)):
        distillation(number, agents[number % len(agents)], pair, status, 20, user)
    distilled = distillation(0, agent, pair, "succeeded", sized(ROWS) // 2, user)
    distilled.student, distilled.comparison = pair[1], run
    distilled.save()
    for status in ("failed", "succeeded"):
        Tuning.objects.create(
            distillation=distilled,
            instance=teacher,
            base_model="small-model",
            remote_status=status,
            student=pair[1] if status == "succeeded" else None,
            job=job("distillation.tune", status, 3, user),
        )


@transaction.atomic
def seed(user=None, scale=1, url="http://tools.invalid"):
    """`user` owns the largest of everything, and tools are at `url`. `scale` sizes each table."""

    def sized(count):
        return max(round(count * scale), 12)

    user = user or User.objects.filter(is_superuser=True).first() or User.objects.create()
    agents = list(Agent.objects.filter(bindings__isnull=False).distinct())
    document = knowledge(agents, user, sized(EACH), sized(DOCUMENTS))
    tools(agents, sized(EACH), url)
    chats(agents, user, document, sized)
    bulk_work(agents, user, sized)


def addresses():
    """The pages and REST lists of the largest thing of each kind."""
    base, data = (
        KnowledgeBase.objects.get(slug="manuals-0"),
        Dataset.objects.get(slug="questions-0"),
    )
    drafted, done = batches.Batch.objects.filter(dataset=data)
    graded = evals.Eval.objects.get(slug="eval-0")
    run, distilled = graded.runs.first(), Distillation.objects.get(slug="distillation-0")
    longest = Turn.objects.latest("number").conversation
    rows = (longest.agent, longest, base, data, drafted, done, graded, run, distilled)
    for row in (*rows, *(model.objects.first() for model in (CustomTool, McpServer, Service))):
        page = f"/admin/{row._meta.app_label}/{row._meta.model_name}/{row.pk}"
        yield from (f"{page}/change/", f"{page}/delete/")
    yield from (f"{done.get_absolute_url()}?{query}" for query in ("page=4000", "show=failed"))
    yield from (f"{run.get_absolute_url()}?show={view}" for view in ("missed", "regressed"))
    yield distilled.tunings.first().get_absolute_url()
    yield f"/admin/evals/eval/{graded.pk}/estimate/"
    yield f"/admin/agents/agent/{longest.agent_id}/playground/?history"
    yield "/admin/agents/conversation/?q=refunds"
    yield from (f"/api/conversation/{longest.pk}{part}" for part in ("", "/trace"))
    for listed in (
        f"knowledge-base/{base.pk}/document",
        f"dataset/{data.pk}/rows",
        f"batch/{done.pk}/result",
        f"eval-run/{run.pk}/result",
        f"distillation/{distilled.pk}/tuning",
    ):
        yield from (f"/api/{listed}", f"/api/{listed}?page=last")
