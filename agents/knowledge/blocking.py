"""Make model calls from code that has no event loop: a page, a REST view or a job."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

from llm_instances import transport

T = TypeVar("T")


def wait_for(work: Awaitable[T]) -> T:
    async def then_close() -> T:
        try:
            return await work
        finally:
            await transport.close()

    return asyncio.run(then_close())
