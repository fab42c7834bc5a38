"""The one thread that does a server's work.

Requests take turns on it. So however many arrive, they share one memory budget and one set of
threads, and a warning can only be about the request whose turn it is.
"""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from starlette.requests import ClientDisconnect, Request

Result = TypeVar("Result")


class Worker:
    def __init__(self) -> None:
        self._context = contextvars.copy_context()  # It holds the caller's `sp.limits`.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="sepset-serve")
        self._turn = asyncio.Lock()

    async def run(self, request: Request, job: Callable[[], Result]) -> Result:
        """The job is dropped if its client leaves while it waits, as a page does at each click."""
        async with self._turn:
            await self._done(lambda: None)  # The last job runs on if its response was cancelled.
            if await request.is_disconnected():
                raise ClientDisconnect
            return await self._done(job)

    async def _done(self, job: Callable[[], Result]) -> Result:
        return await asyncio.wrap_future(self._thread.submit(self._context.run, job))
