"""Run a request's work in a thread, until it is done, out of time, or no longer wanted."""

import asyncio
import contextvars
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from starlette.requests import Request

from bayesnet_odds.editing.notices import recorded
from bayesnet_odds.engine.resources.allowance import watched
from bayesnet_odds.errors import Error

T = TypeVar("T")

MOST_SECONDS = 60.0
"""For the work of one request."""

_SECONDS_BETWEEN_LOOKS = 0.1


class TooSlowError(Exception):
    """Work was stopped. This is not an `Error`, which an analysis might catch and work round."""

    def as_error(self) -> Error:
        return Error(
            f"this would take over {MOST_SECONDS:g} seconds, the limit of a request; "
            "ask for less, or use the command line"
        )


class Workers:
    """A few threads for one kind of work, so that no kind can hold up another."""

    def __init__(self, threads: int) -> None:
        self.pool = ThreadPoolExecutor(threads)

    async def run(self, request: Request, work: Callable[[], T]) -> T:
        """Return the result of some work. Its warnings go into ``request.state.notes``.

        A thread cannot be killed, so the engine asks before each product whether to go on.
        """
        deadline, is_unwanted = time.monotonic() + MOST_SECONDS, threading.Event()

        def watch(seconds: float) -> None:
            if is_unwanted.is_set() or time.monotonic() + seconds > deadline:
                raise TooSlowError

        def watched_work() -> T:
            watch(0)
            with watched(watch), recorded() as request.state.notes:
                return work()

        running = asyncio.wrap_future(self.pool.submit(contextvars.Context().run, watched_work))
        try:
            while not (await asyncio.wait([running], timeout=_SECONDS_BETWEEN_LOOKS))[0]:
                if await request.is_disconnected() or time.monotonic() > deadline:
                    raise TooSlowError
            return running.result()
        except TooSlowError as error:
            raise error.as_error() from None
        except MemoryError:
            raise Error("this machine ran out of memory; serve with a lower --memory") from None
        finally:
            is_unwanted.set()
            running.cancel()
