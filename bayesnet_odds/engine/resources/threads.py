"""Share the work on large arrays among the cores. NumPy releases Python's lock while it works.

The threads fill different parts of one array, so they take no more memory than one thread does.
They exist only inside `all_cores`, and each task is a part of one contraction, so Ctrl-C is prompt.
"""

import contextlib
import functools
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Executor

T = TypeVar("T")
R = TypeVar("R")

MOST_THREADS = 8
"""Past this, threads only wait for memory."""

_pool: ContextVar["Executor | None"] = ContextVar("pool", default=None)
_in_use = threading.Lock()


def cores() -> int:
    """Return how many threads to use: one for each core that this process may run on."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(count or 1, MOST_THREADS)


@contextlib.contextmanager
def all_cores() -> Iterator[None]:
    """Let `in_parallel` use every core, unless another thread of the program already does.

    Meanwhile BLAS is held to one thread for each call, as its own threads would compete with ours.
    """
    if cores() == 1 or not _in_use.acquire(blocking=False):
        yield
        return
    with contextlib.ExitStack() as stack:
        stack.callback(_in_use.release)
        from concurrent.futures import ThreadPoolExecutor

        stack.enter_context(_libraries().limit(limits=1, user_api="blas"))
        pool = ThreadPoolExecutor(cores())
        stack.callback(pool.shutdown, cancel_futures=True)
        stack.callback(_pool.reset, _pool.set(pool))
        yield


@functools.cache
def _libraries() -> Any:
    """Find the libraries that have threads of their own, which takes some milliseconds."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def in_parallel(work: Callable[[T], R], tasks: Iterable[T]) -> list[R]:
    """Return the result of each task. Outside `all_cores`, they are done one after another."""
    pool = _pool.get()
    return list(pool.map(work, tasks) if pool else map(work, tasks))


def shares(length: int) -> list[slice]:
    """Cut a range into one part for each thread."""
    count = min(length, cores()) if _pool.get() else 1
    return [slice(length * part // count, length * (part + 1) // count) for part in range(count)]
