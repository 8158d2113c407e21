"""The marks of a drawing, as Graphviz's HTML-like labels."""

import functools
import html
import math
import re
import textwrap
from collections.abc import Callable, Iterable, Sequence

from bayesnet_odds.analyses.query import Posteriors
from bayesnet_odds.inference.logarithms import probability
from bayesnet_odds.model.names import counted
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.numbers import direction
from bayesnet_odds.model.scales import Scale
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.tables.sheet import Bar, leaning
from bayesnet_odds.views.theme import COLOURS, GAUGE, INK, MUTED, TRACK, WHITE

_HALF = 56  # points on each side of a bar's axis
_MOST_STATES = 3
_ENTITY = re.compile(r"&(?=#?\w*;)")
_SIDE_COLOURS = {"h1": COLOURS[1], "h2": COLOURS[-1], None: GAUGE}

Columns = dict[str | None, list[float]]
"""The logits of a node's states, by the hypothesis that is taken as true, if any."""


def text(
    words: str, size: float = 11, colour: str = INK, bold: bool = False, width: int = 24
) -> str:
    """Set a user's words, wrapped to lines of even length and at most `width` characters."""
    words = wording.printable(words)
    width = max(width, min(30, max(map(len, words.split()), default=0)))  # keep names whole
    wrap = functools.partial(textwrap.wrap, words, max_lines=12, break_on_hyphens=False)
    lines = wrap(width) or [" "]
    if lines[1:]:
        narrowest = max(len(words) // len(lines), *map(len, " ".join(lines).split()))
        lines = next((w for n in range(narrowest, width) if len(w := wrap(n)) == len(lines)), lines)
    # Graphviz expands \N and the like even here, and in SVG it lets an entity through.
    escaped = [html.escape(_ENTITY.sub("&\u2060", line.replace("\\", "\\\\"))) for line in lines]
    start, end = ("<b>", "</b>") if bold else ("", "")
    rows = [f'<font point-size="{size}" color="{colour}">{start}{e}{end}</font>' for e in escaped]
    return table(map(cell, rows), 0) if rows[1:] else rows[0]


def cell(content: str = "", /, **attributes: object) -> str:
    return _element("td", content, attributes)


def table(rows: Iterable[str], padding: int = 1, spacing: int = 0, /, **attributes: object) -> str:
    plain = {"border": 0, "cellpadding": padding, "cellspacing": spacing}
    return _element("table", "".join(f"<tr>{row}</tr>" for row in rows), plain | attributes)


def _element(tag: str, content: str, attributes: dict[str, object]) -> str:
    settings = "".join(f' {name}="{value}"' for name, value in attributes.items())
    return f"<{tag}{settings}>{content}</{tag}>"


def stack(*parts: str, padding: int = 1) -> str:
    """Put parts one under another."""
    return table([cell(part) for part in parts if part], padding)


def pair(left: str, right: str) -> str:
    """Put two parts side by side, touching however much the table is stretched."""
    return table([cell(left, align="right") + cell(right, align="left")], 2)


def strip(blocks: Sequence[tuple[int, str]], height: int) -> str:
    """Draw (width, colour) blocks. Only cells of fixed size in a table of fixed size keep it."""
    cells = [
        cell(width=width, height=height, fixedsize="true", bgcolor=colour)
        for width, colour in blocks
        if width
    ]
    total = sum(width for width, _ in blocks)
    return table(["".join(cells)], 0, width=total, height=height, fixedsize="true")


def weight_bar(bar: Bar) -> str:
    """Draw a weight to the left of an axis for H2, and to the right for H1."""
    length = round(min(1, abs(bar.length)) * _HALF)
    blocks = [(_HALF, TRACK), (1, INK), (length, COLOURS[bar.sign]), (_HALF - length, TRACK)]
    drawn = strip(blocks if bar.sign > 0 else blocks[::-1], 9)
    if math.isfinite(bar.length):
        return drawn
    arrow = text("▶" if bar.sign > 0 else "◀", 14, COLOURS[bar.sign])
    cells = [cell(width=14), cell(drawn), cell(arrow, width=14)]
    return table(["".join(cells if bar.sign > 0 else cells[::-1])], 0)


def factor_text(weight: float | None, scale: Scale) -> str:
    """Set a factor, with the hypothesis that it favours."""
    if weight is None:
        return text("no factor: comes after the exclusion", 9, MUTED)
    sign = leaning(weight)
    number = text(formatting.factor(weight, scale), 15, COLOURS[sign], bold=True)
    neither = "negligible" if direction(weight) else "no weight"
    side = text({1: "favours H1", -1: "favours H2", 0: neither}[sign], 10, COLOURS[sign])
    return number if math.isinf(weight) else pair(number, side)


def badge(number: int) -> str:
    size = {"width": 12 + 8 * len(str(number)), "height": 20, "fixedsize": "true"}
    digits = cell(text(str(number), 10, WHITE, bold=True), **size)
    return table([digits], 0, 0, bgcolor=INK, style="rounded", **size)


def step_heading(badge: str, words: str) -> str:
    """Set a step's badge beside its name."""
    name = cell(text(words, 12, bold=True, width=20), width=2 * _HALF - 22, align="left")
    return table([cell(badge) + name], 0, 3)


def known(words: str, value: str) -> str:
    return stack(text(words, 11, bold=True), text(value))


def unobserved(
    node: Node, words: str, posteriors: Posteriors | None, wrap: Callable[[str], str] = str
) -> str:
    if columns := probability_columns(node.name, posteriors):
        return stack(text(words), wrap(_state_bars(node, columns)))
    detail = "" if node.is_discrete else text(node.definition.values_words(3), 9, MUTED)
    return stack(text(words), detail)


def probability_columns(node: str, posteriors: Posteriors | None) -> Columns:
    """Return a node's probabilities or, if a prior is missing, those under each hypothesis."""
    if posteriors is None or node not in posteriors:
        return {}
    shown = [posteriors] if posteriors.logits(node) else posteriors.sides
    return {each.hypothesis: logits for each in shown if (logits := each.logits(node))}


def _state_bars(node: Node, columns: Columns) -> str:
    """Draw the probabilities of a node's likeliest states, with the likeliest in each column."""
    count = len(node.states)
    orders = [sorted(range(count), key=lambda i: -logits[i]) for logits in columns.values()]
    ranked = list(dict.fromkeys(i for places in zip(*orders, strict=True) for i in places))
    most = _MOST_STATES if count <= _MOST_STATES else _MOST_STATES - 1
    width, rows = 32 if len(columns) == 1 else 22, []
    if named := [side for side in columns if side]:
        headings = (text(f"under {s.upper()}", 9, _SIDE_COLOURS[s], bold=True) for s in named)
        rows.append(cell() + "".join(cell(heading, colspan=2) for heading in headings))
    for position in sorted(ranked[:most]):
        name = text(wording.state_words(node, node.states[position]), 9, MUTED, width=18)
        row = cell(name, align="right")
        for side, logits in columns.items():
            length = round(width * (probability(logits[position]) or 0))
            gauge = strip([(length, _SIDE_COLOURS[side]), (width - length, TRACK)], 6)
            share = text(formatting.percent(logits[position]), 9, MUTED)
            row += cell(gauge, width=width + 6) + cell(share, align="left")
        rows.append(row)
    if ranked[most:]:
        others = text(counted(count - most, "other state"), 8, MUTED)
        rows.append(cell(others, colspan=1 + 2 * len(columns)))
    return table(rows, 0, 2)
