"""The hook through which objects show themselves without importing the views above them."""

import importlib
from functools import cache, singledispatch


@cache
def import_views(folder: str = "bayesnet_odds.views") -> None:
    """Import every module in a folder of views, each of which registers what it can show."""
    import pkgutil

    for module in pkgutil.walk_packages(importlib.import_module(folder).__path__, f"{folder}."):
        importlib.import_module(module.name)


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
        import_views("bayesnet_odds.views.tables")
        return as_text(self)

    def _repr_html_(self) -> str:
        import_views()
        return as_html(self)
