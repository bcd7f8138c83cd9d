"""A copy of an agent, with all that it is set up with and none of its history."""

from uuid import UUID

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from agents.admin.tabs import may_inspect
from agents.models import Agent
from agents.relations import relations
from agents.saving import save_agent
from turing.core import audit
from turing.core.visibility import visible

_NOT_COPIED = ("id", "title", "slug", "open_to_all", "review", "created_at", "updated_at")


@require_POST
def duplicate_agent(request: HttpRequest, agent_id: UUID) -> HttpResponse:
    if not (request.user.has_perm("agents.add_agent") and may_inspect(request)):
        raise PermissionDenied
    with audit.together():
        original = get_object_or_404(
            visible(Agent.objects.select_for_update(), request.user), pk=agent_id
        )
        duplicate = _copy(original)
        admin.site.get_model_admin(Agent).log_addition(
            request, duplicate, f"Copied from “{original}”."
        )
    messages.success(request, f"This is a copy of “{original}”, with its tools and options.")
    return redirect(duplicate)


def _copy(agent: Agent) -> Agent:
    columns = [field.attname for field in Agent._meta.fields if field.name not in _NOT_COPIED]
    values = {name: getattr(agent, name) for name in columns}
    duplicate = Agent(title=f"{agent.title[:193]} (copy)", **values)
    related = {relation.name: relation.read(agent) for relation in relations()}
    save_agent(duplicate, instances=agent.bound_instances(), related=related)
    return duplicate
