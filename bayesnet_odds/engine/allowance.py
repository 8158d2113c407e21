"""A time limit for optional work. It counts the plans' estimates, never the clock."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

from bayesnet_odds.errors import TooLargeError

T = TypeVar("T")
_left: ContextVar[list[float] | None] = ContextVar("left", default=None)


class _OutOfTimeError(Exception):
    """Work has gone past its allowance. Only `within` catches this."""


def within(seconds: float, work: Callable[[], T]) -> T | None:
    """Do some work; or give up, with ``None``, before its estimates add up to over `seconds`.

    Work that does not fit in memory is given up too.
    """
    token = _left.set([seconds])
    try:
        return work()
    except (_OutOfTimeError, TooLargeError, MemoryError):
        return None
    finally:
        _left.reset(token)


def spend(seconds: float) -> None:
    """Count work that is about to be done against any allowance."""
    if left := _left.get():
        left[0] -= seconds
        if left[0] < 0:
            raise _OutOfTimeError


def paced(rounds: Iterable[T], count: int) -> Iterator[T]:
    """Yield rounds of like cost, and give up early if the first shows that they cannot all fit."""
    left = _left.get() or [0.0]
    before = left[0]
    for done, round_ in enumerate(rounds):
        if done == 1:
            ahead = (before - left[0]) * (count - 1) / 2  # later ones may be cheaper
            spend(ahead)
            spend(-ahead)
        yield round_
