"""Computer use: Claude asks for clicks and keys, and Turing answers with screenshots."""

from capabilities.catalog.properties import START_URL, number
from capabilities.descriptor import Capability, Fragment, Kind, Provider, Setting, Triggers, schema
from capabilities.messages import Json

KEY = "anthropic-computer-use"
_BETAS = {
    "computer_20251124": ("computer-use-2025-11-24",),
    "computer_20250124": ("computer-use-2025-01-24",),
}


def _build(setting: Setting) -> Fragment:
    version = setting.abilities.tool_versions.get(KEY, "computer_toolset_20260801")
    tool: Json = {"type": version}
    # The toolset learns the display's size from the screenshots.
    if "toolset" not in version:
        tool |= {
            "name": "computer",
            "display_width_px": setting.config.get("displayWidth", 1280),
            "display_height_px": setting.config.get("displayHeight", 800),
        }
    return Fragment({"tools": [tool]}, betas=_BETAS.get(version, ()), names=("computer",))


COMPUTER_USE = Capability(
    key=KEY,
    label="Computer Use",
    description="Claude works a browser by screenshots, clicks and keys. It takes the whole turn.",
    kind=Kind.TOOL,
    provider=Provider.ANTHROPIC,
    category="Computer",
    function="computer_use",
    owns_turn=True,
    config_schema=schema(
        startUrl=START_URL,
        displayWidth=number("Display width", "In pixels.", 320, maximum=3840),
        displayHeight=number("Display height", "In pixels.", 240, maximum=2160),
    ),
    wires={"anthropic": _build},
    executor_fix="Install a computer-use driver on the server.",
    triggers=Triggers(tool_types=("computer_", "browser_toolset"), betas=("computer-use",)),
)
