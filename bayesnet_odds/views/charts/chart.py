"""Charts on Matplotlib: their common look, and an axis of factors."""

import io
import itertools
import math
import textwrap
import threading
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from bayesnet_odds.errors import Error
from bayesnet_odds.views import formatting
from bayesnet_odds.views.picture import Picture
from bayesnet_odds.views.theme import FAINT, GRID, INK, MUTED
from bayesnet_odds.views.wording import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WIDTH = 8.6
"""Inches."""

_STYLE: Any = {
    "font.size": 10,
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "bayesnet-odds",
    "pdf.fonttype": 42,
    "text.color": INK,
    "axes.edgecolor": FAINT,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": FAINT,
    "ytick.color": FAINT,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
}
_NO_DATE = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}, "png": {}}
_LOCK = threading.Lock()  # Matplotlib's settings are global


@dataclass(frozen=True, repr=False)
class Chart(Picture):
    """`paint` draws in `height` inches, between a title with its lead and a caption."""

    paint: Callable[["Figure"], None]
    height: float
    title: str | None
    lead: Sequence[str]
    caption: Sequence[str] = ()

    def render(self, kind: str) -> bytes:
        if kind not in _NO_DATE:
            raise Error("a chart has no such form; use .svg, .png or .pdf")
        import matplotlib.style

        output = io.BytesIO()
        with _LOCK, matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
            self._figure().savefig(output, format=kind, dpi=170, metadata=_NO_DATE[kind])
        return output.getvalue()

    def _figure(self) -> "Figure":
        from matplotlib.figure import Figure

        above = [
            *[(line, 15, "bold", INK) for line in lines(self.title or "", 62, 3)],
            *[(line, 11, "bold", INK) for text in self.lead[:1] for line in lines(text, 84, 4)],
            *[(line, 10, "normal", INK) for text in self.lead[1:] for line in lines(text, 104, 3)],
        ]
        below = [
            (line, 8.5, "normal", MUTED) for text in self.caption for line in lines(text, 125, 4)
        ]
        top, bottom = (0.2 + sum(line[1] for line in block) / 48 for block in (above, below))
        total = top + self.height + bottom
        figure = Figure((WIDTH, total))
        figure.set_layout_engine(
            "constrained", rect=(0.015, bottom / total, 0.965, self.height / total)
        )
        for y, block in ((total - 0.15, above), (bottom - 0.08, below)):
            for words, size, weight, colour in block:
                figure.text(
                    0.022, y / total, words, size=size, weight=weight, color=colour, va="top"
                )
                y -= size / 48
        self.paint(figure)
        return figure


def lines(text: str, width: int, most: int) -> list[str]:
    return textwrap.wrap(printable(text), width, max_lines=most, placeholder="…")


def label(text: str, width: int, most: int = 3) -> str:
    return "\n".join(lines(text, width, most))


def padded(weights: Iterable[float | None], margin: float = 0.15) -> tuple[float, float]:
    """Return the limits of an axis that holds the finite weights, and at least a factor of 2."""
    finite = [w for w in weights if w is not None and math.isfinite(w)] or [0.0]
    middle, span = (max(finite) + min(finite)) / 2, max(max(finite) - min(finite), 0.3)
    return middle - span * (0.5 + margin), middle + span * (0.5 + margin)


def round_weights(low: float, high: float, most: int = 8) -> list[float]:
    """Return weights whose factors, or their reciprocals, are round numbers."""
    for leading in ((1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8), (1, 2, 5), (1, 3)):
        if (high - low) * len(leading) <= most:
            decades = {abs(d) - (d < 0) for d in range(math.floor(low), math.floor(high) + 1)}
            sizes = [d + math.log10(digit) for d in decades for digit in leading]
            return sorted({s * w + 0.0 for w in sizes for s in (1, -1) if low <= s * w <= high})
    steps = (digit * 10**power for power in itertools.count() for digit in (1, 2, 5))
    step = next(step for step in steps if high - low <= most * step)
    return [float(k * step) for k in range(math.ceil(low / step), math.floor(high / step) + 1)]


def mark_factors(axis: Any, low: float, high: float, most: int = 8) -> None:
    """Mark an axis of weights with round factors."""
    ticks = round_weights(low, high, most)
    axis.set_ticks(ticks, [formatting.trimmed(formatting.factor(tick)) for tick in ticks])
    axis.set_label_text("Bayes factor: × favours H1, ÷ favours H2")
    axis.set_view_interval(low, high, ignore=True)
    axis.grid(color=GRID)
    axis.axes.set_axisbelow(True)


def name_rows(axes: Any, left: Sequence[str], right: Sequence[str], size: float) -> Any:
    """Label each row on both sides, with no ticks or spines. Return the right side's axes."""
    side = axes.secondary_yaxis("right")
    for holder, spine, names in ((axes, "left", left), (side, "right", right)):
        holder.set_yticks(range(len(names)), names, size=size)
        holder.tick_params(axis="y", length=0)
        holder.spines[spine].set_visible(False)
    return side
