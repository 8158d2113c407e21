"""Immutability: a mapping, a list and a base class that refuse changes, and still pickle."""

from collections.abc import Mapping
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

from bayesnet_odds.errors import ModelError
from bayesnet_odds.model.inputs import from_series

Array = NDArray[np.float64]
K = TypeVar("K")
V = TypeVar("V")


def _refuse(self: object, *args: object, **kwargs: object) -> NoReturn:
    raise TypeError("this is read-only; change a copy")


class FrozenDict(dict[K, V]):
    """A read-only ``dict``."""

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self))

    def __reduce__(self) -> tuple[type, tuple[dict[K, V]]]:
        return type(self), (dict(self),)


class FrozenList(list[V]):
    """A read-only ``list``."""

    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self))

    def __reduce__(self) -> tuple[type, tuple[list[V]]]:
        return type(self), (list(self),)


class Frozen:
    """An object whose attributes are set once, through ``vars(self).update``."""

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"a {type(self).__name__} cannot be changed; make a new one")

    def __delattr__(self, name: str) -> NoReturn:
        self.__setattr__(name, None)

    def __setstate__(self, state: dict[str, object]) -> None:
        for value in state.values():
            if isinstance(value, np.ndarray):  # pickle forgets that an array was read-only
                value.flags.writeable = False
        vars(self).update(state)


def freeze(value: Any) -> Any:
    """Copy nested mappings, lists and arrays, so that the caller's edits cannot reach them."""
    if isinstance(value, np.ndarray):
        value = np.array(value, order="C")
        value.flags.writeable = False
        return value
    value = from_series(value, ModelError)
    if isinstance(value, Mapping):
        return FrozenDict({key: freeze(item) for key, item in value.items()})
    if isinstance(value, list | tuple):
        return tuple([item if isinstance(item, str | float) else freeze(item) for item in value])
    return value
