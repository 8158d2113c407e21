"""Work out a formula for many rows, and many versions of its constants, at once.

Every value is an array of doubles or of text, and arrays broadcast. True and false are 1 and 0.
What has no value, such as a division by zero, is NaN. It spreads to the result, unless it lies on
the side of an ``if``, ``and`` or ``or`` that is not taken.
"""

import ast
import functools
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesnet_odds.errors import ModelError
from bayesnet_odds.model.formulas.parsing import Formula
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import listing, shown
from bayesnet_odds.model.values import TRUTH_WORDS, meaning

_CLOSE = 1e-12  # numbers this near, in proportion, are equal: 0.1 + 0.2 == 0.3
_ARITHMETIC: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
}
_OF_ONE_NUMBER: dict[str, np.ufunc] = {"abs": np.abs, "exp": np.exp, "log": np.log, "sqrt": np.sqrt}
_OF_MANY: dict[str, np.ufunc] = {"min": np.minimum, "max": np.maximum, "sum": np.add}
_RECORD: ContextVar[list[Array] | None] = ContextVar("record", default=None)


class RowValue(NamedTuple):
    """A constant that is a row. The last axis of `numbers` runs over its `states`, if any."""

    states: tuple[str, ...]
    numbers: Array


class Items(NamedTuple):
    """A set or a list that is written out in a formula."""

    values: list[Any]
    is_set: bool


def state_values(states: Sequence[str]) -> NDArray[Any]:
    """Return what each state of a node stands for in a formula: a truth, a number or text.

    Examples
    --------
    >>> state_values(["yes", "no"]).tolist(), state_values(["9", "9.3"]).tolist()
    ([1.0, 0.0], [9.0, 9.3])
    """
    meanings = list(map(meaning, states))
    is_truth = len(states) == 2 and {TRUTH_WORDS.get(str(m)) for m in meanings} == {True, False}
    if is_truth or all(isinstance(meant, Decimal) for meant in meanings):
        return np.array(list(map(_number_of, states)))
    return np.array(states, dtype=str)


def state_positions(values: NDArray[Any], states: Sequence[str]) -> NDArray[np.intp]:
    """Return the position of the state that each value equals, or -1."""
    distinct, inverse = np.unique(values, return_inverse=True)
    same = _equal(distinct[:, None], np.array(states, dtype=str)) == 1
    return np.where(same.any(axis=1), same.argmax(axis=1), -1)[inverse].reshape(values.shape)


def is_text(value: NDArray[Any]) -> bool:
    return value.dtype.kind == "U"


@contextmanager
def recording() -> Iterator[list[Array]]:
    """Collect the numbers that go into each step of the formulas that are worked out meanwhile."""
    parts: list[Array] = []
    token = _RECORD.set(parts)
    try:
        yield parts
    finally:
        _RECORD.reset(token)


