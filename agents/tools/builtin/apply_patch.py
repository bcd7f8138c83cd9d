"""OpenAI's apply_patch tool, on the conversation's workspace."""

from agents.tools.base import Context, Executor, Output, Tool, ToolError
from agents.tools.builtin.text_editor import WorkspaceFiles
from agents.tools.sandbox import patching
from agents.tools.sandbox.calls import in_workspace
from agents.tools.sandbox.editing import Editor
from agents.tools.sandbox.selftest import sandbox_obstacle
from agents.tools.sandbox.workspace import Workspace
from capabilities.catalog.openai.shell_tools import APPLY_PATCH
from capabilities.messages import Json, ToolSpec


async def run(arguments: Json, context: Context) -> Output:
    return await in_workspace(context, lambda workspace: Output(_apply(arguments, workspace)))


def _apply(operation: Json, workspace: Workspace) -> str:
    editor = Editor(files := WorkspaceFiles(workspace))
    path, diff = editor.locate(operation["path"]), operation.get("diff", "")
    if operation["type"] == "create_file":
        return editor.create(path, patching.created(diff))
    if editor.sizes.get(path) is None:
        raise ToolError(f"There is no file at {path}.")
    if operation["type"] == "delete_file":
        workspace.write({path: None})
        return f"Deleted {path}."
    files.write(path, patching.updated(files.read(path), diff))
    return f"Updated {path}."


SPEC = ToolSpec(
    "apply_patch",
    APPLY_PATCH.description,
    {
        "type": "object",
        "properties": {
            "type": {"enum": ["create_file", "update_file", "delete_file"]},
            "path": {"type": "string"},
            "diff": {"type": "string"},
        },
        "required": ["type", "path"],
    },
)

EXECUTOR = Executor(
    APPLY_PATCH.key, (Tool(SPEC, run, serial=True, in_house=True),), sandbox_obstacle
)
