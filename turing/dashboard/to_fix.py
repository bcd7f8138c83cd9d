"""The home page's list of what needs attention, most pressing first."""

from collections.abc import Callable, Iterator
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

from django.conf import settings
from django.contrib.auth.decorators import permission_required
from django.core.paginator import Paginator
from django.db.models import Exists, F, FloatField, OuterRef, Q, Window
from django.db.models.functions import Cast, Coalesce, Greatest, NullIf, RowNumber
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone

from agents.knowledge import pgvector
from agents.knowledge.models import KnowledgeBase
from agents.models import Agent, Binding
from agents.tools.services import kinds
from agents.tools.services.models import Service
from capabilities import newer_tools
from capabilities.names import without_keys
from llm_instances.budgets.accounts import share_used
from llm_instances.budgets.models import Account, name_subjects
from llm_instances.budgets.periods import Period
from llm_instances.budgets.report import BudgetUse, is_for_each
from llm_instances.dependants import labels
from llm_instances.models import LlmInstance, TeamInstance
from llm_instances.team_limits import FIX, TeamLimits
from llm_instances.usage import list_prices
from llm_instances.usage.asked_for import newer_tools_asked_for
from llm_instances.usage.health import standing_failures
from llm_instances.usage.links import last_days, ledger
from llm_instances.usage.prices import INPUT, OUTPUT
from llm_instances.usage.tallies.counting import DAYS_KEPT, Dimension
from llm_instances.usage.tallies.reading import by_subject, subjects
from llm_instances.vendors.retirements import Retirement
from llm_instances.wires.causes import Cause
from turing import health
from turing.core import teams
from turing.core.admin.workbench import user_of
from turing.core.teams import REACH_ALL
from turing.core.times import minute
from turing.core.visibility import visible
from turing.dashboard import setbacks
from turing.dashboard.survey import Survey, survey

FINDINGS_PER_PAGE = 5
# Short of a refusal, an instance is failing if every call since yesterday failed, or this many and
# this share. Its next success clears it.
FAILURES, FAILING_SHARE = 3, 0.2
RETIREMENT_NOTICE = timedelta(days=90)
LOW_DISK_MB = 100
_LIMITS = ("usd", "tokens", "requests")
_SHARE = Greatest(
    *(
        Coalesce(
            Cast(used, FloatField()) / NullIf(Cast(f"budget__max_{used}", FloatField()), 0.0), 0.0
        )
        for used in _LIMITS
    )
)
_REFUSALS: dict[str | None, str] = {
    Cause.CREDENTIAL: "The provider refuses its credential.",
    Cause.NO_CREDIT: "The provider refuses it for lack of credit.",
}
_SUCCESSORS = {
    kinds.SPEECH.id: f"From that day {kinds.REALTIME_SPEAKER} speaks for it. Empty its model.",
    kinds.PERPLEXITY.id: "Searches that it refuses go to another API. Empty its API.",
}


class Finding(NamedTuple):
    key: str  # the same for as long as the fault lasts, whatever is renamed or reworded
    name: str
    url: str
    problem: str
    action: str
    action_url: str
    error: str = ""  # the provider's words, which may quote a prompt: for operators only
    heading: str = ""  # its group's title, from `findings`


class Group(NamedTuple):
    id: str
    title: str
    permission: str
    find: Callable[[Survey], Iterator[Finding]]


def findings() -> list[Finding]:
    """Everything that there is to fix, whoever may see it."""
    found = survey(whole=True)
    return [each._replace(heading=group.title) for group in GROUPS for each in group.find(found)]


@permission_required("llm_instances.view_llminstance", raise_exception=True)
def panel(request: HttpRequest) -> HttpResponse:
    found, groups, user = survey(), [], user_of(request)
    if bound := not teams.sees_everything(user):
        own = set(map(str, visible(Agent.objects.all(), user).values_list("pk", flat=True)))
        found.summaries = [agent for agent in found.summaries if agent.id in own]
    for id, title, permission, find in GROUPS:
        if bound and id not in BY_TEAM:
            continue
        if user.has_perm(permission) and (listed := list(find(found))):
            opened = request.GET.get("open") == id
            number = request.GET.get("page") if opened else 1
            page = Paginator(listed, FINDINGS_PER_PAGE).get_page(number)
            groups.append({"id": id, "title": title, "page": page, "opened": opened})
    return render(request, "admin/home/to_fix.html", {"groups": groups, "survey": found})