class Evaluation:
    """The `result` of a formula, given the value of each name. It explains a result that is NaN."""

    def __init__(self, formula: Formula, values: Mapping[str, Any]) -> None:
        self.formula, self.values = formula, values
        self.cause = "has no finite value (numbers end at 1e308)"
        with np.errstate(all="ignore"):
            self.result = self._value(formula.tree)
        if isinstance(self.result, Items):
            raise self.fault("gives a set or a list", "make it give one value")

    def numbers(self) -> Array:
        """Return the result, which must be numbers."""
        return self._numeric(self.result)

    def fault(self, what: str, advice: str) -> ModelError:
        return ModelError(f"the formula {shown(self.formula.text)} {what}; {advice}")

    def _value(self, part: ast.expr) -> Any:
        match part:
            case ast.Name(name):
                value = self.values[name]
                return value if isinstance(value, RowValue) else np.asarray(value)
            case ast.Constant(value):
                return np.asarray(value, dtype=str if isinstance(value, str) else float)
            case ast.Set(items) | ast.List(items) | ast.Tuple(items):
                return Items([self._single(item) for item in items], isinstance(part, ast.Set))
            case ast.BinOp(left, operator, right):
                return self._arithmetic(operator, self._number(left), self._number(right))
            case ast.UnaryOp(ast.Not(), operand):
                return 1 - _truth(self._number(operand))
            case ast.UnaryOp(sign, operand):
                return self._number(operand) * (-1 if isinstance(sign, ast.USub) else 1)
            case ast.BoolOp(operator, operands):
                join = _and if isinstance(operator, ast.And) else _or
                return functools.reduce(join, map(self._number, operands))
            case ast.IfExp(test, yes, no):
                return _choose(self._number(test), self._single(yes), self._single(no))
            case ast.Compare(first, operators, others):
                sides = [self._value(side) for side in (first, *others)]
                return functools.reduce(_and, map(self._compare, operators, sides, sides[1:]))
            case ast.Subscript(row, state):
                return self._entry(self._value(row), self._single(state))
            case ast.Call(ast.Name(name), arguments):
                return self._call(name, [self._value(argument) for argument in arguments])
        raise AssertionError(part)  # parsing lets nothing else through

    def _single(self, part: ast.expr) -> NDArray[Any]:
        return self._one(self._value(part))

    def _number(self, part: ast.expr) -> Array:
        return self._numeric(self._value(part))

    def _one(self, value: Any) -> NDArray[Any]:
        if isinstance(value, RowValue):
            raise self.fault("uses a whole row as one value", "pick an entry, as in row['high']")
        if isinstance(value, Items):
            raise self.fault("uses a set or a list as one value", "use len, sum or in")
        return np.asarray(value)

    def _numeric(self, value: Any) -> Array:
        if is_text(value := self._one(value)):
            state = shown(str(value.flat[0]))
            raise self.fault(f"uses the state {state} as a number", f"compare, as in X == {state}")
        numbers = np.asarray(value, dtype=float)
        if (record := _RECORD.get()) is not None:
            record.append(numbers)
        return numbers

    def _arithmetic(self, operator: ast.operator, left: Array, right: Array) -> Array:
        result = _ARITHMETIC[type(operator)](left, right)
        if isinstance(operator, ast.Div | ast.FloorDiv | ast.Mod) and not right.all():
            self.cause = "divides by zero"
            return np.where(right == 0, np.nan, result)
        if isinstance(operator, ast.Pow):
            return np.where(np.isinf(result) | np.isnan(left + right), np.nan, result)
        return np.asarray(result)

    def _items(self, value: Any) -> list[Any]:
        if isinstance(value, RowValue):
            return [np.asarray(state) for state in value.states]
        if not isinstance(value, Items):
            raise self.fault("has one value where a set is needed", "write one as in {1, 2}")
        return value.values

    def _compare(self, operator: ast.cmpop, left: Any, right: Any) -> Array:
        if isinstance(operator, ast.In | ast.NotIn):
            found = _is_among(self._one(left), self._items(right))
            return found if isinstance(operator, ast.In) else 1 - found
        if isinstance(operator, ast.Gt | ast.GtE):
            left, right = right, left
        if isinstance(left, Items) or isinstance(right, Items):
            ours, theirs = self._items(left), self._items(right)
            if not all(getattr(side, "is_set", True) for side in (left, right)):
                raise self.fault("compares lists", "compare sets, as in {A, B} == {1, 2}")
            at_most = _is_subset(ours, theirs)
            same = at_most * _is_subset(theirs, ours)
        else:
            same = at_most = _equal(self._one(left), self._one(right))
            if not isinstance(operator, ast.Eq | ast.NotEq):
                at_most = np.maximum(same, self._numeric(left) < self._numeric(right))
        if isinstance(operator, ast.Eq | ast.NotEq):
            return same if isinstance(operator, ast.Eq) else 1 - same
        return at_most if isinstance(operator, ast.LtE | ast.GtE) else at_most - same

    def _entry(self, row: Any, state: NDArray[Any]) -> Array:
        if not isinstance(row, RowValue) or not row.states:
            raise self.fault("has [ ] after something that is no row by state", "remove it")
        positions = state_positions(state, row.states)
        if (positions < 0).any():
            self.cause = f"looks up a state other than {listing(row.states, 'or')}"
        shape = np.broadcast_shapes(row.numbers.shape[:-1], positions.shape)
        numbers = np.broadcast_to(row.numbers, (*shape, len(row.states)))
        picked = np.take_along_axis(numbers, np.broadcast_to(positions, shape)[..., None], -1)
        return np.where(positions < 0, np.nan, picked[..., 0])

    def _call(self, name: str, arguments: list[Any]) -> Array:
        if name in _OF_MANY and arguments[1:]:
            arguments = [Items(arguments, False)]
        if arguments[1:]:
            raise self.fault(f"gives {name} more than one argument", "give it one")
        (argument,) = arguments
        if name in _OF_ONE_NUMBER:
            number = self._numeric(argument)
            if (name == "log" and (number <= 0).any()) or (name == "sqrt" and (number < 0).any()):
                self.cause = f"takes the {name} of a number that has none"
            return np.asarray(_OF_ONE_NUMBER[name](number))
        if isinstance(argument, RowValue):
            if name == "len":
                return np.asarray(float(argument.numbers.shape[-1]))
            return np.asarray(_OF_MANY[name].reduce(argument.numbers, axis=-1))
        items = self._items(argument)
        if not items:
            raise self.fault(f"gives {name} an empty list", "give it some values")
        if name in ("min", "max"):
            numbers = list(map(self._numeric, items))
            if (record := _RECORD.get()) is not None:  # the result bends where two of them cross
                record += itertools.starmap(np.subtract, itertools.combinations(numbers, 2))
            return functools.reduce(_OF_MANY[name], numbers)
        total = np.zeros(())
        for place, item in enumerate(items):
            is_new = 1 - _is_among(item, items[:place]) if argument.is_set else 1
            total = total + is_new * (1 if name == "len" else self._numeric(item))
        return total


