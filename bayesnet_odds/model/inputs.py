"""The Python values that may stand for text, a list or a mapping."""

from collections.abc import Iterable, Iterator, Mapping
from enum import Enum
from typing import Any, TypeGuard

from bayesnet_odds.errors import Error


def text_of(value: object) -> str:
    """Return a value as text, where a member of an enumeration stands for its value."""
    return str(value.value if isinstance(value, Enum) else value)


def is_list(value: object) -> TypeGuard[Iterable[Any]]:
    """Tell whether a value lists others, as text, bytes, mappings and 0-d arrays do not."""
    return isinstance(value, list | tuple) or (
        not isinstance(value, str | bytes | bytearray | Mapping)
        and isinstance(value, Iterable)
        and getattr(value, "ndim", 1) > 0
    )


def is_frame(value: object) -> bool:
    """Tell whether a value is a pandas or Dask data frame, without importing either."""
    return hasattr(value, "columns") and hasattr(value, "iloc")


def from_series(value: Any, error: type[Error]) -> Any:
    """Turn a pandas Series into a mapping by label, and leave anything else as it is."""
    if getattr(value, "ndim", None) != 1 or not hasattr(value, "items"):
        return value
    mapping = {}
    is_single = value.dtype == "float32"  # whose 0.1 would turn into 0.10000000149 as a double
    for label, item in zip(value.index, value.to_numpy() if is_single else value, strict=True):
        if label in mapping:
            raise error(f"the label {label} comes twice in the series; keep one")
        mapping[label] = item
    return mapping


def texts_in(written: object) -> Iterator[str]:
    """Yield the entries of a written table that are text."""
    if isinstance(written, Mapping | tuple | list):
        for part in written.values() if isinstance(written, Mapping) else written:
            yield from texts_in(part)
    elif isinstance(written, str):
        yield written
