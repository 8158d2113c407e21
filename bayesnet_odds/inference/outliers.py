"""Readings that lie far from all that the model expects, as a slip in typing or in units would."""

import math

from bayesnet_odds.model.case import Case
from bayesnet_odds.model.node import Node

FAR = 6
"""In standard deviations."""

Range = tuple[float, float]
_ANY = -math.inf, math.inf


def far_readings(case: Case) -> list[str]:
    """Return the normal and lognormal measurements whose readings are far out in every row.

    A parent that was not read, or is far out itself, may be anywhere in its own range.
    """
    network, findings = case.network, case.findings
    linked = [network.nodes[place].name for place in network.linked_measurements]
    far, ranges = [], dict[str, Range]()
    for name in dict.fromkeys([*linked, *findings]):
        node, reading = network.nodes[network.names[name]], findings.get(name)
        if not node.definition.is_measured:
            continue
        low, high = ranges[name] = _range_of(node, ranges)
        if isinstance(reading, float) and (reading > 0 or node.rows[0].name == "normal"):
            value = math.log(reading) if node.rows[0].name == "lognormal" else reading
            if low <= value <= high:
                ranges[name] = value, value
            else:
                far.append(name)
    return far


def _range_of(node: Node, ranges: dict[str, Range]) -> Range:
    """Return where a reading, or its logarithm, may well lie."""
    lows, highs = [], []
    for row in node.rows:
        if (
            row.name not in ("normal", "lognormal")
            or row.name != node.rows[0].name
            or row.parameter
        ):
            return _ANY
        mean, sd = row.arguments
        ends = [
            sorted(slope.coefficient * end for end in ranges[slope.parent])
            for slope in row.slopes
            if slope.coefficient
        ]
        lows.append(mean - FAR * sd + sum(low for low, _ in ends))
        highs.append(mean + FAR * sd + sum(high for _, high in ends))
    return (min(lows), max(highs)) if all(map(math.isfinite, lows + highs)) else _ANY
