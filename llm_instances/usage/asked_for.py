"""The providers' tools that are newer than Turing, and that gateway clients have asked for."""

from collections import defaultdict
from collections.abc import Mapping

from capabilities.target import Gate
from llm_instances.usage.tallies.counting import Dimension
from llm_instances.usage.tallies.reading import totals

DAYS = 7
MOST_OFFERED = 10  # on one instance


def newer_tools_asked_for(gates: Mapping[str, Mapping[str, Gate]]) -> dict[str, list[str]]:
    """Given instances' gates by id, the keys that are not among them, the most asked for first."""
    asked = totals(Dimension.NEWER_TOOLS, "llm_instance_id", "capability", days=DAYS)
    offered = defaultdict(list)
    for instance_id, key in sorted(asked, key=lambda pair: (-asked[pair].calls, pair)):
        if instance_id in gates and key not in gates[instance_id]:
            offered[instance_id].append(key)
    return {instance_id: keys[:MOST_OFFERED] for instance_id, keys in offered.items()}
