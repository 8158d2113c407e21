"""A diagnosis in plain sentences, and as a sheet."""

import math
from collections.abc import Callable

from bayesnet_odds.analyses.diagnose import Diagnosis, Pair
from bayesnet_odds.analyses.shapley import Shares
from bayesnet_odds.inference.d_separation import SharedConstant, are_common_causes
from bayesnet_odds.inference.notes import constant_words, step_name, subject_words
from bayesnet_odds.model.names import counted, listing
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.numbers import direction
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.tables.sheet import (
    STEP_COLUMNS,
    Column,
    Sheet,
    cells,
    factor_cell,
    largest,
    leaning,
    sheet_of,
    step_cells,
)

_MOST_PAIRS = 8
_MULTIPLYING = "Multiplying the findings one by one"


def error_sentence(naive: float, true: float) -> str:
    """Say how wrong it is to treat the findings as independent."""
    if math.isinf(true):
        loser = "H1" if true < 0 else "H2"
        if math.isinf(naive):
            return f"The evidence rules out {loser}, whether or not the findings are independent."
        return f"{_MULTIPLYING} misses that together they rule out {loser}."
    if not leaning(true - naive):
        return f"{_MULTIPLYING} gives the true factor, {formatting.factor(true)}."
    if direction(naive) * direction(true) < 0:
        return f"{_MULTIPLYING} points the wrong way."
    verb = "overstates" if abs(naive) > abs(true) else "understates"
    return f"{_MULTIPLYING} {verb} the evidence {formatting.roughly(true - naive)} times."


def pair_sentence(pair: Pair) -> str:
    """Say how two steps interact, and through what."""
    case = pair.case
    a, b = step_name(case, pair.a), step_name(case, pair.b)
    lead, nodes = f"{a} and {b} are {pair.kind}", pair.through
    named = [_through_words(case.network, name, subject_words) for name in nodes]
    through, ends = listing(named, most=4), (case.steps[pair.a], case.steps[pair.b])
    if pair.kind == "redundant" and nodes and are_common_causes(case.network, nodes, *ends):
        return f"{lead}: both come through {through}."
    # Of opposing steps, the interaction adds to the one whose side it is on.
    other, stronger = (b, a) if pair.interaction * pair.a_alone > 0 else (a, b)
    silent, weaker = (b, a) if direction(pair.a_alone) else (a, b)
    effect = {
        "reversing": "one changes sides once the other is known",
        "opposing": f"they point opposite ways, and {other} strengthens {stronger}",
        "synergistic": "they say more together than apart",
        "redundant": "they point the same way, and say less together than apart",
        "undercutting": f"{silent} says nothing alone, but weakens {weaker}",
    }[pair.kind]
    return f"{lead}: {effect}. They are linked through {through or _link(pair)}."


def _through_words(network: Network, name: str, node_words: Callable[[Node], str]) -> str:
    """Name a node, or a constant by its label."""
    if isinstance(name, SharedConstant):
        return constant_words(network, name)
    return node_words(network[name])


def _link(pair: Pair) -> str:
    """Say what ties two steps that no other nodes can separate."""
    graph, steps = pair.case.network.graph, pair.case.steps
    a, b = set(steps[pair.a]), set(steps[pair.b])
    below_a, below_b = ({child for node in nodes for child in graph.succ[node]} for nodes in (a, b))
    if below_a & b or below_b & a:
        return "a direct arrow"
    return "a common effect" if below_a & below_b else "the hypotheses"


def visible_pairs(result: Diagnosis) -> list[Pair]:
    """Return the pairs whose interaction does not show as 1.00."""
    return [pair for pair in result.pairs if leaning(pair.interaction)]


def sentences(result: Diagnosis) -> list[str]:
    """Say how wrong independence would be, why, and where the weight lies."""
    if len(result.steps) < 2:
        return [wording.verdict(result.decomposition), "Double counting takes two findings."]
    return [
        error_sentence(result.naive_weight, result.weight),
        *map(pair_sentence, visible_pairs(result)[:1]),
        *_comparison(result),
        *_remainder(result),
        *_spread(result),
    ]


