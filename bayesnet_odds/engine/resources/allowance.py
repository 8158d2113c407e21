"""A time limit for optional work. It counts the plans' estimates, never the clock."""

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

from bayesnet_odds.errors import TooLargeError

T = TypeVar("T")
_running: ContextVar[tuple["Allowance", ...]] = ContextVar("running", default=())
_watcher: ContextVar[Callable[[float], None] | None] = ContextVar("watcher", default=None)


class _OutOfTimeError(Exception):
    """Work has gone past an allowance. Only that allowance catches this."""


class Allowance:
    """Some seconds, and how many of them have been `spent`."""

    def __init__(self, seconds: float = math.inf) -> None:
        self.seconds, self.spent = seconds, 0.0

    @contextlib.contextmanager
    def charged(self) -> Iterator[None]:
        """Count the work in a ``with`` block, and leave the block before it would overspend.

        The work also counts against any allowance that is already running.
        """
        token = _running.set((*_running.get(), self))
        try:
            yield
        except _OutOfTimeError as error:
            if error.args[0] is not self:
                raise
        finally:
            _running.reset(token)


def within(seconds: float, work: Callable[[], T]) -> T | None:
    """Do some work; or give up, with ``None``, before its estimates add up to over `seconds`.

    Work that does not fit in memory is given up too.
    """
    token = _running.set(())
    try:
        with contextlib.suppress(TooLargeError, MemoryError), Allowance(seconds).charged():
            return work()
        return None
    finally:
        _running.reset(token)


def spend(seconds: float) -> None:
    """Count work that is about to be done against any allowance."""
    if running := _running.get():
        for allowance in running:
            if allowance.spent + seconds > allowance.seconds:
                raise _OutOfTimeError(allowance)
        for allowance in running:
            allowance.spent += seconds
    if watcher := _watcher.get():
        watcher(seconds)


@contextlib.contextmanager
def watched(watcher: Callable[[float], None]) -> Iterator[None]:
    """Tell `watcher` the seconds of each piece of work before it starts. It may raise to stop."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def paced(rounds: Iterable[T], count: int) -> Iterator[T]:
    """Yield rounds of like cost, and give up early if the first shows that they cannot all fit."""
    allowance, *_ = _running.get() or [Allowance()]
    before = allowance.spent
    for done, round_ in enumerate(rounds):
        if done == 1:
            ahead = (allowance.spent - before) * (count - 1) / 2  # later ones may be cheaper
            spend(ahead)
            spend(-ahead)
        yield round_