def _number_of(state: str) -> float:
    meant = meaning(state)
    return float(meant if isinstance(meant, Decimal) else TRUTH_WORDS.get(str(meant), np.nan))


def _mapped(convert: Callable[[Any], Any], values: NDArray[Any]) -> NDArray[Any]:
    distinct, inverse = np.unique(values, return_inverse=True)
    return np.array(list(map(convert, distinct.tolist())))[inverse].reshape(values.shape)


def _equal(left: NDArray[Any], right: NDArray[Any]) -> Array:
    """Compare values. Text equals a number if it spells it. Empty text, like NaN, is no value."""
    lacking = [side == "" if is_text(side) else np.isnan(side) for side in (left, right)]
    if is_text(left) and is_text(right):
        same = left == right
    else:
        a, b = (_mapped(_number_of, side) if is_text(side) else side for side in (left, right))
        same = np.isclose(a, b, rtol=_CLOSE, atol=0)
    return np.where(lacking[0] | lacking[1], np.nan, same)


def _is_among(value: NDArray[Any], items: list[Any]) -> Array:
    return functools.reduce(np.maximum, (_equal(value, item) for item in items), np.zeros(()))


def _is_subset(ours: list[Any], theirs: list[Any]) -> Array:
    return functools.reduce(np.minimum, (_is_among(item, theirs) for item in ours), np.ones(()))


def _truth(value: Array) -> Array:
    return np.abs(np.sign(value))


def _choose(test: Array, yes: NDArray[Any], no: NDArray[Any]) -> NDArray[Any]:
    def spelled(number: float) -> str:
        return "" if np.isnan(number) else f"{number:.15g}"

    if is_text(yes) or is_text(no):
        yes, no = (side if is_text(side) else _mapped(spelled, side) for side in (yes, no))
    return np.where(np.isnan(test), "" if is_text(yes) else np.nan, np.where(test != 0, yes, no))


def _and(left: Array, right: Array) -> Array:
    return _choose(left, right, left)


def _or(left: Array, right: Array) -> Array:
    return _choose(left, left, right)
