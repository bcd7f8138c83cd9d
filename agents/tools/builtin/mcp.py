"""The tools of MCP servers."""

import asyncio
from collections.abc import Iterator
from copy import copy
from functools import partial

from agents.tools.base import Context, Output, ServerTools, Supplier, Tool, ToolError
from agents.tools.mcp_servers import pool, results
from agents.tools.mcp_servers.listing import Listing, NeedsLogin, NotSent, ServerError, Unserved
from agents.tools.mcp_servers.models import McpServer, McpServerUse, OAuth
from agents.tools.mcp_servers.visitor import Visitor
from agents.variables import names_in
from capabilities.ask import AttachedTools
from capabilities.messages import Json
from capabilities.verdicts import Obstacle, Reason
from llm_instances.usage.ledger import Payer


class ServerAttachment:
    """Keeps what one agent has from one server up to date."""

    def __init__(self, use: McpServerUse) -> None:
        self.server = use.server
        self.chosen: list[str] | None = use.tools
        self.key = self.server.key
        self.label = f"The MCP server “{self.server}”"
        self._take(pool.known(self.server))

    async def latest(self) -> ServerTools:
        if self.server.oauth == OAuth.PERSON:
            return self.attachment  # there is no list that all share
        listing = await pool.listing(self.server)
        if listing is not self.listing or not self.listed:
            self._take(listing, listed=True)
        return self.attachment

    async def personal(self, payer: Payer) -> ServerTools:
        """The tools as one person finds them, where the server must know who asks."""
        own = copy(self)
        try:
            listing = await pool.listing(self.server, await Visitor.of(self.server, payer))
        except ServerError as error:
            listing = Listing.failed(error, self.listing.names)
        own._take(listing, listed=True)
        return own.attachment

    def _take(self, listing: Listing, listed: bool = False) -> None:
        self.listing, self.listed = listing, listed
        tools = tuple(
            Tool(
                spec,
                partial(call, self.server, spec.name),
                untrusted=True,
                in_house=True,
                origin=f"{self.server.pk}/{spec.name}",
            )
            for spec in listing.tools
            if self.chosen is None or spec.name in self.chosen
        )
        names = tuple(tool.spec.name for tool in tools)
        may_need_to_know = listing.failure and names_in(self.server.headers_json)
        self.attachment = ServerTools(
            AttachedTools(self.key, self.label, names, self._obstacle(names), searchable=True),
            tools,
            self.latest,
            self.personal if self.server.oauth == OAuth.PERSON or may_need_to_know else None,
            slug=self.server.slug,
            claims=listing.names if self.chosen is None else self.chosen,
            withheld=list(self._withheld()) if listing.tools or listing.unusable else (),
        )

    def _obstacle(self, names: tuple[str, ...]) -> Obstacle | None:
        if self.listing.cause is NeedsLogin:
            return Obstacle(
                Reason.CONFIG_MISSING,
                f"{self.label} {self.listing.failure}",
                _how_to_connect(self.server),
                page=self.server.connect_url,
            )
        if self.listing.cause is Unserved:
            return Obstacle(
                Reason.CONFIG_MISSING,
                f"{self.label} {self.listing.failure}",
                "Ask as someone it can serve, or have an operator change its settings.",
            )
        if self.listing.failure:
            return Obstacle(
                Reason.EXECUTOR_UNAVAILABLE,
                f"{self.label} {self.listing.failure}",
                f"An operator can test it at {self.server.get_absolute_url()}. "
                "Its tools come back by themselves once it answers.",
                page=self.server.get_absolute_url(),
            )
        if self.listed and not names:
            return Obstacle(
                Reason.CONFIG_MISSING,
                f"{self.label} offers no tool that this agent can use.",
                "Choose other tools in the agent's Settings, or detach the server.",
            )
        return None

    def _withheld(self) -> Iterator[AttachedTools]:
        faults = dict(self.listing.unusable)
        for name in faults if self.chosen is None else self.chosen:
            if name not in self.listing.names:
                why = faults.get(name, "it lists no tool of that name.")
                obstacle = Obstacle(
                    Reason.EXECUTOR_UNAVAILABLE,
                    f"{self.label} cannot offer {name}: {why}",
                    "Correct the server, or choose its other tools in the agent's Settings.",
                )
                yield AttachedTools(f"{self.key}/{name}", name, (), obstacle)


def _how_to_connect(server: McpServer) -> str:
    who = "Connect your account" if server.oauth == OAuth.PERSON else "An operator can connect it"
    return f"{who} at {server.connect_link}"


async def call(server: McpServer, name: str, arguments: Json, context: Context) -> Output:
    try:
        result = await pool.call(server, await Visitor.of(server, context.payer), name, arguments)
    except NeedsLogin as error:
        raise ToolError(f"The MCP server “{server}” {error} {_how_to_connect(server)}") from None
    except NotSent as error:
        raise ToolError(f"Nothing was sent: “{server}” {error}") from None
    except ServerError as error:
        raise ToolError(
            f"The MCP server “{server}” {error} The call may or may not have taken effect."
        ) from None
    return await asyncio.to_thread(results.read, name, result)


SUPPLIER = Supplier(
    ("mcp_uses__server__teams",),
    lambda agent: [
        ServerAttachment(use).attachment.limited(use.server, agent) for use in agent.mcp_uses.all()
    ],
)
