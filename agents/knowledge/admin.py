"""A knowledge base's page: its settings, its documents, and a box to try a search."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, render
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from agents.knowledge import pgvector, search, uploads
from agents.knowledge.models import Document, KnowledgeBase, counted_bases
from agents.models import Agent
from agents.revisions.uses import agents_using
from turing.core.admin import cells
from turing.core.admin.workbench import WorkbenchAdmin, user_of
from turing.core.models import Job
from turing.core.problems import Problem
from turing.core.visibility import visible

DOCUMENTS_PER_PAGE = 20
AGENTS_NAMED = 10


class QuestionForm(forms.Form):
    query = forms.CharField(max_length=search.LONGEST_QUESTION)


@admin.register(KnowledgeBase)
class KnowledgeBaseAdmin(WorkbenchAdmin):
    change_form_template = "knowledge/change_form.html"
    empty_text = "A knowledge base holds documents that agents can search and cite."
    list_display = ("title", "document_count", "passage_count", "embedding_instance")
    list_select_related = ("embedding_instance",)
    search_fields = ("title", "slug", "description")
    fields = ("title", "description", "embedding_instance", "rerank_instance", "slug")

    def get_queryset(self, request: HttpRequest) -> QuerySet[KnowledgeBase]:
        return counted_bases()

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        field = super().formfield_for_dbfield(db_field, request, **kwargs)
        if db_field.name == "description":
            field.widget.attrs["rows"] = 2
        return field

    def no_choice(self, db_field: Any) -> str:
        return "None" if db_field.name == "rerank_instance" else "None: full text alone"

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        # Django's own would load every document.
        users = set(Agent.objects.filter(knowledge_bases__in=objs)).union(*map(agents_using, objs))
        protected = [
            cells.link(agent.get_absolute_url(), agent) for agent in sorted(users, key=str)
        ]
        documents = sum(base.document_count for base in objs)
        lacking = documents and not request.user.has_perm("knowledge.delete_document")
        counts = {"knowledge bases": len(objs)} | ({"documents": documents} if documents else {})
        return list(map(str, objs)), counts, {"documents"} if lacking else set(), protected

    def get_urls(self) -> list[URLPattern]:
        views = {
            "documents": self.documents,
            "upload": require_POST(self.upload),
            "remove": require_POST(self.remove),
            "resume": require_POST(self.resume),
            "read": require_POST(self.read_again),
            "search": require_POST(self.try_search),
        }
        guard = self.admin_site.admin_view
        pages = [path(f"<uuid:pk>/{n}/", guard(v), name=f"knowledge_{n}") for n, v in views.items()]
        return [*pages, *super().get_urls()]

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if base := context["original"]:
            context |= _documents(request, base)
            context["users"] = Paginator(base.agents.only("title"), AGENTS_NAMED).page(1)
            context["why_in_memory"] = base.embedding_instance_id and pgvector.shortfall()
        return super().render_change_form(request, context, *args, **kwargs)

    def documents(self, request: HttpRequest, pk: UUID) -> HttpResponse:
        base, _ = _authorize(request, "view_knowledgebase", pk)
        return render(request, "knowledge/documents.html", _documents(request, base))

    def upload(self, request: HttpRequest, pk: UUID) -> HttpResponse:
        base, user = _authorize(request, "add_document", pk)
        if not request.FILES:
            messages.warning(request, "Choose the files to upload.")
        names = set()
        for upload in request.FILES.getlist("files"):
            if cause := uploads.refusal(upload):
                messages.error(request, cause)
                continue
            if (name := uploads.name_of(upload).lower()) in names:
                messages.error(request, f"Two files are named {upload.name}. Rename the second.")
                continue
            names.add(name)
            try:
                document, is_new = uploads.take(base, upload, user)
            except Problem as refusal:
                messages.error(request, f"{upload.name} would replace a document. {refusal.detail}")
                continue
            if is_new and document.replaces:
                self.log_change(request, base, f"Uploaded a new version of {document}.")
                messages.info(request, f"{document} replaces its earlier version once it is ready.")
            elif is_new:
                self.log_change(request, base, f"Uploaded {document}.")
            else:
                messages.info(request, f"{upload.name} is already here, as {document}.")
        return HttpResponseRedirect(base.get_absolute_url())

    def remove(self, request: HttpRequest, pk: UUID) -> HttpResponse:
        base, _ = _authorize(request, "delete_document", pk)
        chosen = forms.ModelChoiceField(base.documents.all())
        # Someone else may have deleted it already.
        with suppress(ValidationError):
            document = chosen.clean(request.POST.get("document"))
            document.delete()
            self.log_change(request, base, f"Deleted {document}.")
        return self.documents(request, pk)

    def resume(self, request: HttpRequest, pk: UUID) -> HttpResponse:
        uploads.catch_up(*_authorize(request, "change_knowledgebase", pk))
        return self.documents(request, pk)

    def read_again(self, request: HttpRequest, pk: UUID) -> HttpResponse:
        base, user = _authorize(request, "change_knowledgebase", pk)
        documents = Document.objects.filter(base=base)
        with suppress(ValidationError):
            if chosen := request.POST.get("document"):
                documents = documents.filter(pk=chosen)
            if count := uploads.read_again(base, documents, user):
                which = documents.first() if count == 1 else f"{count:,} documents"
                self.log_change(request, base, f"Had {which} read again.")
        return self.documents(request, pk)

    def try_search(self, request: HttpRequest, pk: UUID) -> HttpResponse:
        base, user = _authorize(request, "view_knowledgebase", pk)
        form, found = QuestionForm(request.POST), None
        if form.is_valid():
            found = search.search_as(user, base, form.cleaned_data["query"], search.USUAL_RESULTS)
        return render(request, "knowledge/found.html", {"form": form, "found": found})

    @admin.display(description="Documents", ordering="document_count")
    def document_count(self, base: Any) -> str:
        return f"{base.document_count:,}"

    @admin.display(description="Passages", ordering="passage_count")
    def passage_count(self, base: Any) -> str:
        return f"{base.passage_count:,}"


def _authorize(request: HttpRequest, permission: str, pk: UUID) -> tuple[KnowledgeBase, User]:
    user = user_of(request, f"knowledge.{permission}")
    return get_object_or_404(visible(KnowledgeBase.objects.all(), user), pk=pk), user


def _documents(request: HttpRequest, base: KnowledgeBase) -> dict[str, Any]:
    documents = Document.objects.with_jobs().filter(base=base)
    # Those that need a look come first.
    settled = Q(job=None, failure="", passage_count__gt=0)
    ordered = documents.alias(settled=settled).order_by("settled", "-created_at", "id")
    name = (request.POST.get("name") or request.GET.get("name", "")).replace("\0", "").strip()
    named = ordered.filter(name__icontains=name) if name else ordered
    running = Q(job__status__in=[Job.Status.QUEUED, Job.Status.RUNNING])
    return {
        "base": base,
        "name": name,
        "page": Paginator(named, DOCUMENTS_PER_PAGE).get_page(request.GET.get("page")),
        "indexing": documents.filter(running).count(),
        "stopped": documents.filter(failure="").exclude(settled).exclude(running).exists(),
    }
