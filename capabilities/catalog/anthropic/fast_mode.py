"""Fast mode: the same model, quicker and dearer."""

from capabilities.descriptor import Capability, Fragment, Kind, Provider, Triggers

# Some models need it, and the SDK does not say which.
BETA = "fast-mode-2026-02-01"

FAST_MODE = Capability(
    key="anthropic-fast-mode",
    label="Fast Mode",
    description="Claude writes faster, at a higher price. Only the largest models offer it.",
    kind=Kind.REQUEST_OPTION,
    provider=Provider.ANTHROPIC,
    category="Cost",
    wires={"anthropic": lambda _: Fragment({"speed": "fast"}, betas=(BETA,))},
    triggers=Triggers(fields=("speed",), betas=("fast-mode",)),
)