def _comparison(result: Diagnosis) -> list[str]:
    if not leaning(result.gap) or math.isinf(result.weight):
        return []
    naive, true = (
        formatting.factor(w, result.case.scale) for w in (result.naive_weight, result.weight)
    )
    if result.changes_band or result.changes_direction:
        sides = {1: " for H1", -1: " for H2", 0: ""}
        return [
            f"Independence would give {naive} ({result.naive_strength}"
            f"{sides[direction(result.naive_weight)]}) where the model gives "
            f"{true} ({result.strength}{sides[direction(result.weight)]})."
        ]
    return [
        f"Independence would give {naive} where the model gives {true}; both are {result.strength}."
    ]


def _remainder(result: Diagnosis) -> list[str]:
    gap, rest = result.gap, result.unexplained
    if gap is None or rest is None or math.isinf(gap) or not leaning(rest):
        return []
    if not visible_pairs(result):
        return ["No pair explains this: it takes three or more findings together."]
    return [
        f"Of the correction of {formatting.factor(gap)}, "
        f"pairs give {formatting.factor(gap - rest)} "
        f"and three or more findings together give {formatting.factor(rest)}."
    ]


def _spread(result: Diagnosis) -> list[str]:
    lines = []
    if result.dominant is not None:
        lines.append(f"{step_name(result.case, result.dominant)} does most of the work.")
    elif leaning(result.weight) and math.isfinite(result.weight):
        lines.append("No one finding dominates: several add up.")
    if 1 < len(result.clusters) < len(result.steps):
        numbers = {step.name: str(number) for number, step in enumerate(result.steps, 1)}
        tied = [listing([numbers[n] for n in c], most=6) for c in result.clusters if c[1:]]
        more = f"; and {counted(len(tied) - 4, 'more set')}" if tied[4:] else ""
        lines.append(
            f"The steps form {len(result.clusters)} independent clusters, whose factors do "
            f"multiply. Keep together steps {'; '.join(tied[:4])}{more}."
        )
    return lines


@sheet_of.register
def diagnosis_sheet(result: Diagnosis, shares: Shares | None = None) -> Sheet:
    """One row for each step, then the largest pairs."""
    case = result.case
    weights = [
        [*step[1:], *([shares.weights[step.name]] if shares else [])] for step in result.steps
    ]
    rows = [
        [*step_cells(case, step.name, number), *map(factor_cell, row)]
        for number, (step, row) in enumerate(zip(result.steps, weights, strict=True), 1)
    ]
    rows = largest(rows, (max(abs(weight or 0) for weight in row) for row in weights))
    if rows[1:]:
        naive, true = (factor_cell(w, case.scale) for w in (result.naive_weight, result.weight))
        rows.append(cells("", "multiplied", naive, true, ""))
        if shares:
            rows[-1].append(true)
    headings = ["Alone", "In order", "Last"]
    headings += ["Shapley, estimated" if shares.estimated else "Shapley"] if shares else []
    columns = [*STEP_COLUMNS, *map(Column, headings)]
    parts = [pairs(result)] if visible_pairs(result) else []
    heading = wording.question(case)
    return Sheet(columns, rows, sentences(result), result.notes, parts, case.title, heading)


def pairs(result: Diagnosis) -> Sheet:
    """One row for each of the largest pairs."""
    case, visible = result.case, visible_pairs(result)

    def words(nodes: list[str]) -> str:
        named = [
            n if n in case.groups else _through_words(case.network, n, wording.node_words)
            for n in nodes
        ]
        return listing(named, most=3)

    rows = []
    for pair in visible[:_MOST_PAIRS]:
        correction, through = factor_cell(pair.interaction), words(pair.through) or _link(pair)
        rows.append(cells(words([pair.a]), words([pair.b]), correction, pair.kind, through))
    which = (
        f"The {len(rows)} largest of {len(visible):,} pairs" if visible[len(rows) :] else "Pairs"
    )
    columns = [Column("Finding", "left"), Column("With", "left"), Column("Correction")]
    columns += [Column("Kind", "left"), Column("Through", "left")]
    heading = f"{which}, with the correction to the product of their two factors:"
    return Sheet(columns, rows, heading=[heading])
