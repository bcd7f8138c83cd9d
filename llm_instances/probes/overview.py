"""An instance's probes as people see them: what each would cost, and how the last one went."""

from dataclasses import dataclass
from decimal import Decimal

from capabilities.descriptor import Capability
from llm_instances.connection import Connection
from llm_instances.models import LlmInstance
from llm_instances.probes.models import ProbeResult, Probing
from llm_instances.probes.planning import ProbeFinding, enabled_on, prepare
from llm_instances.probes.results import results_of
from turing.core.money import total_cost


@dataclass
class OverviewRow:
    capability: Capability
    result: ProbeResult | None
    prompt: str = ""
    calls: int = 0
    estimate_usd: Decimal | None = Decimal(0)
    extra: str = ""
    not_sent: str = ""  # why nothing would be sent


@dataclass
class Overview:
    probing: Probing
    rows: list[OverviewRow]

    @property
    def calls(self) -> int:
        return sum(row.calls for row in self.rows)

    @property
    def estimate_usd(self) -> Decimal | None:
        return total_cost(row.estimate_usd for row in self.rows)

    @property
    def extras(self) -> list[str]:
        return [row.extra for row in self.rows if row.extra]

    @property
    def ticked(self) -> list[str]:
        """What is scheduled, or else what has yet to be shown to work."""
        if self.probing.scheduled_keys:
            return list(self.probing.scheduled_keys)
        return [
            r.capability.key for r in self.rows if not r.result or r.result.stale or r.result.failed
        ]

    @property
    def failed_keys(self) -> list[str]:
        """The probes that are worth sending again."""
        return [r.capability.key for r in self.rows if r.calls and r.result and r.result.failed]


def overview(instance: LlmInstance) -> Overview:
    connection = instance.connection()
    results = results_of(connection)
    rows = [_row(connection, c, results.get(c.key)) for c in enabled_on(connection.target)]
    rows.sort(key=lambda row: (not row.calls, row.capability.label))
    probing = Probing.objects.select_related("job").filter(pk=instance.pk).first()
    return Overview(probing or Probing(instance_id=instance.pk), rows)


def _row(connection: Connection, capability: Capability, result: ProbeResult | None) -> OverviewRow:
    probe = prepare(capability, connection.target)
    if isinstance(probe, ProbeFinding):
        return OverviewRow(capability, result, not_sent=probe.detail)
    prompt, recipe = probe.request.messages[0].text, probe.recipe
    return OverviewRow(
        capability, result, prompt, recipe.calls, probe.estimate(connection), recipe.extra
    )
