"""One of everything, with a canary in each kind of secret."""

import json
import re
from urllib.parse import urlsplit

import msgspec
from django.contrib.auth.models import Group
from django.contrib.contenttypes.models import ContentType
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction

from agents.bulk.batches.models import Batch
from agents.bulk.distillation.models import Distillation, Tuning
from agents.bulk.evals.models import Eval, EvalRun
from agents.bulk.replays.models import Replay
from agents.knowledge.models import Document, KnowledgeBase
from agents.models import ApprovalRequest, CustomTool, Memory
from agents.tools.mcp_servers.models import McpLogin, McpServer
from agents.tools.services.models import Service
from capabilities.messages import Message, Text, ToolCall
from llm_instances.billing.models import VendorAccount
from llm_instances.budgets.models import Budget
from llm_instances.models import ProviderAccount
from llm_instances.probes.models import Probing
from tests.api.rows import make_call, make_conversation, make_file
from tests.support.datasets import make_dataset
from tests.support.gateway import make_route
from tests.support.live import make_agent, make_instance
from tests.support.provider import Answer
from turing.alerts.models import Channel
from turing.core.models import AuditEntry, Job, Team, Token
from turing.core.models.team import DEFAULT_TEAM_ID
from turing.gateway.models import Key, Route

CANARY = "canary7f3a9c"
GATE = "anthropic-mcp"
# In every conversation, file and memory, followed by its owner's name.
PRIVATE = "private-to-"


def secret(kind):
    return f"sk-ant-admin-{CANARY}-{kind}"


def echo(request):
    """The worst that a server can do with a secret: quote it in its refusal."""
    secrets = re.findall(r"sk-ant-[\w-]+", f"{request.path} {request.headers} {request.data}")
    return Answer({"error": {"message": f"Refused: {', '.join(secrets)}"}}, 400)


def job(owner):
    return Job.objects.create(kind="sample", status="failed", started_by=owner)


@transaction.atomic
def shared_rows(url, owner):
    """By the word that comes before its id in a path. All that they name is at `url`."""
    remote = {"serverUrl": f"{url}/mcp", "serverLabel": "shop", "authToken": secret("gate")}
    instance = make_instance("anthropic", url, {GATE: remote}, api_key=secret("instance"))
    tool = CustomTool.objects.create(name="lookup", url=url, auth_token=secret("tool"))
    agent = make_agent(
        instance, picks=[GATE], tools=[tool], approval_team_id=DEFAULT_TEAM_ID, review=True
    )
    client = {"oauth_issuer": url, "oauth_client_id": "c", "oauth_client_secret": secret("client")}
    mail = McpServer.objects.create(title="Mail", url=url, oauth="person", **client)
    McpLogin.objects.create(server=mail, user=owner, tokens=secret("login"))
    McpServer.objects.create(title="Local", command="false", env=json.dumps({"A": secret("env")}))
    Probing.objects.create(instance=instance, job=job(owner))
    make_route(instance)
    (key := Key(title="App")).mint()
    base = KnowledgeBase.objects.create(title="Manuals")
    text = {"name": "a.txt", "media_type": "text/plain", "size": 1}
    work = {"agent": agent, "dataset": make_dataset(["Hello"])}
    graded = work | {"graders": [{"type": "contains", "value": "Hi"}]}
    evaluation = Eval(title="Greets", **graded)
    evaluation.save()
    signing = f"whsec_{CANARY}{'A' * 32}"
    Channel.objects.create(
        title="Hook", kind="webhook", url=url, signing_secret=signing, enabled=False
    )
    mail = {
        "smtp_host": "127.0.0.1",
        "smtp_port": urlsplit(url).port,
        "smtp_password": secret("mail"),
    }
    Channel.objects.create(title="Mail", kind="email", enabled=False, **mail)
    asking = make_conversation(agent, owner, [Message("user", [Text(f"{PRIVATE}{owner}")])])
    call = msgspec.json.encode(ToolCall("c", "lookup", {"q": "x"})).decode()
    login = {"vendor": "anthropic", "url": url, "api_key": secret("account")}
    account = ProviderAccount.objects.create(
        title="Org", admin_key=secret("bill"), headers=json.dumps({"A": secret("header")}), **login
    )
    replay = Replay.objects.create(agent=agent, revision=1, job=job(owner))
    replay.cases.create(number=1, turn=asking.turns.get())
    rows = {
        "replay": replay,
        "approval": ApprovalRequest.objects.create(
            turn=asking.turns.get(), reply_number=1, position=0, call_json=call
        ),
        "review": make_conversation(agent, owner, review_id=agent.review_id),
        "alert-channel channel": Channel.objects.create(
            title="Ops", kind="slack", slack_url=f"{url}/{secret('slack')}"
        ),
        "llm llminstance probedinstance": instance,
        "agent": agent,
        "custom-tool customtool": tool,
        "mcp-server mcpserver": McpServer.objects.create(
            title="Shop", url=url, auth_token=secret("mcp")
        ),
        "service": Service.objects.create(
            title="Search", kind="searxng", url=url, api_key=secret("service")
        ),
        "vendor-account vendoraccount": VendorAccount.objects.create(
            title="Org", provider_account=account, job=job(owner)
        ),
        "provider-account provideraccount": account,
        "knowledge-base knowledgebase": base,
        "document sources": Document.objects.create(
            base=base, content=SimpleUploadedFile("a.txt", b"a"), **text
        ),
        "dataset": work["dataset"],
        "batch": (batch := Batch.objects.create(title="Nightly", job=job(owner), **work)),
        "files": batch.files.create(number=1, name="a", content=SimpleUploadedFile("a", b"a")),
        "eval": evaluation,
        "eval-run evalrun": EvalRun.objects.create(eval=evaluation, job=job(owner), **graded),
        "usage usagerecord": make_call(
            llm_instance_id=instance.pk,
            user_id=str(owner.pk),
            status="error",
            error=f"{PRIVATE}operators",
        ),
        "budget": Budget.objects.create(max_requests=1000),
        "key": key,
        "route": Route.objects.get(),
        "job": job(owner),
        "audit auditentry": AuditEntry.objects.get(kind="instance"),
        "team": Team.objects.order_by("created_at").first(),
        "user": owner,
        "role group": Group.objects.get(name="author"),
    }
    return {word: row for words, row in rows.items() for word in words.split()}


