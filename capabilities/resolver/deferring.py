"""Which tools a model has to search for before it sees them."""

from capabilities.plan import TOOL_SEARCH
from capabilities.resolver.selection import Selection


def defer_tools(selection: Selection) -> frozenset[str]:
    """The names of the attached tools that wait to be found, if a tool search fires."""
    for entry in selection.firing:
        if entry.capability.function == TOOL_SEARCH:
            loaded = {*entry.config.get("alwaysLoaded", ()), selection.ask.tool_choice.name}
            groups = (a for a in selection.attached if a.searchable and a.key not in loaded)
            return frozenset(name for group in groups for name in group.tool_names) - loaded
    return frozenset()
