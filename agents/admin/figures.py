"""The charts by revision, on an agent's History tab."""

from dataclasses import replace

from django.http import HttpRequest
from django.template.loader import render_to_string

from agents.admin import panels
from agents.models import Agent
from agents.revisions.figures import MOST_CALLS, Figures, by_revision
from turing.core.admin.workbench import user_of
from turing.core.charts import Chart, Mark, bars, dollars, percent


@panels.on_history.append
def charts_by_revision(request: HttpRequest, agent: Agent) -> str:
    if not (found := by_revision(agent, user_of(request))):
        return render_to_string("agents/figures.html")
    cost: list[Mark] = [
        (_label(f), None if f.cost_usd is None else float(f.cost_usd) / f.turns, None)
        for f in found
    ]
    rated = [(f, f.rated_up, f.rated_up + f.rated_down) for f in found]
    failed = [(f, f.failed_calls, f.calls) for f in found]
    dropped = [(f, f.calls_with_drops, f.calls) for f in found]
    charts = [
        _shares("Ratings", "Rated up, of the replies that were rated", rated),
        Chart("Cost", "Mean for a turn", bars(cost, dollars)),
        _shares("Errors", "Calls that failed", failed),
        _shares("Drops", "Calls that went without a capability", dropped),
    ]
    context = {"charts": charts, "most_calls": MOST_CALLS}
    return render_to_string("agents/figures.html", context)


def _shares(title: str, caption: str, counts: list[tuple[Figures, int, int]]) -> Chart:
    marks: list[Mark] = [(_label(f), some / (of or 1), None) for f, some, of in counts]
    drawn = [
        replace(bar, text=f"{bar.text} ({some:,} of {of:,})" if of else "None yet")
        for bar, (_, some, of) in zip(bars(marks, percent, 1), counts, strict=True)
    ]
    return Chart(title, caption, drawn)


def _label(figures: Figures) -> str:
    return f"Revision {figures.revision}"
