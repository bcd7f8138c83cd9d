"""What would change for agents if an instance or its model were swapped. Nothing is saved."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from uuid import UUID

from django.core.exceptions import PermissionDenied, ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.views.decorators.http import require_GET

from agents.admin.agent_form import InstancesField
from agents.admin.outcomes import ShownVerdict
from agents.admin.tabs import may_inspect
from agents.chat.compiled import CompiledAgent
from agents.models import Agent
from agents.revisions.uses import agents_using, as_published
from agents.tools.registry import executor_statuses
from capabilities.names import without_keys
from capabilities.registry import label_of
from llm_instances.connection import Connection
from llm_instances.models import CONNECTION, LlmInstance
from turing.core.visibility import visible

MOST_AGENTS = 200
UNSENT = "Not sent"

Outcomes = dict[str, ShownVerdict]


@dataclass(frozen=True)
class VerdictChange:
    label: str
    before: str
    after: str
    tone: str
    why: str = ""
    # A strict agent refuses every message while this holds.
    refuses: bool = False


@require_GET
def instance_swap(request: HttpRequest, agent_id: UUID) -> HttpResponse:
    """Show what each place in the chosen order would change, against its instance now."""
    if not may_inspect(request):
        raise PermissionDenied
    agent = get_object_or_404(visible(CompiledAgent.agents(), request.user), pk=agent_id)
    field = InstancesField(LlmInstance.objects.prefetch_related(*CONNECTION))
    try:
        order = field.clean(list(filter(None, request.GET.getlist("fallback_order"))))
    except ValidationError:
        return HttpResponse()  # saving says what is wrong with the choice
    now, then = CompiledAgent(agent), CompiledAgent(agent, instances=order)
    places = []
    for number, new in enumerate(then.connections if now.connections else ()):
        added = number >= len(now.connections)
        old = now.connections[0 if added else number]
        changes = list(_changes(agent, _outcomes(now, old), _outcomes(then, new)))
        if changes or added or old.id != new.id:
            places.append({"old": old, "new": new, "added": added, "changes": changes})
    return TemplateResponse(request, "agents/swaps/instances.html", {"places": places})


@require_GET
def model_swap(request: HttpRequest) -> HttpResponse:
    """Show on the instance's form what another model would change, and for which agents."""
    if not (may_inspect(request) and request.user.has_perm("llm_instances.view_llminstance")):
        raise PermissionDenied
    try:
        instance = LlmInstance.objects.prefetch_related(*CONNECTION).get(
            pk=request.GET.get("instance", "")
        )
    except (LlmInstance.DoesNotExist, ValidationError):
        return HttpResponse()
    model = request.GET.get("model_name", "").strip()
    if model in ("", instance.model_name):
        return HttpResponse()
    changed = copy(instance)
    changed.model_name = model
    using = Agent.objects.filter(bindings__instance=instance) | agents_using(instance)
    agents = visible(CompiledAgent.agents(), request.user).filter(pk__in=using)
    known, key = executor_statuses(), str(instance.pk)
    affected: dict[VerdictChange, list[Agent]] = {}
    drafts = list(agents[:MOST_AGENTS])
    for draft, live in zip(drafts, as_published(drafts), strict=True):
        agent = live if instance in live.bound_instances() else draft
        order = [changed if row == instance else row for row in agent.bound_instances()]
        now, then = CompiledAgent(agent, known), CompiledAgent(agent, known, order)
        before, after = _outcomes(now, now.connection(key)), _outcomes(then, then.connection(key))
        for change in _changes(agent, before, after):
            affected.setdefault(change, []).append(agent)
    context = {"model": model, "affected": affected.items(), "count": agents.count()}
    return TemplateResponse(request, "agents/swaps/model.html", context | {"most": MOST_AGENTS})


def _outcomes(compiled: CompiledAgent, connection: Connection) -> Outcomes:
    verdicts = compiled.bind(connection).plan.verdicts
    return {
        verdict.key: ShownVerdict(compiled.agent.pk, connection, verdict) for verdict in verdicts
    }


def _changes(agent: Agent, before: Outcomes, after: Outcomes) -> Iterator[VerdictChange]:
    for key in before | after:
        old, new = before.get(key), after.get(key)
        was = old.word if old else UNSENT
        if new is None:
            yield VerdictChange(label_of(key), was, UNSENT, "t-caution")
        elif old is None or (was, old.verdict.reason) != (new.word, new.verdict.reason):
            verdict = new.verdict
            why = without_keys(f"{verdict.message} {verdict.fix}") if verdict.reason else ""
            refuses = agent.strict and new.tone == "t-dropped"
            yield VerdictChange(new.label, was, new.word, new.tone, why, refuses)
