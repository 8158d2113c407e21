"""Constants: numbers, rows, formulas and counts from studies, which a network's rows may name."""

import graphlib
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bayesnet_odds.errors import Error, Faults, ModelError
from bayesnet_odds.model.formulas.binding import bound_formula
from bayesnet_odds.model.formulas.degrees import Degrees, degrees_of, highest
from bayesnet_odds.model.formulas.evaluation import Evaluation, RowValue, is_text, state_values
from bayesnet_odds.model.formulas.parsing import Formula, looks_like_formula
from bayesnet_odds.model.frozen import Array, FrozenDict, freeze
from bayesnet_odds.model.names import Names, as_name, candidates, fold, match, repeated, shown
from bayesnet_odds.model.numbers import parse_count, parse_number

NAME = re.compile(r"\s*[^\W\d][\w .-]*")
"""What can name a constant."""

KEYS = ("label", "value", "counts", "pseudo_count", "note")


@dataclass(frozen=True)
class Constant:
    """One constant, as it was `written`.

    Attributes
    ----------
    entries
        One for a number, or one for each place in a row: its digits, or a formula.
    states
        Of a row that is keyed by state. A row over yes and no counts as the number P(yes).
    parameters
        Of a constant with counts: those of its Dirichlet distribution, in the order of `states`.
    """

    written: Any = field(compare=False)
    entries: tuple[str | Formula, ...]
    is_row: bool = False
    states: tuple[str, ...] = ()
    parameters: tuple[float, ...] | None = None
    label: str | None = None
    note: str | None = None

    @property
    def formulas(self) -> list[Formula]:
        return [entry for entry in self.entries if isinstance(entry, Formula)]


class _Summary:
    """The value of a constant with counts or formulas, which remembers the constant.

    So ``{**network.constants}`` is the same model, and not that with every mean plugged in.
    """

    name: str
    written: Any


class _Number(_Summary, float):
    pass


class _List(_Summary, tuple[float, ...]):
    pass


class _Row(_Summary, FrozenDict[str, float]):
    def __reduce__(self) -> Any:
        return *super().__reduce__(), vars(self)


def as_written(constants: Mapping[str, Any]) -> dict[str, Any]:
    """Where a value from `Network.constants` is under its own name, put back its definition."""
    return {
        name: value.written if isinstance(value, _Summary) and value.name == name else value
        for name, value in constants.items()
    }


class Constants(FrozenDict[str, Any]):
    """The value of each constant: a number, a row (a mapping by state, or a tuple) or a state.

    A constant with counts has its posterior mean. `definitions` keeps how each was written.
    A *base* constant is one that names no other.
    """

    def __init__(self, definitions: Mapping[str, Constant]) -> None:
        self.definitions = FrozenDict(definitions)
        self.values_in_formulas: dict[str, Any] = {}
        self.degrees: dict[str, Degrees] = {}
        for name in _in_order(definitions):
            constant = definitions[name]
            try:
                self.values_in_formulas[name] = _worked_out(constant, self.values_in_formulas, True)
            except Error as error:
                raise _in_constant(error, name) from None
            uses = [degrees_of(f.tree, self.degrees.__getitem__) for f in constant.formulas]
            self.degrees[name] = highest(uses) or {name: 1}
        values = self.values_in_formulas
        super().__init__({name: _value(name, c, values[name]) for name, c in definitions.items()})

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return type(self), (dict(self.definitions),)

    @cached_property
    def names(self) -> Names:
        return Names(self)

    def digits(self, name: str) -> str:
        """Return a number in the digits in which it was written, so that 1 less it is exact."""
        if not isinstance(self[name], float):
            kind = "a state" if isinstance(self[name], str) else "a whole row"
            raise ModelError(f"the constant {name} is {kind}; name one that is a number here")
        entry = self.definitions[name].entries[0]
        return entry if isinstance(entry, str) else repr(self[name])

    def states(self, name: str) -> tuple[str, ...]:
        """Return the states of a row, or none."""
        return getattr(self.values_in_formulas[name], "states", self.definitions[name].states)

    def degrees_in(self, formula: Formula, nodes: Collection[str] = ()) -> Degrees:
        """Return a formula's degree in each base constant. Some of its names may be `nodes`."""
        return degrees_of(formula.tree, lambda name: {} if name in nodes else self.degrees[name])

    def versions(
        self, values: Mapping[str, ArrayLike], used: Collection[str]
    ) -> tuple[tuple[int, ...], dict[str, Array]]:
        """Broadcast versions of the `used` constants; return their shape, and each on one axis."""
        arrays = {name: np.asarray(values[name], dtype=float) for name in used if name in values}
        tails = {n: () if isinstance(self[n], float) else a.shape[-1:] for n, a in arrays.items()}
        heads = [array.shape[: array.ndim - len(tails[name])] for name, array in arrays.items()]
        shape = np.broadcast_shapes((1,), *heads)
        return shape, {
            name: np.broadcast_to(array, shape + tails[name]).reshape(-1, *tails[name])
            for name, array in arrays.items()
        }

    def at(self, changed: Mapping[str, Array], names: Collection[str]) -> dict[str, Any]:
        """Work out some constants, with base constants `changed` to arrays of versions.

        A version is on the first axis. Two axes of length 1 follow it, for rows and states.
        """
        values: dict[str, Any] = {}
        pending = list(names)
        while pending:
            name = pending.pop()
            value, constant = self.values_in_formulas[name], self.definitions[name]
            if name in changed:
                new = changed[name][:, None, None]
                value = value._replace(numbers=new) if isinstance(value, RowValue) else new
            elif not changed.keys().isdisjoint(self.degrees[name]):
                if needed := [n for f in constant.formulas for n in f.names if n not in values]:
                    pending += [name, *needed]
                    continue
                value = _worked_out(constant, values, False)
            values[name] = value
        return values


