"""The arguments of distributions: numbers, parameters, and formulas over constants and parents."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bayesnet_odds.errors import Error, ModelError
from bayesnet_odds.model.constants import Constants
from bayesnet_odds.model.distributions import (
    FAMILIES,
    Distribution,
    Slope,
    check_arguments,
    parse_call,
    refuse_improper,
    signature,
)
from bayesnet_odds.model.formulas.degrees import Degrees, degrees_of
from bayesnet_odds.model.formulas.evaluation import Evaluation, state_values
from bayesnet_odds.model.formulas.parsing import FUNCTIONS, Formula, looks_like_formula
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import candidates, fold, listing, shown
from bayesnet_odds.model.numbers import parse_number
from bayesnet_odds.model.rows.conditions import Owners, Parents, Row
from bayesnet_odds.model.rows.entries import formula_in_row
from bayesnet_odds.model.rows.recipe import combinations_named

if TYPE_CHECKING:
    from bayesnet_odds.model.node import Node

MOST_DISTRIBUTIONS = 10_000
"""That the formulas of one row may give."""

_STEPS = [2.0**power for power in range(1000, -1, -100)]
"""A slope is taken over the longest that does not overflow, so the intercept costs it no digits."""


@dataclass(frozen=True)
class Call:
    """A row as written. With no `family`, its one argument is a prior that leaves no doubt.

    `terms` are the measurements in the mean, by their name in its formula.
    """

    family: str | None
    arguments: tuple[float | str | Formula, ...]
    terms: tuple[tuple[str, Slope], ...] = ()

    @property
    def formulas(self) -> list[Formula]:
        return [argument for argument in self.arguments if isinstance(argument, Formula)]

    def at(
        self, values: Mapping[str, Any], is_checked: bool = False
    ) -> tuple[list[Any], list[Any]]:
        """Return the arguments, with the intercept for a mean, and the slope of each term."""

        def number(argument: Any) -> Any:
            if not isinstance(argument, Formula):
                return argument
            evaluation = Evaluation(argument, {**values, **origin})
            if is_checked and not np.isfinite(evaluation.numbers()):
                raise evaluation.fault(evaluation.cause, "change it")
            return evaluation.numbers()

        def slope(name: str) -> Any:
            mean, found = self.formulas[0], np.array(np.nan)
            for step in _STEPS:
                far = Evaluation(mean, {**values, **origin, name: step}).numbers()
                found = np.where(np.isfinite(found), found, (far - arguments[0]) / step)
                if np.isfinite(found).all():
                    return found
            return found

        origin = {name: 0.0 for name, _ in self.terms}
        arguments = list(map(number, self.arguments))
        return arguments, list(map(slope, origin))


class CallReader(NamedTuple):
    """Reads the rows of a node, whose continuous parents are `parameters` or `measured`."""

    node: "Node"
    parents: Parents
    constants: Constants
    parameters: Sequence[str] = ()
    measured: Sequence[str] = ()

    def distribution(self, written: object) -> Call:
        name, texts = parse_call(written)
        words = FAMILIES[name].arguments
        arguments = [self._argument(*pair, name) for pair in zip(texts, words, strict=True)]
        terms: tuple[tuple[str, Slope], ...] = ()
        for place, (argument, word) in enumerate(zip(arguments, words, strict=True)):
            if isinstance(argument, Formula) and (used := {*self.measured} & {*argument.names}):
                if place or name not in ("normal", "lognormal"):
                    raise ModelError(
                        f"the {word} of {shown(written)} names the measurement {min(used)}; "
                        "only the mean of a normal, or the mu of a lognormal, may do so"
                    )
                arguments[0], terms = self._linear(argument)
        call = Call(name, tuple(arguments), terms)
        if not call.formulas:
            check_arguments(_distribution(call, {}), written)
        return call

    def prior(self, written: object) -> Call:
        """Read a parameter's prior: a density, or one number of which there is no doubt."""
        text = written if isinstance(written, str) else ""
        if not candidates(text, self.constants.names):
            refuse_improper(written)
        start, opening, _ = fold(text).partition("(")
        is_call = opening and start.strip().isidentifier() and start.strip() not in FUNCTIONS
        if not is_call and (self._formula(text) or not start[:1].isalpha()):
            number = self._formula(text) or float(parse_number(written, ModelError, signed=True))
            return Call(None, (number,))
        call = self.distribution(written)
        if FAMILIES[str(call.family)].is_count:
            raise ModelError(f"{written} is for counts; give a density, such as gamma(2, 1)")
        return call

    def _formula(self, text: str) -> Formula | None:
        nodes = {**self.parents.names, **dict.fromkeys([*self.parameters, *self.measured], ())}
        if not candidates(text, nodes):
            if found := candidates(text, self.constants.names):
                return Formula.of_name(found[0])
            if not looks_like_formula(text):
                return None
        return formula_in_row(text, self.node, nodes, self.constants)

    def _argument(self, text: str, word: str, family: str) -> float | str | Formula:
        if (found := candidates(text.strip("`"), self.parameters)) and word != "n":
            return found[0]
        formula = self._formula(text)
        if formula and not {*self.parameters} & {*formula.names}:
            return formula
        if formula or text[:1].isalpha():
            names = listing(list(self.parameters), "or") or "a parameter among its parents"
            advice = "a whole number" if word == "n" else f"a number, or {names}"
            raise ModelError(
                f"{shown(text)} will not do as the {word} of {signature(family)}; write {advice}"
                f"{' by itself' if formula and word != 'n' else ''}"
            )
        return float(parse_number(text, ModelError, signed=True))

    def _linear(self, mean: Formula) -> tuple[Formula, tuple[tuple[str, Slope], ...]]:
        formula, logged = mean.without_logs(self.measured)
        terms = {name: Slope(name, 0, False) for name in self.measured if name in formula.names}
        terms |= {f"log({name})": Slope(name, 0, True) for name in self.measured if name in logged}
        if degrees_of(formula.tree, lambda name: {"": 1} if name in terms else {})[""] != 1:
            raise ModelError(
                f"the mean {shown(mean.text)} is not linear in {listing(list(terms))}; "
                f"write it as in 2 + 0.5 * {next(iter(terms))}"
            )
        return formula, tuple(terms.items())


