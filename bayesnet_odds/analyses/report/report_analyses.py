"""Everything that a report shows, as far as it can be had without holding up the page."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from bayesnet_odds.analyses.decide import decide
from bayesnet_odds.analyses.decisive import decisive
from bayesnet_odds.analyses.decompose import decompose
from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.analyses.diagnose import diagnose
from bayesnet_odds.analyses.next_evidence.analysis import next_evidence
from bayesnet_odds.analyses.occam import occam
from bayesnet_odds.analyses.rank.analysis import rank_to_show
from bayesnet_odds.analyses.rank.hypotheses import hypotheses_to_rank
from bayesnet_odds.analyses.report.actions import action_ranges
from bayesnet_odds.analyses.report.extras import alone, for_statement, has_counts, if_possible
from bayesnet_odds.analyses.result import json_log
from bayesnet_odds.analyses.shapley import shapley
from bayesnet_odds.engine import within
from bayesnet_odds.errors import CaseError, ImpossibleEvidenceError
from bayesnet_odds.inference.arguments import has_parameters
from bayesnet_odds.inference.joint import Joint, chain, joint
from bayesnet_odds.inference.logarithms import nan_to_none
from bayesnet_odds.inference.order import strongest_first
from bayesnet_odds.inference.subsets import MOST_STEPS

T = TypeVar("T")
SECONDS = 0.6
"""Allowed for each part, by the estimates of its plans."""

FREE_UP_TO = 12
"""Steps, of which every subset is worked out."""

REPLAYED_UP_TO = 120
_WITHOUT_THE_MODEL = ("the decisive findings", "the best action")
_BY_SUBSETS = ("diagnose", "shapley", "decisive")


class ReportAnalyses:
    """A decomposition and its further analyses. `left_out` names a command for each one missing.

    Unless it `has_model`, it has none that would show a number of the model, or name a node that
    is not in the case.
    """

    def __init__(self, result: Decomposition, has_model: bool = True) -> None:
        self.result, self.has_model, self.left_out = result, has_model, dict[str, str]()
        case, memory, count = result.case, result.memory, len(result.steps)
        # Every part runs at least the chain again.
        is_light = not result.samples
        is_light = is_light and within(SECONDS, lambda: decompose(case, memory=memory)) is not None
        self.seconds = seconds = SECONDS if is_light else 0.0

        def part(command: str, words: str, applies: object, analyse: Callable[..., T]) -> T | None:
            if not applies or not (has_model or words in _WITHOUT_THE_MODEL):
                return None
            if command in _BY_SUBSETS and count > MOST_STEPS:  # it would refuse, but not at once
                self.left_out[words] = command
                return None
            try:
                found = within(seconds, lambda: analyse(case, memory=memory))
            except ImpossibleEvidenceError:  # under the network's own priors
                return None
            except CaseError:
                if case.network.without_prior:
                    return None  # it needs a table that this case does without
                found = None
            if found is None:
                self.left_out[words] = command
            return found

        self.diagnosis = part("diagnose", "double counting", count > 1, diagnose)
        self.shares = part("shapley", "the Shapley shares", count > 1, shapley)
        self.decisive = part("decisive", "the decisive findings", count > 1, decisive)
        ranked = within(SECONDS, lambda: hypotheses_to_rank(case, None, memory))
        self.ranking = part("rank", "the ranking", ranked is None or len(ranked) > 2, rank_to_show)
        moved, self.intervals = for_statement(result)
        self.sensitivity = moved if has_model else None
        if count and has_model and moved is None:
            self.left_out["the sensitivity"] = "sensitivity"
        if count and has_counts(result) and self.intervals is None:
            self.left_out["the intervals"] = "sensitivity"
        self.occam = part("occam", "the best fit", count and has_parameters(case.network), occam)
        self.next_evidence = part("next", "what to check next", True, next_evidence)
        self.decision = part("decide", "the best action", case.actions, decide)
        self.alone = alone(result, seconds)
        self.subsets = if_possible(seconds, self._subsets) if 0 < count <= FREE_UP_TO else None
        self.orders: dict[str, list[int]] = {}
        self.chains: list[dict[str, Any]] = []
        if self.subsets is None and not result.samples and 0 < count <= REPLAYED_UP_TO:
            self._chains()
        self.can_switch_off = bool(self.subsets or self.chains[len(self.orders) :])
        self.action_ranges = action_ranges(result, self.decision, seconds) if self.decision else {}

    def _columns(self, rows: Joint) -> dict[str, list[Any]]:
        """Return the log likelihoods for JSON, and the logit of h1 if the odds do not give it."""
        start = self.result.weigher().rows
        columns = {"h1": rows.h1 - start.h1[0], "h2": rows.h2 - start.h2[0]}
        if not self.result.is_either_or:
            with np.errstate(invalid="ignore"):
                columns["logit"] = rows.true_h1 - rows.true_not_h1
        return {
            key: [json_log(nan_to_none(number)) for number in column.tolist()]
            for key, column in columns.items()
        }

    def _subsets(self) -> dict[str, list[Any]]:
        """Run every subset. Step i is bit i of a subset's place."""
        count = len(self.result.steps)
        members = (np.arange(2**count)[:, None] >> np.arange(count) & 1).astype(bool)
        return self._columns(self.result.weigher().run(members))

    def _chains(self) -> None:
        """Run a few orders, and the written one with each step left out."""
        case, weigher = self.result.case, self.result.weigher()
        written = list(range(len(weigher.names)))

        def along(order: Sequence[int]) -> dict[str, Any]:
            rows = joint(case, chain(case, [weigher.names[i] for i in order]), weigher.memory)
            return {"order": order, **self._columns(rows)}

        def strongest() -> dict[str, Any]:
            first = list(map(weigher.names.index, strongest_first(weigher)))
            return along(list(dict.fromkeys([*first, *written])))

        def removals() -> list[dict[str, Any]]:
            count = len(written)
            off, last = np.triu_indices(count)
            members = (last[:, None] >= written) & (off[:, None] != written)
            columns, rows = self._columns(weigher.run(members)), self.chains[0]
            starts = [0, *itertools.accumulate(range(count, 0, -1))]
            return [
                {"order": written[:i] + written[i + 1 :]}
                | {k: rows[k][:i] + c[starts[i] : starts[i + 1]] for k, c in columns.items()}
                for i in written
            ]

        self.chains = [{"order": written, **self._columns(weigher.rows)}]
        self.orders = {"As written": written}
        for name, work in (
            ("Strongest first", strongest),
            ("Reversed", lambda: along(written[::-1])),
        ):
            if found := if_possible(self.seconds, work):
                self.chains.append(found)
                self.orders[name] = found["order"]
        if without := if_possible(2 * self.seconds, removals):
            self.chains += without
        else:
            self.left_out["switching findings off"] = "diagnose"
