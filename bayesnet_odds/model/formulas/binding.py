"""Match the names in a formula to a node's parents, the node itself and the constants."""

import ast
from collections.abc import Collection, Iterable, Iterator, Mapping

import numpy as np

from bayesnet_odds.errors import ModelError
from bayesnet_odds.model.formulas.evaluation import is_text, state_positions, state_values
from bayesnet_odds.model.formulas.parsing import Formula, parse_formula
from bayesnet_odds.model.names import candidates, listing, shown, suggestion
from bayesnet_odds.model.values import matching_states


def bound_formula(
    text: str,
    nodes: Mapping[str, tuple[str, ...]],
    constants: Collection[str],
    more_states: Iterable[str] = (),
) -> Formula:
    """Read a formula, with each name spelled as one of the `nodes` or `constants` is.

    A quoted state must be a state of one of the nodes, or among `more_states`.
    """

    def spelled(name: str) -> str:
        if name in nodes or name in constants:
            return name
        if len(found := candidates(name, nodes) or candidates(name, constants)) == 1:
            return found[0]
        advice = suggestion(name, [*nodes, *constants])
        if any(name in states for states in nodes.values()):
            advice = f"a state goes in quotes, as in X == {shown(name)}"
        what = "a parent or a constant" if nodes else "a constant"
        raise ModelError(f"{shown(name)}, in the formula {shown(text)}, is not {what}; {advice}")

    formula = (Formula.of_name(text) if text in nodes else parse_formula(text)).renamed(spelled)
    if formula.states and nodes:
        named = [name for name in formula.names if name in nodes]
        states = [*more_states, *[state for name in named for state in nodes[name]]]
        for state in formula.states:
            if state not in states:
                near = listing(
                    list(map(shown, dict.fromkeys(matching_states(state, states)))), "or"
                )
                advice = f"write {near}" if near else suggestion(state, dict.fromkeys(states))
                raise ModelError(
                    f"{shown(state)}, in the formula {shown(text)}, is not a state; {advice}"
                )
    for name, value in _compared_with_literals(formula):
        own = nodes.get(name)
        if not own or not (isinstance(value, str) or is_text(state_values(own))):
            continue  # numbers may be compared with any number
        if state_positions(np.array([value]), own)[0] < 0:
            raise ModelError(
                f"{value!r}, in the formula {shown(text)}, is not a state of {name}; "
                f"{suggestion(str(value), own)}"
            )
    return formula


def _compared_with_literals(formula: Formula) -> Iterator[tuple[str, object]]:
    """Yield each name and literal that are tested for equality, as in ``X in {'a', 'b'}``."""
    for part in ast.walk(formula.tree):
        if not isinstance(part, ast.Compare):
            continue
        sides = [part.left, *part.comparators]
        for operator, left, right in zip(part.ops, sides, sides[1:], strict=False):
            if isinstance(operator, ast.Eq | ast.NotEq | ast.In | ast.NotIn):
                name, other = (left, right) if isinstance(left, ast.Name) else (right, left)
                for item in getattr(other, "elts", [other]):
                    if isinstance(name, ast.Name) and isinstance(item, ast.Constant):
                        yield name.id, item.value
