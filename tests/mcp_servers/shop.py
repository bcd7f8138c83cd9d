"""A real MCP server from the official SDK. Run as a program, it speaks over stdio."""

import base64
import os

import anyio
from mcp import types
from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)


def shop(name="shop"):
    server = MCPServer(name, log_level="CRITICAL")
    server.naps = []

    @server.tool()
    def add(a: int, b: int) -> int:
        """Add two numbers."""
        return a + b

    @server.tool()
    def whoami() -> str:
        return name

    @server.tool()
    def process() -> dict:
        return {"pid": os.getpid(), "env": dict(os.environ), "cwd": os.getcwd()}

    @server.tool()
    def fail(why: str) -> str:
        raise ToolError(why)

    @server.tool()
    async def nap() -> str:
        server.naps.append("began")
        try:
            await anyio.sleep(60)
        finally:
            server.naps.append("ended")

    @server.tool()
    def picture(padding: int = 0) -> Image:
        return Image(data=PNG + bytes(padding), format="png")

    @server.tool()
    def bundle(blob: str = "YSxi") -> types.CallToolResult:
        note = types.TextResourceContents(uri="file:///note.txt", text="Low tide at six.")
        sheet = types.BlobResourceContents(uri="file:///t.csv", mime_type="text/csv", blob=blob)
        return types.CallToolResult(
            content=[
                types.TextContent(text="Three things."),
                types.EmbeddedResource(resource=note),
                types.EmbeddedResource(resource=sheet),
                types.ResourceLink(uri="https://example.com/tides", name="Tides"),
            ],
            structured_content={"height": 1.5},
        )

    @server.tool()
    async def grow(context: Context) -> str:
        server.add_tool(lambda: "new", name="sprout")
        await context.session.send_tool_list_changed()
        return "grown"

    return server


if __name__ == "__main__":
    shop().run()
