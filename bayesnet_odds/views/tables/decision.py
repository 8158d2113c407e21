"""A decision as a sheet, and as one sentence."""

import math
from collections.abc import Sequence

from bayesnet_odds.analyses.decide import Action, Decision
from bayesnet_odds.model.names import listing
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.tables.sheet import MOST_ROWS, Column, Sheet, cells, not_shown, sheet_of

_DIGITS, _MOST_DIGITS = 5, 13


def utility_words(utility: float | None, others: Sequence[float | None] = ()) -> str:
    """Write a utility, with the digits that tell it from some others.

    Examples
    --------
    >>> utility_words(-2322.5), utility_words(1 / 3), utility_words(1e6 + 0.25, [1e6])
    ('-2,322.5', '0.33333', '1,000,000.2')
    """
    if utility is None:
        return formatting.UNDEFINED
    rivals = [other for other in others if other is not None and other != utility]
    whole = len(f"{abs(utility):.0f}")
    for digits in range(max(_DIGITS, whole if whole <= _MOST_DIGITS else 0), _MOST_DIGITS + 1):
        words = f"{utility:,.{digits}g}"
        if all(words != f"{other:,.{digits}g}" for other in rivals):
            break
    return words


def action_words(names: Sequence[str], conjunction: str = "or") -> str:
    return listing([f"“{name}”" for name in names], conjunction, most=4)


@sheet_of.register
def decision_sheet(result: Decision) -> Sheet:
    """One row for each action, best first."""
    listed = result.actions[:MOST_ROWS]
    utilities = [action.utility for action in listed]
    rows = [
        cells(
            action.name,
            utility_words(action.utility, utilities),
            *map(utility_words, (action.utility_h1, action.utility_h2)),
            _range_words(action),
        )
        for action in listed
    ]
    columns = [Column("Action", "left"), Column("Expected utility"), Column("If H1")]
    columns += [Column("If H2"), Column("Best at prior odds", "left")]
    notes = [*not_shown(len(result.actions) - len(listed)), *result.notes]
    case, conclusion = result.case, [decision_sentence(result)]
    sheet = Sheet(columns, rows, conclusion, notes, [], case.title, wording.question(case))
    if not result.has_ranges:
        return sheet.with_columns([0, 1])
    return sheet.with_columns([0, 2, 3, 4]) if None in utilities else sheet


def _range_words(action: Action) -> str:
    if action.log10_prior_odds is None:
        return "never"
    low, high = action.log10_prior_odds
    if math.isinf(low):
        return "always" if math.isinf(high) else f"below {formatting.odds(high)}"
    if math.isinf(high):
        return f"above {formatting.odds(low)}"
    return f"from {formatting.odds(low)} to {formatting.odds(high)}"


def decision_sentence(result: Decision) -> str:
    """Say which action is best, and what would change that."""
    sentence = _best(result) if result.best else _by_odds(result)
    return f"By an estimate, {sentence}" if result.standard_error else f"T{sentence[1:]}"


def _best(result: Decision) -> str:
    if result.best[1:]:
        return f"the actions {action_words(result.best, 'and')} tie for best."
    lead, weight = f"the best action is {action_words(result.best)}", result.switch_weight
    if weight is not None:
        side, rival = "H1" if weight > 0 else "H2", action_words(result.switch_to)
        factor = formatting.times(weight)
        return f"{lead}; a further factor of {factor} towards {side} would make it {rival}."
    if result.has_ranges and result.actions[1:]:
        return f"{lead}, and no further evidence for H1 or H2 would change that."
    return f"{lead}."


def _by_odds(result: Decision) -> str:
    names: dict[str, list[str]] = {}
    for action in result.actions:
        if action.log10_prior_odds:
            names.setdefault(_range_words(action), []).append(action.name)
    if "always" in names:
        return f"the best action is {action_words(names['always'])}, if one of H1 and H2 is true."
    parts = [f"{action_words(some)} {odds}" for odds, some in names.items()]
    return f"the best action depends on the prior odds of H1 to H2: {listing(parts, most=4)}."
