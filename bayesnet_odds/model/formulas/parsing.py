"""Read a formula, in the syntax of a Python expression, and refuse all that it may not do."""

import ast
import functools
import keyword
import re
import sys
import warnings
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, cast

from bayesnet_odds.errors import ModelError
from bayesnet_odds.model.names import listing, shown
from bayesnet_odds.model.numbers import is_number_text

MOST_CHARACTERS = 2000
MOST_DEPTH = 100
"""Operations inside one another."""

FUNCTIONS = ("min", "max", "abs", "sum", "len", "exp", "log", "sqrt")

_ALLOWED = (
    *(ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow),
    *(ast.UnaryOp, ast.UAdd, ast.USub, ast.Not, ast.BoolOp, ast.And, ast.Or, ast.IfExp),
    *(ast.Compare, ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.In, ast.NotIn),
    *(ast.Set, ast.List, ast.Tuple, ast.Subscript, ast.Load),
)
_SIGN_OF_A_FORMULA = re.compile(r"[-+*/^(<>={\[`']|%\s*\w|\b(?:if|and|or|not)\b")
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|`([^`]+)`""")


@dataclass(frozen=True)
class Formula:
    """A formula's `text`, its syntax `tree`, and the `names` and quoted `states` in it.

    In the tree, a dotted name such as ``Mother.Gene`` is one `ast.Name`.
    """

    text: str
    tree: ast.expr = field(compare=False)
    names: tuple[str, ...] = field(compare=False)
    states: tuple[str, ...] = field(default=(), compare=False)

    def __str__(self) -> str:
        return self.text

    @classmethod
    def of_name(cls, name: str) -> "Formula":
        return cls(quoted(name), ast.Name(name), (name,))

    def renamed(self, new_name: Callable[[str], str]) -> "Formula":
        """Return the formula with each name replaced."""
        names = {name: new_name(name) for name in self.names}
        if all(old == new for old, new in names.items()):
            return self

        def rename(part: ast.AST) -> ast.AST | None:
            return ast.Name(quoted(names[part.id])) if isinstance(part, ast.Name) else None

        return parse_formula(ast.unparse(_rebuilt(self.tree, rename)), is_limited=False)

    def with_values(self, values: Mapping[str, float | str]) -> "Formula":
        """Return the formula with some names fixed. Its text stays, for messages."""

        def fix(part: ast.AST) -> ast.AST | None:
            is_fixed = isinstance(part, ast.Name) and part.id in values
            return ast.Constant(values[cast(ast.Name, part).id]) if is_fixed else None

        tree = _rebuilt(self.tree, fix)
        return Formula(self.text, tree, _names_in(tree), self.states)

    def without_logs(self, names: Collection[str]) -> tuple["Formula", set[str]]:
        """Read ``log(X)`` as one name, for each X of `names`, and return those that were met."""
        met = set()

        def join(part: ast.AST) -> ast.AST | None:
            match part:
                case ast.Call(ast.Name("log"), [ast.Name(name)]) if name in names:
                    met.add(name)
                    return ast.Name(f"log({name})")
            return None

        tree = _rebuilt(self.tree, join)
        return Formula(self.text, tree, _names_in(tree), self.states), met


def looks_like_formula(written: object) -> bool:
    """Tell a formula from a number, from one name, and from a mistyped number such as ``0,5``."""
    if not isinstance(written, str) or is_number_text(written):
        return False
    return bool(_SIGN_OF_A_FORMULA.search(written)) and not re.fullmatch(r"[\d/]+,[\d,]+", written)


def quoted(name: str) -> str:
    """Write a name as a formula must: in backticks, unless it is made of identifiers."""
    is_plain = all(part.isidentifier() and not keyword.iskeyword(part) for part in name.split("."))
    return name if is_plain else f"`{name}`"


@functools.lru_cache(maxsize=1024)
def parse_formula(text: str, is_limited: bool = True) -> Formula:
    """Read a formula.

    Examples
    --------
    >>> parse_formula("rate if Mother.Gene == 'a' else `false alarm`").names
    ('Mother.Gene', 'rate', 'false alarm')
    """
    if is_limited and len(text) > MOST_CHARACTERS:
        raise ModelError(
            f"the formula {shown(text)} is past the limit of {MOST_CHARACTERS:,} characters; "
            "move parts of it into constants or nodes"
        )
    in_backticks: dict[str, str] = {}

    def stand_in(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0]
        in_backticks[name := f"_quoted_{len(in_backticks)}_"] = found[1]
        return f" {name} "

    try:
        with warnings.catch_warnings():  # only the parser's own, as other threads share the filter
            warnings.filterwarnings("ignore", module="<unknown>")
            source = " ".join(_QUOTED.sub(stand_in, text).splitlines()).strip()
            tree = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise ModelError(
            f"{shown(text)} is not a number, a constant or a formula that can be read; write one "
            "as in 0.25 or 1 - rate / 2, and inside { } or [ ] quote a formula that has a comma"
        ) from None
    tree = _checked(tree, text, in_backticks, 0)
    literals = [part.value for part in ast.walk(tree) if isinstance(part, ast.Constant)]
    return Formula(text, tree, _names_in(tree), tuple([s for s in literals if isinstance(s, str)]))


def _checked(part: ast.AST, text: str, in_backticks: dict[str, str], depth: int) -> Any:
    """Refuse what is not allowed, and join dotted names."""

    def refuse(what: str, advice: str) -> ModelError:
        return ModelError(f"the formula {shown(text)} {what}; {advice}")

    def check(inner: ast.AST) -> ast.AST | None:
        return None if inner is part else _checked(inner, text, in_backticks, depth + 1)

    if depth > MOST_DEPTH:
        raise refuse(f"is past the limit of {MOST_DEPTH} nested operations", "use sum([a, b, c])")
    match part:
        case ast.Name(name):
            return ast.Name(in_backticks.get(name, name))
        case ast.Attribute(owner, attribute):
            if isinstance(first := check(owner), ast.Name):
                return ast.Name(f"{first.id}.{attribute}")
        case ast.Constant(str()):
            return part
        case ast.Constant(int() | float() as number):
            if number > sys.float_info.max:
                raise refuse("has a number beyond a double", "keep each below 1e308")
            return part
        case ast.Call(ast.Name(name), [_, *_], []) if name in FUNCTIONS:
            return _rebuilt(part, check)
        case ast.Call(ast.Name("normal" | "lognormal")):
            raise refuse("has a distribution", "write one only as a row of a node's measurement")
        case ast.Call():
            raise refuse("has a call that is not allowed", f"use {listing(FUNCTIONS, 'or')}")
        case ast.BitXor():
            raise refuse("has ^, which is not allowed", "write a power as **")
        case _ if isinstance(part, _ALLOWED):
            return _rebuilt(part, check)
    raise refuse(
        "has something that is not allowed",
        "use arithmetic, comparisons, and, or, not, in, if ... else, sets and quoted states",
    )


def _rebuilt(part: ast.AST, replace: Callable[[ast.AST], ast.AST | None]) -> Any:
    """Copy a tree, with each part replaced for which there is a replacement. Functions stay."""

    def copy(value: object) -> object:
        if isinstance(value, list):
            return [copy(item) for item in value]
        return _rebuilt(value, replace) if isinstance(value, ast.AST) else value

    return replace(part) or type(part)(
        **{key: value if key == "func" else copy(value) for key, value in ast.iter_fields(part)}
    )


def _names_in(tree: ast.expr) -> tuple[str, ...]:
    names: dict[str, None] = {}

    def note(part: ast.AST) -> None:
        if isinstance(part, ast.Name):
            names[part.id] = None

    _rebuilt(tree, note)
    return tuple(names)
