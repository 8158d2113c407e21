"""The odds at which each action is best, for the choices of findings that a reader can make."""

import itertools
import math
from collections.abc import Sequence

from bayesnet_odds.analyses.decide import Decision, decision_within
from bayesnet_odds.analyses.decompose import decompose
from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.analyses.report.extras import if_possible

Ranges = list[tuple[str, float, float]]
"""The actions that are ever best, each with its lowest and highest log10 posterior odds."""

ALWAYS = "always"
_EVERY_CHOICE_UP_TO, _SINGLE_CHOICES_UP_TO = 5, 20  # steps


def action_ranges(result: Decomposition, decision: Decision, seconds: float) -> dict[str, Ranges]:
    """Return the ranges by the steps that are off, as in ``"0,2"``.

    If each hypothesis settles every utility, no finding can move the ranges, and one entry serves
    `ALWAYS`. Otherwise each choice needs a decision of its own, and only some choices get one.
    """
    case, names = result.case, list(result.case.steps)
    if not decision.has_ranges or decision.standard_error:
        return {}

    def without(off: Sequence[int]) -> Ranges | None:
        dropped = {node for step in off for node in case.steps[names[step]]}
        rest = decompose(case.without_findings(dropped), memory=result.memory)
        found = decision_within(rest, seconds)
        return _posterior_ranges(found, rest.weight) if found else None

    def each_choice() -> dict[str, Ranges | None]:
        if all(set(case.actions.nodes) <= event.fixed.keys() for event in case.hypotheses):
            return {ALWAYS: without(range(len(names)))}
        most = len(names) if len(names) <= _EVERY_CHOICE_UP_TO else 1
        sizes = range(1, most + 1) if len(names) <= _SINGLE_CHOICES_UP_TO else ()
        choices = [off for n in sizes for off in itertools.combinations(range(len(names)), n)]
        return {",".join(map(str, off)): without(off) for off in choices}

    found = {"": _posterior_ranges(decision, result.weight)}
    others = if_possible(seconds, each_choice) or {}
    return found | {key: ranges for key, ranges in others.items() if ranges}


def _posterior_ranges(decision: Decision, weight: float) -> Ranges:
    """List the actions in the case's order. After an exclusion, every range is endless already."""
    spans = {action.name: action.log10_prior_odds for action in decision.actions}
    shift = weight if math.isfinite(weight) else 0.0
    return [
        (name, span[0] + shift, span[1] + shift)
        for name in decision.case.actions
        if (span := spans[name])
    ]
