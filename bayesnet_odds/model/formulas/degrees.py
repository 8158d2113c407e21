"""Whether a formula is a polynomial in its constants, and of what degree in each."""

import ast
import operator
from collections.abc import Callable, Iterable, Mapping

Degrees = Mapping[str, int | None]
"""For each constant that matters: a bound on the degree in it, or ``None`` for no polynomial."""


def degrees_of(part: ast.expr, known: Callable[[str], Degrees]) -> Degrees:
    """Return the degrees of a formula's tree, from the degrees of each name in it.

    Examples
    --------
    >>> degrees_of(ast.parse("p * (1 - p) / q", mode="eval").body, lambda name: {name: 1})
    {'p': 2, 'q': None}
    """

    def inner(other: ast.expr) -> Degrees:
        return degrees_of(other, known)

    def no_polynomial(*others: ast.expr) -> Degrees:
        return dict.fromkeys(highest(map(inner, others)))

    match part:
        case ast.Name(name):
            return known(name)
        case ast.BinOp(left, ast.Add() | ast.Sub(), right):
            return highest([inner(left), inner(right)])
        case ast.BinOp(left, ast.Mult(), right):
            return _joined([inner(left), inner(right)], operator.add)
        case ast.BinOp(left, ast.Div(), right):
            return highest([inner(left), no_polynomial(right)])
        case ast.BinOp(left, ast.Pow(), ast.Constant(int(power))):
            return {name: degree and degree * power for name, degree in inner(left).items()}
        case ast.UnaryOp(ast.UAdd() | ast.USub(), operand):
            return inner(operand)
        case ast.IfExp(test, yes, no):
            return highest([no_polynomial(test), inner(yes), inner(no)])
        case ast.Subscript(row, state):
            return highest([inner(row), no_polynomial(state)])
        case ast.Call(ast.Name("len"), [ast.Name()]):
            return {}  # the length of a row does not depend on its numbers
        case ast.Call(ast.Name("sum"), [ast.List(terms) | ast.Tuple(terms)] | [*terms]):
            return highest(map(inner, terms))
        case ast.Call(_, arguments):
            return no_polynomial(*arguments)
    return no_polynomial(*[p for p in ast.iter_child_nodes(part) if isinstance(p, ast.expr)])


def highest(many: Iterable[Degrees]) -> Degrees:
    """Return the degrees of a sum."""
    return _joined(many, max)


def _joined(many: Iterable[Degrees], join: Callable[[int, int], int]) -> Degrees:
    joined: dict[str, int | None] = {}
    for degrees in many:
        for name, degree in degrees.items():
            before = joined.get(name, 0)
            joined[name] = None if before is None or degree is None else join(before, degree)
    return joined
