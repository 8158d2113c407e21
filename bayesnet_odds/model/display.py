"""The hook through which objects show themselves without importing the views above them."""

from functools import singledispatch


@singledispatch
def as_text(value: object) -> str:
    """Lay out a value for a terminal. The views register one function for each class."""
    raise NotImplementedError(type(value))


@singledispatch
def as_html(value: object) -> str:
    """Lay out a value for Jupyter. The views register one function for each class."""
    raise NotImplementedError(type(value))


class Displayed:
    """Prints as a readable table, and shows itself in Jupyter."""

    def __str__(self) -> str:
        return as_text(self)

    def _repr_html_(self) -> str:
        return as_html(self)