def parse_constants(written: object) -> Constants:
    """Read the ``constants`` of a file or of a `Network`."""
    if isinstance(written, Constants):
        return written
    return Constants(parse_definitions(written))


def parse_definitions(written: object) -> dict[str, Constant]:
    if not isinstance(written, Mapping | None):
        raise ModelError(f"constants is {shown(written)}; write each as NAME: 0.05", "constants")
    definitions, faults = {}, Faults()
    names = Names(name for name in written or () if isinstance(name, str))
    for name, value in as_written(written or {}).items():
        with faults:
            try:
                _check_name(name)
                definitions[name] = parse_constant(value, names)
            except Error as error:
                raise _in_constant(error, name) from None
    faults.raise_any()
    return definitions


def _check_name(name: object) -> None:
    """A number in a template is named by its node and then its row, in brackets."""
    if not isinstance(name, str) or not NAME.fullmatch(re.sub(r"(?s)\[.*\](_\d+)?\Z", "", name)):
        raise ModelError("the name must start with a letter and hold no symbols; change it")


def is_described(written: object) -> bool:
    """Tell a constant with keys such as ``value`` and ``label`` from a row by state."""
    return isinstance(written, Mapping) and ("value" in written or "counts" in written)


def in_place_of(new: Any, old: Any) -> Any:
    """Fit a constant to the one that it replaces. It keeps the label, but not the old source."""
    if is_described(old) and "label" in old:
        fields = new if is_described(new) else {"value": new}
        new = fields if "label" in map(fold, fields) else {"label": old["label"], **fields}
    return _in_order_of(new, old)


def _in_order_of(new: Any, old: Any) -> Any:
    """List a replaced row's states as the old one did, as tables may go by their places."""
    if is_described(old):
        old = old.get("counts", old.get("value"))
    if is_described(new):
        return {key: _in_order_of(part, old) for key, part in new.items()}
    if not isinstance(new, Mapping) or not isinstance(old, Mapping):
        return new
    keys, order = {str(key): key for key in new}, list(map(str, old))
    if sorted(map(str, new)) != sorted(order):
        return new
    return {keys[state]: new[keys[state]] for state in order}


def parse_constant(written: Any, names: Collection[str]) -> Constant:
    """Read one constant, whose formulas may use `names`."""
    written = freeze(written.tolist() if isinstance(written, np.ndarray) else written)
    fields = {"value": written}
    if is_described(written):
        fields = {match(k, KEYS, "a key of a constant", ModelError): v for k, v in written.items()}
    if "value" in fields and fields.keys() & {"counts", "pseudo_count"}:
        raise ModelError("a value takes no counts or pseudo_count; keep the value or the counts")
    if "counts" in fields:
        constant = _from_counts(fields["counts"], fields.get("pseudo_count", 1))
    else:
        constant = _from_value(fields["value"], names)
    label, note = (
        None if fields.get(key) is None else as_name(fields[key], f"the {key}", ModelError)
        for key in ("label", "note")
    )
    return replace(constant, written=written, label=label, note=note)


