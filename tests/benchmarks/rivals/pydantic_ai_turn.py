"""Prints the CPU milliseconds of one streamed turn with one tool round. Runs in its own Python."""

import asyncio
import sys
import time
from datetime import UTC, datetime

from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

TURNS = 100
provider = OpenAIProvider(base_url=f"{sys.argv[1]}/v1", api_key="mock-key")
agent = Agent(OpenAIChatModel("gpt-4o-mini", provider=provider))


@agent.tool_plain
async def get_current_time() -> str:
    """Get the current date and time."""
    return datetime.now(UTC).isoformat()


async def turn():
    async with agent.run_stream("x" * 1000) as result:
        deltas = [delta async for delta in result.stream_text(delta=True, debounce_by=None)]
    assert "".join(deltas) == "".join(f"w{number:03d} " for number in range(200))


async def main():
    for _ in range(10):
        await turn()
    started = time.process_time()
    for _ in range(TURNS):
        await turn()
    print((time.process_time() - started) * 1000 / TURNS)


asyncio.run(main())
