"""The History tab, and the page on which a revision is compared, published and restored."""

from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from agents.admin import panels, text_diff
from agents.admin.tabs import AgentView, tab_url
from agents.models import AgentRevision
from agents.revisions import differences, publishing, running
from agents.revisions.differences import Difference, Snapshot
from agents.tools.registry import executor_statuses
from turing.core.admin.workbench import user_of
from turing.core.problems import Problem

PER_PAGE = 10


class RevisionsView(AgentView):
    tab = "revisions"

    def draft(self) -> AgentRevision:
        draft = running.find(running.DRAFT, use=False, pk=self.agent.pk)
        publishing.shown_to(draft, user_of(self.request))
        return draft


class HistoryView(RevisionsView):
    def get(self, request: HttpRequest) -> HttpResponse:
        draft = self.draft()
        if "draft" in request.GET:
            return redirect(draft)
        revisions, known = self.agent.revisions.all(), executor_statuses()
        page = Paginator(revisions, PER_PAGE).get_page(request.GET.get("page"))
        shown = [
            Snapshot(each, known) for each in revisions[page.start_index() - 1 :][: PER_PAGE + 1]
        ]
        pairs = zip([*shown[1:], None], shown[:PER_PAGE], strict=False)
        return self.page(
            "agents/revisions/list.html",
            page=page,
            rows=[(new.revision, Difference(old, new)) for old, new in pairs],
            draft=draft,
            panels=[panel(request, self.agent) for panel in panels.on_history],
        )


class RevisionView(RevisionsView):
    def get(self, request: HttpRequest, number: int) -> HttpResponse:
        draft, user = self.draft(), user_of(request)
        revision = get_object_or_404(self.agent.revisions, number=number)
        old = differences.baseline(revision)
        if (against := request.GET.get("against", "")).isdecimal():
            old = get_object_or_404(self.agent.revisions, number=against[:9])
        difference = differences.between(old, revision)
        publishes = self.agent.is_manual and not revision.is_live
        return self.page(
            "agents/revisions/revision.html",
            title=f"Revision {number}: {self.agent}",
            revision=revision,
            draft=draft,
            old=old,
            difference=difference,
            passages=[*text_diff.passages(*difference.prompts)],
            publishes=publishes,
            goes_back=publishes and publishing.goes_back(revision),
            obstacles=publishing.obstacles(revision, user) if publishes else [],
            trials=publishing.trials(revision) if user.has_perm("evals.view_evalrun") else [],
            may_approve=publishes and publishing.awaits(revision, user),
            panels=[panel(request, revision) for panel in panels.on_revision],
        )

    def post(self, request: HttpRequest, number: int) -> HttpResponse:
        if not request.user.has_perm("agents.change_agent"):
            raise PermissionDenied
        self.draft()
        revision = get_object_or_404(self.agent.revisions, number=number)
        try:
            # A quick edit keeps the number, so that alone does not say what they have read.
            if request.POST.get("seen") != str(revision.pk):
                raise publishing.stale()
            messages.success(request, self._act(request.POST.get("action", ""), revision))
        except Problem as problem:
            messages.error(request, f"Nothing was changed. {problem.detail}")
            return redirect(revision)
        return redirect(tab_url(self.tab, self.agent.pk))

    def _act(self, action: str, revision: AgentRevision) -> str:
        user = user_of(self.request)
        match action:
            case "publish":
                return f"Clients now get revision {publishing.publish(revision, user).number}."
            case "restore":
                made = publishing.restore(revision)
                state = "Clients now get it." if made.is_live else "It waits as the draft."
                return f"Restored revision {revision.number}, as revision {made.number}. {state}"
            case "approve":
                return f"You approved revision {publishing.approve(revision, user).number}."
            case "withdraw":
                return f"Clients can no longer pin revision {publishing.withdraw(revision).number}."
        raise BadRequest("There is no such action.")