def _install(found: Survey) -> Iterator[Finding]:
    jobs = reverse("admin:core_job_changelist")
    if settings.REDIS_URL and not health.redis_answers():
        problem = "It is not answering. Calls go on, but jobs wait. Start it, or correct REDIS_URL."
        yield Finding("install:redis", "Redis", jobs, problem, "See the jobs", jobs)
    if settings.S3_BUCKET and (fault := health.bucket_fault()):
        problem = (
            f"It cannot be used ({fault}). Calls that need a file are refused, and deleted files "
            "stay in it until it is back. Check it, and the TURING_S3 settings."
        )
        yield Finding("install:bucket", "The bucket", jobs, problem, "See the jobs", jobs)
    if health.free_bytes() < LOW_DISK_MB * 2**20:
        problem = (
            f"The data folder has under {LOW_DISK_MB} MB left. Free some space: calls that "
            "cannot be recorded are refused."
        )
        rows = ledger(last_days(1))
        yield Finding("install:disk", "The disk", rows, problem, "See the latest calls", rows)
    if pgvector.is_wanted() and (problem := pgvector.shortfall()):
        bases = reverse("admin:knowledge_knowledgebase_changelist")
        yield Finding("install:pgvector", "pgvector", bases, problem, "See the bases", bases)


def _failing(found: Survey) -> Iterator[Finding]:
    used, failures = by_subject(Dimension.INSTANCE, 2), standing_failures()
    for connection in found.connections:
        page, totals = _settings(connection.page), used.get(connection.id)
        finding = partial(Finding, f"failing:{connection.id}", connection.title, page)
        if connection.fault:
            yield finding(connection.fault, "Open the instance", page)
        elif not (call := failures.get(connection.id)):
            continue
        elif refusal := _REFUSALS.get(call.cause):
            problem = f"{refusal} It last did so at {minute(call.created_at)}."
            yield finding(problem, "Open the instance", page, call.error)
        elif totals and totals.errors >= min(
            totals.calls, max(FAILURES, FAILING_SHARE * totals.calls)
        ):
            problem = f"{totals.errors:,} of {totals.calls:,} calls have failed since yesterday."
            rows = ledger(
                {"llm_instance_id": connection.id, "status__exact": "error"} | last_days(2)
            )
            yield finding(problem, "See the errors", rows, call.error)


def _stranded(found: Survey) -> Iterator[Finding]:
    page = reverse("admin:agents_agent_change", args=["ID"])
    for agent in () if found.waiting else found.summaries:
        if not agent.has_instance:
            url, problem = page.replace("ID", agent.id), "It has no enabled instance to answer on."
            yield Finding(f"stranded:{agent.id}", agent.title, url, problem, "Choose one", url)


def _agents_off_limits(found: Survey) -> Iterator[Finding]:
    limits, shown = TeamLimits.read(), {agent.id for agent in found.summaries}
    allowed = TeamInstance.objects.filter(
        team=OuterRef("agent__team"), instance=OuterRef("instance")
    )
    bindings = Binding.objects.filter(~Exists(allowed), agent__team__all_instances=False)
    for binding in () if found.waiting else bindings.select_related("agent", "instance"):
        if str(binding.agent_id) in shown:
            yield from _off_limits(limits, binding.agent, binding.instance)


def _bases_off_limits(found: Survey) -> Iterator[Finding]:
    limits = TeamLimits.read()
    bases = KnowledgeBase.objects.filter(team__in=limits.by_team)
    for base in bases.select_related("embedding_instance", "rerank_instance"):
        for instance in filter(None, (base.embedding_instance, base.rerank_instance)):
            yield from _off_limits(limits, base, instance)


def _off_limits(
    limits: TeamLimits, thing: Agent | KnowledgeBase, instance: LlmInstance
) -> Iterator[Finding]:
    if why := limits.on(thing.team_id).why_not(instance.pk, instance.title):
        key, url = f"limited:{thing.pk}:{instance.pk}", thing.get_absolute_url()
        yield Finding(key, thing.title, url, f"{why} {FIX}", "Choose another", url)


