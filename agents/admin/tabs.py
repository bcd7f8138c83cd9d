"""What an agent's pages share: the tabs, the permission check, and the short URLs to them."""

from typing import Any, ClassVar
from uuid import UUID

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views import View

from agents.chat.compiled import CompiledAgent
from agents.models import Agent, Conversation
from turing.core import teams
from turing.core.admin.workbench import user_of
from turing.core.visibility import usable, visible

TABS = {
    "change": "Settings",
    "capabilities": "Tools & Capabilities",
    "options": "Request Options",
    "playground": "Playground",
    "revisions": "History",
}


def tab_url(tab: str, agent_id: UUID) -> str:
    return reverse(f"admin:agents_agent_{tab}", args=[agent_id])


def tabs(agent: Agent, current: str) -> list[tuple[str, str, bool]]:
    return [(title, tab_url(tab, agent.pk), tab == current) for tab, title in TABS.items()]


def may_inspect(request: HttpRequest) -> bool:
    """Whether they may see how agents are set up. Someone who only chats may not."""
    return admin.site.get_model_admin(Agent).has_view_or_change_permission(request)


def require_view(request: HttpRequest, tab: str) -> None:
    chats = tab == "playground" and request.user.has_perm("agents.chat_with_agent")
    if not (chats or may_inspect(request)):
        raise PermissionDenied


def _within_reach(agents: QuerySet[Agent], request: HttpRequest, tab: str) -> QuerySet[Agent]:
    chats = tab == "playground" and request.user.has_perm("agents.chat_with_agent")
    return (usable if chats else visible)(agents, request.user)


class AgentView(View):
    tab: ClassVar[str]
    agent: Agent

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        require_view(request, self.tab)
        agents = _within_reach(CompiledAgent.agents(), request, self.tab)
        self.agent = get_object_or_404(agents, pk=kwargs.pop("agent_id"))
        return super().dispatch(request, *args, **kwargs)

    @property
    def inspects(self) -> bool:
        """Whether they may see how this agent is set up. Its audience may not."""
        user = user_of(self.request)
        return may_inspect(self.request) and teams.reaches(user, self.agent.team_id)

    def page(self, template: str, **context: Any) -> HttpResponse:
        shared: dict[str, Any] = {"title": f"{TABS[self.tab]}: {self.agent}"}
        if self.inspects:  # or the tabs and breadcrumbs would lead to refusals
            shared |= {
                "opts": Agent._meta,
                "original": self.agent,
                "agent_tabs": tabs(self.agent, self.tab),
            }
        return self.fragment(template, **admin.site.each_context(self.request) | shared | context)

    def fragment(self, template: str, **context: Any) -> HttpResponse:
        return TemplateResponse(self.request, template, {"agent": self.agent, **context})


def choose_agent(request: HttpRequest, tab: str) -> HttpResponse:
    """Leads to a tab of the agent that `?agent=` names, or of the only one, or to a choice."""
    require_view(request, tab)
    if named := request.GET.get("agent"):
        try:
            return redirect(tab_url(tab, UUID(named)))
        except ValueError:
            raise Http404("There is no such agent.") from None
    search = request.GET.get("q", "").replace("\0", "").strip()
    found = _within_reach(Agent.objects.filter(title__icontains=search), request, tab)
    own = Conversation.objects.filter(user=request.user.pk, agent__isnull=False)
    lately = Q(pk__in=set(own.values_list("agent", flat=True)[:20]))
    ordered = found.annotate(lately=lately).order_by("-lately", "title", "slug")
    agents = list(ordered.prefetch_related("bindings__instance")[:50])
    if len(agents) == 1:
        return redirect(tab_url(tab, agents[0].pk))
    context = {"title": TABS[tab], "agents": agents, "count": found.count(), "search": search}
    return TemplateResponse(
        request, "agents/choose.html", admin.site.each_context(request) | context
    )
