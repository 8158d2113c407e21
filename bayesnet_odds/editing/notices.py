"""Gather warnings for whoever caused them, though several threads are at work."""

import contextvars
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from bayesnet_odds.errors import Error

_heard: contextvars.ContextVar[list[str] | None] = contextvars.ContextVar("heard", default=None)


@contextmanager
def listening() -> Iterator[None]:
    """Send our warnings to the `recorded` block that they arise in.

    This changes what all threads share, so a server does it once, around everything.
    """
    show = warnings.showwarning

    def record_or_show(message: Warning | str, category: type[Warning], *rest: Any) -> None:
        messages = _heard.get()
        if messages is None or category.__module__ != Error.__module__:
            show(message, category, *rest)
        elif str(message) not in messages:
            messages.append(str(message))

    with warnings.catch_warnings(action="always", category=UserWarning):
        warnings.showwarning = record_or_show  # type: ignore[assignment]
        yield


@contextmanager
def recorded() -> Iterator[list[str]]:
    """Gather the messages of this thread's warnings, in place of printing them."""
    messages: list[str] = []
    token = _heard.set(messages)
    try:
        with nullcontext() if warnings.showwarning.__module__ == __name__ else listening():
            yield messages
    finally:
        _heard.reset(token)
