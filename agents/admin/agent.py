"""The list of agents and an agent's Settings tab."""

from functools import cached_property
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern, path
from django.utils.html import format_html

from agents.admin.agent_form import AgentForm
from agents.admin.board import Board
from agents.admin.choosing import OptionsView, PickerView
from agents.admin.duplicate import duplicate_agent
from agents.admin.guard_fields import LIMITS
from agents.admin.history import HistoryView, RevisionView
from agents.admin.playground import PlaygroundView, render_markdown
from agents.admin.swaps import instance_swap, model_swap
from agents.admin.tabs import tab_url, tabs
from agents.chat.compiled import CompiledAgent
from agents.models import Agent
from agents.models.agent import PUBLISHING_RULES
from agents.relations import relations
from agents.revisions import running
from agents.revisions.uses import behind_drafts
from agents.saving import save_agent
from agents.tools.registry import executor_statuses
from capabilities.descriptor import Kind
from capabilities.registry import label_of
from llm_instances.models import LlmInstance
from llm_instances.team_limits import NO_LIMITS, TeamLimits
from llm_instances.vendors import vendors
from turing.core import teams
from turing.core.admin.base import ModelAdmin
from turing.core.admin.widgets import TitledChoiceField


@admin.register(Agent)
class AgentAdmin(ModelAdmin):
    change_form_template = "agents/settings.html"
    empty_text = "An agent is a prompt, the instances that answer it, and the tools it may use."
    list_display = ("title", "fallback_order", "picks", "health", "try_it")
    delete_text = "Its conversations and usage stay."
    list_per_page = 25
    search_fields = ("title", "slug", "description")
    fieldsets = (
        (None, {"fields": ("title", "fallback_order", "system_prompt", "strict")}),
        (
            "Tools",
            {"fields": ("http_tools", "knowledge", "mcp_tools", "tool_choice")},
        ),
        (
            "Sampling",
            {
                "fields": ("temperature", "top_p", "max_output_tokens"),
                "description": "What you leave empty is left to the model.",
            },
        ),
        ("Guards", {"fields": ("approval_tools", "redact", "redact_terms")}),
        ("Limits", {"fields": LIMITS, "description": "A turn that reaches one ends, and says so."}),
        ("Review", {"fields": ("review",), "description": "People who chat with it are told."}),
        ("Publishing", {"fields": ("publishing", *PUBLISHING_RULES)}),
        ("About", {"fields": ("slug", "description")}),
    )

    @cached_property
    def form(self) -> type[AgentForm]:  # type: ignore[override]
        return type("AgentForm", (AgentForm,), {r.form_name: r.form_field for r in relations()})

    def get_queryset(self, request: HttpRequest) -> QuerySet[Agent]:
        return CompiledAgent.agents()

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        """Ask who approves only once there are teams."""
        if not (teams.several() or (obj and obj.approval_team_id)):
            return self.fieldsets
        guards = {"fields": ("approval_tools", "approval_team", "redact", "redact_terms")}
        return [(name, guards if name == "Guards" else shown) for name, shown in self.fieldsets]

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "approval_team":
            return db_field.formfield(form_class=TitledChoiceField, empty_label="The caller")
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        known, limits = executor_statuses(), TeamLimits.read()  # they query, so not for each row
        manual = [agent.pk for agent in changelist.result_list if agent.is_manual]
        drafted = set(behind_drafts().filter(agent__in=manual).values_list("agent", flat=True))
        for agent in changelist.result_list:
            agent.draft_waits = agent.pk in drafted
            agent.known_statuses, agent.limits = known, limits.on(agent.team_id)
        return changelist

    def get_urls(self) -> list[URLPattern]:
        guard = self.admin_site.admin_view
        pages = [
            path(f"<uuid:agent_id>/{v.tab}/", guard(v.as_view()), name=f"agents_agent_{v.tab}")
            for v in (PickerView, OptionsView, PlaygroundView, HistoryView)
        ]
        parts = [
            path(route, guard(view), name=f"agents_agent_{name}")
            for route, view, name in (
                ("markdown/", render_markdown, "markdown"),
                ("model-swap/", model_swap, "model_swap"),
                ("<uuid:agent_id>/instance-swap/", instance_swap, "instance_swap"),
                ("<uuid:agent_id>/duplicate/", duplicate_agent, "duplicate"),
                ("<uuid:agent_id>/revision/<int:number>/", RevisionView.as_view(), "revision"),
            )
        ]
        return [*pages, *parts, *super().get_urls()]

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        """Preselect the instances that the link names, or else the only real one."""
        initial: dict[str, Any] = super().get_changeform_initial_data(request)
        scripted = [vendor.id for vendor in vendors().values() if vendor.script]
        enabled = LlmInstance.objects.filter(enabled=True).values_list("pk", flat=True)
        ids = list(enabled.exclude(vendor__in=scripted)[:2] or enabled[:2])
        named = request.GET.getlist("fallback_order")
        return initial | {"fallback_order": named or (ids if len(ids) == 1 else [])}

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if agent := context["original"]:
            context["agent_tabs"] = tabs(agent, "change")
        context["show_history"] = False  # there is a tab for it
        context["no_instances"] = not LlmInstance.objects.exists()
        response: HttpResponse = super().render_change_form(request, context, *args, **kwargs)
        return response

    def save_warnings(self, request: HttpRequest, form: Any) -> list[str]:
        agent = form.instance
        if "publishing" not in form.changed_data or agent.is_manual or agent._state.adding:
            return []
        draft = running.find(running.DRAFT, use=False, pk=agent.pk)
        return [] if draft.is_live else [f"Clients will get the draft, revision {draft.number}."]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        # Not the whole row: a pick may have been saved since it was read.
        columns = {field.name for field in Agent._meta.concrete_fields}.intersection(form.fields)
        if not change:
            obj.native_capabilities = []
        save_agent(
            obj,
            update_fields=columns if change else None,
            instances=form.cleaned_data["fallback_order"],
            related={r.name: form.cleaned_data[r.form_name] for r in relations()},
        )

    def response_post_save_add(self, request: HttpRequest, obj: Agent) -> HttpResponseRedirect:
        return HttpResponseRedirect(tab_url("capabilities", obj.pk))

    @admin.display(description="Instances")
    def fallback_order(self, agent: Agent) -> str:
        return " → ".join(instance.title for instance in agent.bound_instances()) or "None"

    @admin.display(description="HTTP tools")
    def http_tools(self, agent: Agent) -> str:
        return ", ".join(tool.name for tool in agent.custom_tools.all()) or "None"

    @admin.display(description="MCP servers")
    def mcp_tools(self, agent: Agent) -> str:
        uses = agent.mcp_uses.all()
        return (
            "; ".join(f"{use.server}: {', '.join(use.tools or ['all'])}" for use in uses) or "None"
        )

    @admin.display(description="Knowledge bases")
    def knowledge(self, agent: Agent) -> str:
        return ", ".join(base.title for base in agent.knowledge_bases.all()) or "None"

    @admin.display(description="Tools")
    def picks(self, agent: Agent) -> str:
        if agent.native_capabilities is None:
            return "All that the instance enables"
        attached = [tool.name for tool in agent.custom_tools.all()]
        attached += [base.title for base in agent.knowledge_bases.all()]
        attached += [use.server.title for use in agent.mcp_uses.all()]
        return ", ".join([*map(label_of, agent.native_capabilities), *attached]) or "None"

    @admin.display(description="Verdict")
    def health(self, agent: Agent) -> str:
        if any(instance.vendor not in vendors() for instance in agent.bound_instances()):
            return "An instance's vendor is not installed"
        compiled = CompiledAgent(agent, getattr(agent, "known_statuses", None))
        limits = getattr(agent, "limits", NO_LIMITS)
        if not any(each.enabled and limits.allow(each.id) for each in compiled.connections):
            tab, tone, text = "change", "t-dropped", "No instance can answer"
        elif problems := Board(compiled, Kind.TOOL).problems:
            tone = (
                "t-dropped"
                if any(problem.tone == "t-dropped" for problem in problems)
                else "t-caution"
            )
            tab, text = "capabilities", f"{len(problems)} not as asked"
        else:
            tab, tone, text = "capabilities", "t-active", "All as asked"
        if getattr(agent, "draft_waits", False):
            text = f"Unpublished draft: {text[0].lower()}{text[1:]}"
        url = tab_url(tab, agent.pk)
        return format_html('<a class="t-badge {}" href="{}">{}</a>', tone, url, text)

    @admin.display(description="Playground")
    def try_it(self, agent: Agent) -> str:
        return format_html('<a class="t-link" href="{}">Chat</a>', tab_url("playground", agent.pk))
