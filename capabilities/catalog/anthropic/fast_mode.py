"""Fast mode: the same model, quicker and dearer."""

from capabilities.descriptor import Capability, Fragment, Kind, Provider, Triggers

FAST_MODE = Capability(
    key="anthropic-fast-mode",
    label="Fast Mode",
    description="Claude writes faster, at a higher price. Only the largest models offer it.",
    kind=Kind.REQUEST_OPTION,
    provider=Provider.ANTHROPIC,
    category="Cost",
    wires={"anthropic": lambda _: Fragment({"speed": "fast"})},
    triggers=Triggers(fields=("speed",), betas=("fast-mode",)),
)
