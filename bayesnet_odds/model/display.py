"""The hook through which objects show themselves without importing the views above them."""

import importlib
from functools import cache, singledispatch


@cache
def import_views() -> None:
    """Import every module of the views, each of which registers what it can show."""
    import pkgutil

    views = importlib.import_module("bayesnet_odds.views")
    for module in pkgutil.walk_packages(views.__path__, f"{views.__name__}."):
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
        importlib.import_module("bayesnet_odds.views.tables.display")
        return as_text(self)

    def _repr_html_(self) -> str:
        import_views()
        return as_html(self)
