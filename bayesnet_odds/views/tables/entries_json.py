"""A sensitivity analysis as JSON, piece by piece, as it can have millions of entries.

The text is that of ``dump_json(result.to_dict())``. With an indent, Python's encoder is several
times slower than filling in a template.
"""

import math
from collections.abc import Iterator
from functools import lru_cache

from bayesnet_odds.analyses.result import plain
from bayesnet_odds.analyses.sensitivity.analysis import Sensitivity
from bayesnet_odds.analyses.sensitivity.entry import FIELDS
from bayesnet_odds.formats.native.json_text import dump_json

OPENING = rb'\{\s*"weight": [^\n]*\s*"spread": '
"""How such a file starts."""

_ENTRY = "\n    {" + ",".join(f'\n      "{field}": %s' for field in FIELDS) + "\n    }"
_MOST_CACHED = 2**14  # names, and lines of conditions


def sensitivity_json(result: Sensitivity) -> Iterator[str]:
    """Yield what comes before the entries, then each entry, and then the end."""
    yield dump_json(result.summary()).removesuffix("\n}\n") + ',\n  "entries": ['
    text, parent = lru_cache(_MOST_CACHED)(_text), lru_cache(_MOST_CACHED)(_parent)
    comma = ""
    for node, state, condition, row, *numbers in result.entries.rows():
        parents = (
            "{" + ",".join(map(parent, condition.items())) + "\n      }" if condition else "{}"
        )
        yield comma + _ENTRY % (text(node), text(state), parents, text(row), *map(_number, numbers))
        comma = ","
    yield "\n  ]\n}\n" if result.entries else "]\n}\n"


def _text(text: str | None) -> str:
    return dump_json(text).removesuffix("\n")


def _parent(states_of_parent: tuple[str, tuple[str, ...]]) -> str:
    """Write one member of a condition, indented for its place in an entry."""
    member = dump_json(dict([states_of_parent])).removeprefix("{").removesuffix("\n}\n")
    return member.replace("\n", "\n      ")


def _number(number: float | None) -> str:
    if number is None:
        return "null"
    if math.isfinite(number):
        return str(number)
    return dump_json(plain(number)).removesuffix("\n")
