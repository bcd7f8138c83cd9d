"""Show the matrix, and switch its gates one at a time or in bulk."""

from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from llm_instances.admin import switching
from llm_instances.admin.matrix import grid
from llm_instances.admin.matrix.forms import FilterForm, SwitchForm
from llm_instances.dependants import GateClosure, losses
from llm_instances.probes import results
from turing.core import audit
from turing.core.admin.base import ModelAdmin

ROWS_A_PAGE = 25


def show(request: HttpRequest, model_admin: ModelAdmin) -> HttpResponse:
    if not model_admin.has_view_permission(request):
        raise PermissionDenied
    form, probes = FilterForm(request.GET), request.user.has_perm(results.VIEW)
    context = {"title": "Matrix", "form": form, "states": grid.STATES}
    if form.is_valid():
        paginator = Paginator(form.instances(probes=probes), ROWS_A_PAGE)
        page, columns = paginator.get_page(request.GET.get("page")), form.columns()
        context |= {
            "page": page,
            "columns": columns,
            "rows": grid.rows(page, columns, probes=probes),
            "filtered": any(form.cleaned_data[name] for name in ("q", "vendor", "state")),
            "may_switch": model_admin.has_change_permission(request),
        }
    if "HX-Request" in request.headers:
        return render(request, "llm_instances/matrix/grid.html", context)
    context |= model_admin.admin_site.each_context(request)
    return render(request, "llm_instances/matrix/page.html", context)


@require_POST
def switch(request: HttpRequest, model_admin: ModelAdmin) -> HttpResponse:
    if not model_admin.has_change_permission(request):
        raise PermissionDenied
    form = SwitchForm(request.POST)
    if not form.is_valid():
        return HttpResponseBadRequest(form.errors.as_text(), content_type="text/plain")
    column, to = grid.columns()[form.cleaned_data["column"]], form.cleaned_data["to"]
    chosen = form.chosen(probes=request.user.has_perm(results.VIEW))
    rows, enabled = grid.rows(chosen, [column], probes=False), to == "on"
    if not rows:
        return _say(request, "Tick the instances to change first.")
    due = [
        (row, cell.capability)
        for row in rows
        for cell in row.cells
        if cell.capability and cell.shows("off" if enabled else "on")
    ]
    if not due:
        return _say(request, f"Nothing changed: {column.label} is already {to}, or not offered.")

    where = f"“{due[0][0].instance}”" if len(due) == 1 else f"{len(due):,} instances"
    left = len(rows) - len(due)
    rest = f"{left:,} other{pluralize(left)} had it {to} already, or cannot use it." if left else ""
    if not form.cleaned_data["confirmed"] and (len(rows) > 1 or not enabled):
        closings = [GateClosure(row.connection, capability.key) for row, capability in due]
        # By id, so that what is confirmed is what was shown, whatever the filters match by then.
        ids = " ".join(row.connection.id for row, _ in due)
        return switching.ask(
            request,
            f"Switch {to} {column.label} on {where}?",
            [] if enabled else losses(closings),
            enabled=enabled,
            rest=rest,
            fields={"column": column.id, "to": to, "chosen": ids},
        )
    gates = [g for row, wanted in due for g in row.instance.gates.all() if g.key == wanted.key]
    with audit.changing(*gates):  # which reads them all at once
        for row, capability in due:
            switching.switch(request, model_admin, row.instance, capability, enabled=enabled)
    return _say(request, f"Switched {to} {column.label} on {where}.")


def _say(request: HttpRequest, message: str) -> HttpResponse:
    response = render(request, "llm_instances/matrix/said.html", {"message": message})
    response["HX-Trigger"] = "gates-changed"
    return response