def _from_value(value: object, names: Collection[str]) -> Constant:
    def entry(written: object) -> str | Formula:
        if isinstance(written, str) and NAME.fullmatch(written):
            if len(found := candidates(written, names)) == 1:
                return Formula.of_name(found[0])
            return bound_formula(written, {}, names)
        if looks_like_formula(written):
            return bound_formula(str(written), {}, names)
        return str(parse_number(written, ModelError, signed=True))

    if isinstance(value, Mapping):
        return _row(_states(value), tuple(map(entry, value.values())))
    if isinstance(value, tuple):
        return Constant(None, tuple(map(entry, value)), is_row=True)
    return Constant(None, (entry(value),))


def _from_counts(counts: object, pseudo_count: object) -> Constant:
    if not isinstance(counts, Mapping) or len(counts) < 2:
        raise ModelError("counts needs two states or more; write them as in {yes: 3, no: 17}")
    added = parse_count(pseudo_count, ModelError)
    parameters = [parse_count(count, ModelError) + added for count in counts.values()]
    if float(total := sum(parameters)) < 1e-30:
        raise ModelError("every count is 0, or nearly; give a pseudo_count above 0")
    row = _row(_states(counts), tuple([str(parameter / total) for parameter in parameters]))
    by_state = dict(zip(_states(counts), map(float, parameters), strict=True))
    return replace(row, parameters=tuple([by_state[state] for state in row.states]))


def _states(row: Mapping[Any, Any]) -> tuple[str, ...]:
    states = tuple([as_name(state, "a state", ModelError) for state in row])
    if (twice := repeated(states)) is not None:
        raise ModelError(f"the state {shown(twice)} comes twice; keep one")
    return states


def _row(states: tuple[str, ...], entries: tuple[str | Formula, ...]) -> Constant:
    """Make a row or, of one over yes and no, the number P(yes)."""
    if len(states) != 2 or not (candidates(True, states) and candidates(False, states)):
        return Constant(None, entries, True, states)
    if not state_values(states)[0]:
        states, entries = states[::-1], entries[::-1]
    if any(isinstance(entry, Formula) for entry in entries):
        raise ModelError("a row over yes and no cannot hold formulas; give only the one for yes")
    _check_sum(np.array(list(map(float, map(str, entries)))), 1e-12)
    return Constant(None, entries[:1], False, states)


def _check_sum(numbers: Array, slack: float) -> None:
    if not numbers.size or numbers.min() < 0:
        raise ModelError("a row holds probabilities; give one from 0 to 1 for each state")
    if abs(numbers.sum() - 1) > slack:
        raise ModelError(f"the probabilities sum to {numbers.sum():.12g}; make them sum to 1")


def _worked_out(constant: Constant, values: Mapping[str, Any], is_checked: bool) -> Any:
    results = []
    for entry in constant.entries:
        if isinstance(entry, str):
            results.append(np.asarray(float(entry)))
            continue
        evaluation = Evaluation(entry, values)
        results.append(result := evaluation.numbers() if constant.is_row else evaluation.result)
        is_number = not isinstance(result, RowValue) and not is_text(np.asarray(result))
        if is_checked and is_number and not np.isfinite(result):
            raise evaluation.fault(evaluation.cause, "change it")
    if not constant.is_row:
        return results[0]
    numbers = np.stack(np.broadcast_arrays(*results), axis=-1) if results else np.empty(0)
    if is_checked:
        _check_sum(numbers, 0.01 + 1e-12)
    return RowValue(constant.states, numbers)


def _value(name: str, constant: Constant, in_formulas: Any) -> Any:
    if not isinstance(in_formulas, RowValue):
        value = in_formulas.item()
    elif in_formulas.states:
        value = FrozenDict(zip(in_formulas.states, in_formulas.numbers.tolist(), strict=True))
    else:
        value = tuple(in_formulas.numbers.tolist())
    summary = {float: _Number, tuple: _List, FrozenDict: _Row}.get(type(value))
    if summary and (constant.parameters or constant.formulas):
        value = summary(value)
        value.name, value.written = name, constant.written
    return value


def _in_order(definitions: Mapping[str, Constant]) -> list[str]:
    """Put each constant after those that it names."""
    needs = {name: [n for f in c.formulas for n in f.names] for name, c in definitions.items()}
    if not any(needs.values()):
        return list(needs)
    try:
        return list(graphlib.TopologicalSorter(needs).static_order())
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        raise ModelError(
            f"the constants {' -> '.join(cycle)} form a cycle; give one of them a number",
            *("constants", cycle[0]),
        ) from None


def _in_constant(error: Error, name: Any) -> Error:
    return error.under("constants", name, context=f"in the constant {name}")
