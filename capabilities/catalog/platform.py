"""Capabilities of the platform, which belong to no agent."""

from capabilities.descriptor import Capability, Kind, Provider


def _platform(key: str, label: str, description: str) -> Capability:
    return Capability(
        key=key,
        label=label,
        description=description,
        kind=Kind.PLATFORM,
        provider=Provider.ANY,
        category="Platform",
    )


BATCH = _platform("batch", "Batch", "Runs an agent over a dataset, now or nightly.")
EVALS = _platform("evals", "Evals", "Grades an agent's answers to a set of cases.")
USAGE_IMPORT = _platform("usage-import", "Usage Import", "Compares vendors' bills to the ledger.")
DISTILLATION = _platform("distillation", "Distillation", "Turns stored turns into training data.")
PROBES = _platform("probes", "Probes", "Shows by real requests which capabilities fire.")
