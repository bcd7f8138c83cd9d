"""Make model calls from code that has no event loop: a page, a REST view or a job."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from llm_instances import transport


@contextmanager
def own_loop() -> Iterator[asyncio.Runner]:
    """The calls that it runs share their connections, which are closed at the end."""
    with asyncio.Runner() as runner:
        try:
            yield runner
        finally:
            runner.run(transport.close())
