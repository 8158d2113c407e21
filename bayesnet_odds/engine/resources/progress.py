"""A progress bar on standard error, for work that turns out to be long while someone watches."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
PATIENCE = 1.0
"""Seconds before a bar appears."""

_tracking = ContextVar("tracking", default=False)


def track(items: Sequence[T], what: str) -> Iterator[T]:
    """Yield the items. Of nested loops, only the outermost shows a bar."""
    if len(items) < 2 or _tracking.get() or not _is_watched():
        yield from items
        return
    _tracking.set(True)
    try:
        start = time.monotonic()
        for done, item in enumerate(items):
            if time.monotonic() - start >= PATIENCE:
                from tqdm import tqdm

                layout = "{desc} {bar:20} {percentage:3.0f}% {remaining} to go"
                rest = items[done:]
                yield from tqdm(rest, what, len(items), False, initial=done, bar_format=layout)
                return
            yield item
    finally:
        _tracking.set(False)


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@contextlib.contextmanager
def counting(what: str) -> Iterator[Callable[[int], object]]:
    """Supply a function that adds to a count of work whose end is not known."""
    from tqdm import tqdm

    hidden = _tracking.get() or not _is_watched()
    token = _tracking.set(True)
    try:
        with tqdm(
            unit=f" {what}", unit_scale=True, delay=PATIENCE, leave=False, disable=hidden
        ) as bar:
            yield bar.update
    finally:
        _tracking.reset(token)
