"""Keep recent plans, for further questions of the same shape.

A key holds everything that its plan was worked out from, and that is only shapes: numbers of
variables, of states and of variants. So a kept plan is the very plan that would be made again, and
nothing here refers to a network, a table or an observed state.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

MOST_WEIGHT = 2**13
"""The bound on all the plans kept, in potentials. Each takes about a kilobyte."""

T = TypeVar("T")


class PlanCache:
    """The plans that were used most recently, shared by all threads. Nobody may change one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._plans: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self.weight = 0

    def get(self, key: Hashable, weight: int, make: Callable[[], T]) -> T:
        """Return the plan that is kept under a key, or make one and keep it."""
        plan: T
        with self._lock:
            if (kept := self._plans.get(key)) is not None:
                self._plans.move_to_end(key)
                plan, _ = kept
                return plan
        plan = make()  # outside the lock, so that other threads need not wait
        with self._lock:
            if weight <= MOST_WEIGHT and key not in self._plans:
                self._plans[key] = plan, weight
                self.weight += weight
                while self.weight > MOST_WEIGHT:
                    _, (_, freed) = self._plans.popitem(last=False)
                    self.weight -= freed
        return plan

    def clear(self) -> None:
        """Forget every plan."""
        with self._lock:
            self._plans.clear()
            self.weight = 0


PLANS = PlanCache()
