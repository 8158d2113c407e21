"""Whether a formula is a polynomial in its constants, of what degree, and where it may jump."""

import ast
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain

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


def names_in_jumps(tree: ast.expr) -> Iterator[str]:
    """Yield the names in which a formula may jump: those that it tests, or divides into wholes.

    Examples
    --------
    >>> list(names_in_jumps(ast.parse("p if q > len(r) else s // 2", mode="eval").body))
    ['q', 's']
    """

    def names(part: ast.AST) -> Iterator[str]:
        match part:
            case ast.Name(name):
                yield name
            case ast.Call(ast.Name("len"), [ast.Name()]):
                pass
            case ast.Call(_, arguments):
                yield from chain.from_iterable(map(names, arguments))
            case _:
                yield from chain.from_iterable(map(names, ast.iter_child_nodes(part)))

    match tree:
        case ast.Compare() | ast.BoolOp() | ast.UnaryOp(ast.Not()):
            yield from names(tree)
        case ast.BinOp(op=ast.FloorDiv() | ast.Mod()):
            yield from names(tree)
        case ast.IfExp(test, yes, no):
            yield from chain(names(test), names_in_jumps(yes), names_in_jumps(no))
        case ast.Subscript(row, state):
            yield from chain(names_in_jumps(row), names(state))
        case _:
            inner = [part for part in ast.iter_child_nodes(tree) if isinstance(part, ast.expr)]
            yield from chain.from_iterable(map(names_in_jumps, inner))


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