def _budgets(found: Survey) -> Iterator[Finding]:
    near = Q()
    for used in _LIMITS:
        limit = F(f"budget__max_{used}") * F("budget__warn_at_percent") / 100
        near |= Q(**{f"{used}__gte": limit})
    current = Account.objects.current().filter(near).exclude(budget__period=Period.MINUTE)
    # Of a budget that each subject has for itself, the busiest account stands for all.
    place = Window(RowNumber(), partition_by="budget", order_by=_SHARE.desc())
    fullest = current.annotate(place=place).filter(place=1).select_related("budget")
    uses = [BudgetUse(account) for account in sorted(fullest, key=share_used, reverse=True)]
    name_subjects([use.account.budget for use in uses])
    for use in uses:
        budget = use.account.budget
        if use.percent >= budget.warn_at_percent:
            url = reverse("admin:budgets_budget_change", args=[budget.pk])
            whose = " by the busiest" if is_for_each(budget) else ""
            resets = minute(use.account.resets_at)
            problem = f"{use.percent}% is used{whose}. It resets at {resets}."
            yield Finding(f"budgets:{budget.pk}", str(budget), url, problem, "Open the budget", url)


def _jobs(found: Survey) -> Iterator[Finding]:
    for work, job in setbacks.failed_jobs().items():
        url = reverse("admin:core_job_change", args=[job.pk])
        # A job quotes a provider or a file after a colon.
        ours, _, quoted = job.error.partition(": ")
        problem = f"It failed at {minute(setbacks.ended_at(job))}. {ours:.400}{quoted and '.'}"
        yield Finding(f"jobs:{work}", str(job), url, problem, "Open the job", url, quoted)


def _regressed(found: Survey) -> Iterator[Finding]:
    for run, lines in setbacks.regressed_runs():
        key, page = f"regressed:{run.eval_id}", run.eval.get_absolute_url()
        report = run.get_absolute_url()
        yield Finding(key, run.eval.title, page, " ".join(lines), "Open the report", report)


def _probes(found: Survey) -> Iterator[Finding]:
    for connection, result in setbacks.stopped_probes(found.connections):
        assert result.last_fired_at
        url = reverse("admin:probes_probedinstance_change", args=[connection.id])
        problem = (
            f"{labels([result.key])} last fired at {minute(result.last_fired_at)}. "
            f"{result.get_outcome_display()} at {minute(result.probed_at)}: {result.detail:.400}"
        )
        key = f"probes:{connection.id}:{result.key}"
        yield Finding(key, connection.title, url, problem, "See the probes", url)


def _unmet(found: Survey) -> Iterator[Finding]:
    page = reverse("admin:agents_agent_change", args=["ID"])
    for agent in () if found.waiting else found.summaries:
        for verdict in agent.unmet:
            url = page.replace("ID", agent.id)
            problem = without_keys(f"{verdict.message} {verdict.fix}")
            key = f"unmet:{agent.id}:{verdict.key}"
            yield Finding(key, agent.title, url, problem, "Go there", verdict.fix_url or url)


def _newer_tools(found: Survey) -> Iterator[Finding]:
    """One entry for each instance, however many names its clients make up."""
    asked = newer_tools_asked_for({each.id: each.gates for each in found.connections})
    for connection in found.connections:
        if keys := asked.get(connection.id):
            types = ", ".join(key.removeprefix(newer_tools.PREFIX) for key in keys)
            problem = (
                f"Gateway clients ask for tools that Turing does not know, and drops: {types}. "
                "Each has a gate of its own."
            )
            key, gate = f"newer:{connection.id}", f"{_settings(connection.page)}#{keys[0]}"
            yield Finding(key, connection.title, connection.page, problem, "Go to the gates", gate)


def _retiring(found: Survey) -> Iterator[Finding]:
    today = timezone.localdate()
    dated = [(day, c) for c in found.connections if (day := _date(c.target.abilities.retires_on))]
    for day, connection in sorted(dated, key=lambda pair: pair[0]):
        if day <= today + RETIREMENT_NOTICE:
            advice = connection.retirement.advice if connection.retirement else ""
            problem = str(Retirement(connection.endpoint.model, day, advice))
            page = _settings(connection.page)
            key = f"retiring:{connection.id}"
            yield Finding(key, connection.title, page, problem, "Choose another model", page)
    yield from _deprecated(found)


