"""OpenAI's shell tool."""

from agents.tools.base import Context, Executor, Output, Tool
from agents.tools.sandbox.calls import run_script
from agents.tools.sandbox.launch import SCRIPT
from agents.tools.sandbox.selftest import sandbox_obstacle
from capabilities.catalog.openai.shell_tools import SHELL
from capabilities.messages import Json, ToolSpec

MOST_COMMANDS = 64


async def run(arguments: Json, context: Context) -> Output:
    """Run each command in a shell of its own, whether or not the one before it failed."""
    commands = {f"/run/command-{n}": text for n, text in enumerate(arguments["commands"], 1)}
    # A limit of 0 is none. The sandbox's own holds in any case.
    shell = f"timeout {(arguments.get('timeout_ms') or 0) / 1000:.3f} bash"
    *earlier, last = commands
    lines = [f'{shell} {path} || echo "[That command ended with status $?]"' for path in earlier]
    return await run_script(context, {SCRIPT: "\n".join([*lines, f"{shell} {last}"]), **commands})


SPEC = ToolSpec(
    "shell",
    SHELL.description,
    {
        "type": "object",
        "properties": {
            "commands": {
                "type": "array",
                "items": {"type": "string"},
                "minItems": 1,
                "maxItems": MOST_COMMANDS,
            },
            "timeout_ms": {"type": ["integer", "null"], "minimum": 0, "maximum": 10**9},
        },
        "required": ["commands"],
    },
)

EXECUTOR = Executor(SHELL.key, (Tool(SPEC, run, serial=True, in_house=True),), sandbox_obstacle)
