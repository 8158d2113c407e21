"""The memory budget, and the refusal of work that would exceed it."""

import functools

import numpy as np

from bayesnet_odds.errors import CaseError, TooLargeError
from bayesnet_odds.model.names import shown
from bayesnet_odds.model.numbers import bytes_text

DEFAULT_MEMORY = 2 * 2**30


def budget(memory: float | None) -> float:
    """Check a memory budget in bytes, or supply the default."""
    if memory is None:
        return DEFAULT_MEMORY
    if isinstance(memory, str) or not memory > 0:
        raise CaseError(f"{shown(memory)} is not a memory budget; give a number of bytes above 0")
    return memory


def room_left(memory: float | None, need: int, work: str, advice: str = "") -> float:
    """Return what is left of a budget after `need` bytes for some `work`, or refuse that work."""
    if need >= budget(memory):
        raise too_large(budget(memory), need, work, advice)
    return budget(memory) - need


@functools.lru_cache(1)
def warm_up_allocator(memory: float) -> None:
    """Make the C library reuse the memory of large arrays, which halves some running times.

    glibc maps each large array afresh, at a page fault for every 4 KiB, until it has seen a larger
    one freed. This array is freed untouched, so it takes no real memory.
    """
    np.empty(int(min(2**24, memory / 64)), np.uint8)


def too_large(memory: float, need: int, work: str, advice: str) -> TooLargeError:
    """Return the refusal of some `work` that needs more than the budget."""
    sizes = f"needs about {bytes_text(need)} of memory and the budget is {bytes_text(memory)}"
    return TooLargeError(f"{work} {sizes}; raise it (--memory){advice}", estimate=need)