class DistributionRecipe:
    """How the distributions of a variable follow from constants.

    For each of its rows, `calls` has what was written, and the values of the parents it names.
    """

    def __init__(self, calls: list[tuple[Call, dict[str, Any]]], constants: Constants) -> None:
        self.calls, self.constants = calls, constants

    @property
    def formulas(self) -> list[tuple[Formula, Collection[str]]]:
        """Each formula, with those of its names that are nodes."""
        return [
            (formula, {*nodes, *dict(call.terms)})
            for call, nodes in self.calls
            for formula in call.formulas
        ]

    @cached_property
    def names(self) -> list[str]:
        """The constants that the formulas name."""
        return [n for formula, nodes in self.formulas for n in formula.names if n not in nodes]

    @cached_property
    def degrees(self) -> Degrees:
        return dict.fromkeys(base for name in self.names for base in self.constants.degrees[name])

    def arguments_at(self, values: Mapping[str, ArrayLike]) -> list[tuple[list[Any], list[Array]]]:
        """Return each row's arguments and slopes, as arrays over versions of some constants."""
        shape, changed = self.constants.versions(values, self.degrees)
        known, count = self.constants.at(changed, set(self.names)), int(np.prod(shape))

        def shaped(value: Any) -> Any:
            if isinstance(value, str):
                return value
            return np.broadcast_to(value, (count, 1, 1)).reshape(shape)

        found = [call.at(known | nodes) for call, nodes in self.calls]
        return [(list(map(shaped, a)), list(map(shaped, slopes))) for a, slopes in found]


def distributions_of(
    rows: list[Row], owners: Owners, parents: Parents, constants: Constants
) -> tuple[list[Row], Owners, DistributionRecipe | None]:
    """Work out rows of calls. One that names parents makes a row for each combination of them."""
    if not any(row.value.formulas for row in rows):
        return [row._replace(value=_distribution(row.value, {})) for row in rows], owners, None
    made, calls, places = list[Row](), [], owners.copy()
    for number, row in enumerate(rows):
        call, is_owned = row.value, owners == number
        named, index, line_of_cell = combinations_named(call.formulas, parents, is_owned)
        places[is_owned] = len(made) + line_of_cell
        if len(index) > MOST_DISTRIBUTIONS:
            raise ModelError(
                f"a formula gives {len(index):,} distributions, past the limit of "
                f"{MOST_DISTRIBUTIONS:,}; combine some parents in a node of their own"
            )
        values = {name: state_values(states) for name, states in named.names.items()}
        used = {name for formula in call.formulas for name in formula.names if name in constants}
        for states in index:
            nodes = {name: values[name][i] for name, i in zip(values, states, strict=True)}
            where = named.combination(states)
            try:
                value = _distribution(call, constants.at({}, used) | nodes)
                if isinstance(value, Distribution):
                    check_arguments(value, str(value))
            except Error as error:
                context = f"where {where}" if where else row.key and f"row {shown(row.key)}"
                raise error.under(
                    *[row.key] if row.key else [], context=str(context or "")
                ) from None
            made.append(Row(where, value) if where else row._replace(value=value))
            calls.append((call, nodes))
    return made, places, DistributionRecipe(calls, constants)


def _distribution(call: Call, values: Mapping[str, Any]) -> Any:
    arguments, coefficients = call.at(values, is_checked=True)
    numbers = tuple([a if isinstance(a, str) else float(a) for a in arguments])
    pairs = zip(call.terms, coefficients, strict=True)
    slopes = tuple([slope._replace(coefficient=float(c)) for (_, slope), c in pairs])
    return Distribution(call.family, numbers, slopes) if call.family else numbers[0]