def _deprecated(found: Survey) -> Iterator[Finding]:
    """The price list has no dates, but knows of models for which Turing has none."""
    list_prices.catch_up()
    for connection in found.connections:
        vendor, endpoint = connection.vendor, connection.endpoint
        model = vendor.billed_as(endpoint, endpoint.model)[0]
        listed = list_prices.listed_model(vendor.price_provider, model)
        if listed and listed.deprecated and not connection.target.abilities.retires_on:
            problem = f"The price list marks {model} as deprecated. Its last day is not known."
            key, page = f"retiring:{connection.id}", _settings(connection.page)
            yield Finding(key, connection.title, page, problem, "Choose another model", page)


def _retiring_services(found: Survey) -> Iterator[Finding]:
    for service in Service.objects.filter(enabled=True):
        ending = service.retirement
        if ending and ending.day <= timezone.localdate() + RETIREMENT_NOTICE:
            problem = str(ending._replace(advice=_SUCCESSORS.get(service.kind, "")))
            url = reverse("admin:services_service_change", args=[service.pk])
            yield Finding(f"closing:{service.pk}", str(service), url, problem, "Open it", url)


def _assumed_prices(found: Survey) -> Iterator[Finding]:
    for connection in found.connections:
        doubt = connection.vendor.price_doubt(connection.endpoint)
        if doubt and not connection.prices.keys() >= {INPUT, OUTPUT}:
            key, page = f"assumed:{connection.id}", _settings(connection.page)
            yield Finding(key, connection.title, page, doubt, "Open the instance", page)


def _idle(found: Survey) -> Iterator[Finding]:
    if found.waiting:
        return
    asked = subjects(Dimension.CLIENT_USE, DAYS_KEPT)
    for connection, key in found.idle():
        if (connection.id, key) not in asked:
            problem = (
                f"{labels([key])} is on, but it fires for no agent, and no gateway client has "
                f"used it in {DAYS_KEPT} days."
            )
            gate = f"{_settings(connection.page)}#{key}"
            id = f"idle:{connection.id}:{key}"
            yield Finding(id, connection.title, connection.page, problem, "Go to its gate", gate)


def _settings(page: str) -> str:
    return page.partition("#")[0]


def _date(text: str) -> date | None:
    """Parse an ISO date, or return None: an operator's model rules can hold any text."""
    try:
        return date.fromisoformat(text)
    except ValueError:
        return None


# The groups that someone whom teams bind sees. The others add up every team.
BY_TEAM = ("stranded", "limited", "unmet", "retiring")
_INSTANCES = "llm_instances.view_llminstance"
GROUPS = (
    Group("install", "What Turing runs on", _INSTANCES, _install),
    Group("failing", "Failing instances", "usage.view_usagerecord", _failing),
    Group("stranded", "Agents that cannot answer", "agents.view_agent", _stranded),
    Group("limited", "Agents outside their team's limit", "agents.view_agent", _agents_off_limits),
    Group("unembedded", "Knowledge bases outside their team's limit", REACH_ALL, _bases_off_limits),
    Group("budgets", "Budgets nearly spent", "budgets.view_budget", _budgets),
    Group("jobs", "Failed jobs", "core.view_job", _jobs),
    Group("regressed", "Evals that regressed", "evals.view_evalrun", _regressed),
    Group("probes", "Probes that stopped firing", "probes.view_probedinstance", _probes),
    Group("unmet", "Asked for by an agent, and never fires", "agents.view_agent", _unmet),
    Group("newer", "Tools that are newer than Turing", _INSTANCES, _newer_tools),
    Group("retiring", "Models near retirement", _INSTANCES, _retiring),
    Group("closing", "Services near retirement", "services.change_service", _retiring_services),
    Group("assumed", "Prices that rest on a guess", _INSTANCES, _assumed_prices),
    Group("idle", "Gates that are open and unused", _INSTANCES, _idle),
)
