"""Weigh one chunk of a table between two hypotheses: one batch holds every prefix of every row."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from bayesnet_odds.analyses.score.case_chunk import CaseChunk
from bayesnet_odds.inference.joint import Joint, under_hypotheses
from bayesnet_odds.model.frozen import Array


class Scorer(CaseChunk):
    """Gives each row the weights that `decompose` would."""

    def headings(self) -> list[str]:
        return ["weight", "posterior", *[f"weight_{column.node}" for column in self.evidence]]

    @functools.cached_property
    def has_priors(self) -> Any:
        return self.priors_by_row()

    @functools.cached_property
    def chains(self) -> Joint:
        """Every prefix of every row."""
        steps = range(1, len(self.evidence) + 1)
        return self._joint(self.variants, [0] * len(self.given) + [*steps])

    def _joint(self, variants: Any, first_rows: list[int]) -> Joint:
        ask = functools.partial(under_hypotheses, self.background)
        return Joint._make(self.run(variants, first_rows, ask))

    def results(self) -> list[Array | Sequence[str | None]]:
        if not len(self.data):
            return list(np.empty((len(self.headings()), 0)))
        has_priors, rows = self.has_priors, self.chains
        self._explain(rows)
        odds = self.case.prior_odds
        with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
            totals = rows.weights(rows)
            steps = np.where(self.variants[len(self.given) :], np.diff(totals, axis=0), 0)
            steps[np.abs(steps) < 1e-13] = 0  # rounding noise
            logits = np.where(has_priors, rows.true_h1[-1] - rows.true_not_h1[-1], np.nan)
            if odds is not None:
                stated = math.nan if isinstance(odds, str) else np.log10(odds)
                logits = np.where(rows.both[0] | rows.neither[0], np.nan, stated + totals[-1])
            return [totals[-1], 1 / (1 + 10.0**-logits), *steps]

    def _explain(self, rows: Joint) -> None:
        """Give a reason to each row that is impossible."""
        is_lost = (rows.h1 == -np.inf) & (rows.h2 == -np.inf)
        is_barred = (rows.h1[0] == -np.inf) | (rows.h2[0] == -np.inf)
        for row in np.flatnonzero(is_lost[-1] | is_barred).tolist():
            node = self.evidence[int(is_lost[:, row].argmax()) - 1].node
            self.problems[row] = self.problems[row] or (
                "what is given rules a hypothesis out before any evidence"
                if is_barred[row]
                else f"the findings up to {node} are impossible under both hypotheses"
            )

    def naive_weights(self) -> Array:
        """Return what each row would weigh if its findings were independent."""
        total = np.zeros(len(self.data))
        for variants, first_rows, places in self.alone():
            rows = self._joint(variants, first_rows)
            with np.errstate(invalid="ignore"):
                total += rows.weights(rows)[1][places].sum(axis=0)
        return total

    def prior_logits(self) -> Array:
        """Return log10 of each row's odds of h1 to h2 before its evidence; NaN if unknown."""
        odds, rows = self.case.prior_odds, self.chains
        with np.errstate(invalid="ignore", divide="ignore"):
            if odds is None:
                return np.where(self.has_priors, rows.true_h1[0] - rows.true_h2[0], np.nan)
            return np.full(len(self.data), math.nan if isinstance(odds, str) else np.log10(odds))
