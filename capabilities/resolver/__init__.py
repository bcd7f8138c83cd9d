"""The one function that decides what fires."""

from capabilities.ask import Ask
from capabilities.plan import Plan
from capabilities.resolver.containers import resolve_container_files
from capabilities.resolver.deferring import defer_tools
from capabilities.resolver.eligibility import check_eligibility
from capabilities.resolver.filling import fill_gaps
from capabilities.resolver.limits import fit_sampling, withhold_excess_tools
from capabilities.resolver.parameters import (
    defer_schema,
    resolve_inputs,
    resolve_sampling,
    resolve_tool_calling,
    resolve_tool_choice,
)
from capabilities.resolver.redaction import mention_masking, withhold_unmaskable
from capabilities.resolver.selection import Selection, resolve_reasoning_conflict
from capabilities.target import Target


def resolve(ask: Ask, target: Target) -> Plan:
    """What to send, and exactly one verdict for each thing that was asked for."""
    selection = Selection(ask, target)
    check_eligibility(selection)
    withhold_unmaskable(selection)
    resolve_reasoning_conflict(selection)
    selection.settle()
    fill_gaps(selection)
    selection.mention_fallbacks()
    deferred_tools = defer_tools(selection)
    withheld_tools = withhold_excess_tools(selection, deferred_tools)
    sampling = fit_sampling(selection, resolve_sampling(selection))
    tool_choice = resolve_tool_choice(selection)
    resolve_tool_calling(selection)
    defer_schema(selection)
    container_files = resolve_container_files(selection)
    resolve_inputs(selection, uploads=container_files == "upload" and not ask.redacts)
    mention_masking(selection)
    return Plan(
        target=target,
        verdicts=tuple(selection.verdicts.values()),
        active=selection.active,
        fragments={entry.key: entry.fragment for entry in selection.firing},
        reasoning=selection.reasoning,
        tool_choice=tool_choice,
        sampling=sampling,
        withheld_tools=withheld_tools,
        deferred_tools=deferred_tools,
        container_files=container_files,
    )