@transaction.atomic
def own_rows(user, shared):
    agent, instance, mark = shared["agent"], shared["llm"], f"{PRIVATE}{user.username}"
    (token := Token(user=user)).mint()
    (key := Key(title="Laptop", owner=user)).mint()
    distillation = Distillation.objects.create(
        title="Small", agent=agent, teacher=instance, created_by=user, job=job(user)
    )
    conversation = make_conversation(agent, user, [Message("user", [Text(mark)])], title=mark)
    return {
        "conversation": conversation,
        "file": make_file(user, name=f"{mark}.txt", agent_ids=[str(agent.pk)]),
        "memory": Memory.objects.create(agent=agent, user=user, path=mark, text=mark, size=1),
        "token": token,
        "key": key,
        "distillation": distillation,
        "tuning": Tuning.objects.create(
            distillation=distillation, instance=instance, base_model="m", job=job(user)
        ),
    }


def address(route, rows):
    """A route with real ids in it."""
    if route == "/admin/r/*/*/":
        return f"/admin/r/{ContentType.objects.get_for_model(rows['agent']).pk}/{rows['agent'].pk}/"
    if route.startswith("/v1/files/"):
        return route.replace("*", "file-1")
    if route == "/v1/models/*:*":
        return "/v1beta/models/any:generateContent"
    words = {"capability": GATE, "gate": GATE, "export": "csv", "results": "csv", "admin": "core"}
    words |= {"back": "registered", "row": 1, "rows": 1}
    words["responses"] = words["exchanges"] = "resp_none"
    words["revision"] = 1
    words |= {word: row.pk for word, row in rows.items()}
    path = re.sub(r"([\w-]+)([/.])\*", lambda m: f"{m[1]}{m[2]}{words[m[1]]}", route)
    if route == "/admin/autocomplete/":
        return f"{path}?app_label=gateway&model_name=key&field_name=agents"
    return f"{path}?s=private&extended=1" if route == "/admin/search/" else path
