"""Weigh one chunk of a table: one batch holds every prefix of every row."""

import contextlib
import functools
import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bayesnet_odds.engine import Cases, Problem, log_joint
from bayesnet_odds.engine.resources.progress import track
from bayesnet_odds.errors import CaseError, Error, TooLargeError
from bayesnet_odds.formats.tabular.cells import Chunk
from bayesnet_odds.formats.tabular.table import headings_of
from bayesnet_odds.inference.active_paths import hypothesis_nodes
from bayesnet_odds.inference.arguments import has_parameters
from bayesnet_odds.inference.joint import Joint, under_hypotheses
from bayesnet_odds.inference.priors import missing_priors, require_tables
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.findings import CaseParser, Finding
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import listing, match, matching_nodes
from bayesnet_odds.model.node import Node

if TYPE_CHECKING:
    import pandas as pd

_CHUNK_CELLS = 2**17  # rows times prefixes
_MOST_READINGS = 256  # at a time, as each is weighed at every point of a parameter
_MEMORY = 2**28  # a small budget suits a stream, unless one case needs more


class Column(NamedTuple):
    """A node's distinct findings, and each row's variant: 0 for none, or else its place + 1."""

    node: str
    findings: list[Finding]
    variants: Any


class Scorer:
    """The columns of one frame, read as findings."""

    def __init__(self, case: Case, chunk: Chunk, memory: float | None, truth: str | None = None):
        self.case, self.chunk, self.data, self.memory = case, chunk, chunk.frame, memory
        network = case.network
        self.problems = np.full(len(self.data), None, dtype=object)
        self.truth = None if truth is None else _position(truth, self.data)
        answers = hypothesis_nodes(case)
        self.places = places = {
            name: place
            for name, place in chunk.columns.items()
            if name in case.given or not (name in answers or _is_hidden(network[name]))
            if place != self.truth
        }
        if places.keys() <= case.given.keys():
            raise CaseError("no column names a node that could be weighed; add some findings")
        self.given = [self.column(name, i) for name, i in places.items() if name in case.given]
        self.evidence = [
            self.column(name, i) for name, i in places.items() if name not in case.given
        ]
        steps = [f"weight_{column.node}" for column in self.evidence]
        self.outputs = ["weight", "posterior", *steps, "problem"]
        self.renamed = _renamed(list(self.data.columns), self.outputs)
        self.background = case.without_findings({*case.evidence, *places})
        self.has_priors = self.priors_by_row()

    def notes(self) -> list[str]:
        """Say what is weighed and what is not, as a misspelt column would pass unnoticed."""
        case, chunk = self.case, self.chunk
        roles = [node.name for node in case.network.nodes if node.role == "evidence"]
        absent = [n for n in dict.fromkeys([*case.evidence, *roles]) if n not in chunk.columns]
        absent = [name for name in absent if name not in case.given]
        used = {*self.places.values(), self.truth}
        unused = [place for place in range(len(self.data.columns)) if place not in used]
        clauses = []
        if absent:
            clauses.append(f"no column for {listing(absent, most=30)}")
        if unused:
            clauses.append(f"not weighing {headings_of(chunk, unused)}")
        weighed = listing([column.node for column in self.evidence])
        notes = ["; ".join([f"Weighing {weighed}", *clauses])] if clauses else []
        for old, new in self.renamed.items():
            notes.append(f"The column {old} is now {new}, as a result has its name")
        return notes

    def column(self, name: str, place: int) -> Column:
        node, parser = self.case.network[name], CaseParser(self.case.network)
        codes, values = self.chunk.cells(
            place, node, lambda cell: node.definition.read_finding(cell, parser)
        )
        is_bad = np.array([*(isinstance(value, Error) for value in values), False])
        for row in np.flatnonzero(is_bad[codes]).tolist():
            self.problems[row] = self.problems[row] or values[codes[row]].message
        variants = np.where(is_bad, 0, (~is_bad).cumsum())
        variants[-1] = 0
        return Column(name, [v for v in values if not isinstance(v, Error)], variants[codes])

    def priors_by_row(self) -> Any:
        """Tell which rows have a posterior by the network, and mark those that lack a table."""
        network, known = self.case.network, np.ones(len(self.data), dtype=bool)
        if not network.without_prior or not len(known):
            return known
        nodes = hypothesis_nodes(self.case)
        evidence = [column.node for column in self.evidence]
        background = [network[column.node] for column in self.given]
        given = {n.name: n.states[0] for n in background if not n.definition.is_continuous}
        whole = self.background.replace(given={**self.background.given, **given})
        require_tables(whole, whole.hypotheses, evidence)
        # Only a soft or missing background can leave a root open that `whole` fixes.
        kinds = np.array([known, *[column.variants for column in self.given]])
        patterns, which = np.unique(kinds, axis=1, return_inverse=True)
        for number, pattern in enumerate(patterns[1:].T.tolist()):
            chosen = {
                c.node: c.findings[v - 1] for c, v in zip(self.given, pattern, strict=True) if v
            }
            case = self.background.replace(given={**self.background.given, **chosen})
            rows = which.ravel() == number
            known[rows] = not missing_priors(case, [*nodes, *evidence])
            try:
                require_tables(case, case.hypotheses, evidence)
            except CaseError as error:
                self.problems[rows] = error.message
        return known

    def run(self, variants: Any, first_rows: list[int]) -> Joint:
        """Run some rows' variants of the given columns and then the others, by (prefix, row)."""
        columns, parts = [*self.given, *self.evidence], []
        count = max(first_rows) + 1
        size = max(1, _CHUNK_CELLS // count)
        size = min(size, _MOST_READINGS) if has_parameters(self.case.network) else size
        for start in track(range(0, variants.shape[1], size), "Scoring"):
            used = [
                np.unique(np.append(v, 0), return_inverse=True)
                for v in variants[:, start:][:, :size]
            ]
            local = np.array([inverse[:-1] for _, inverse in used])
            batch = Cases(len(self.background.given), local, first_rows, 0, count)

            def solve(problem: Problem, used: Any = used, batch: Cases = batch) -> Array:
                for column, (distinct, _) in zip(columns, used, strict=True):
                    findings = [column.findings[v - 1] for v in distinct[1:].tolist()]
                    problem.observe_any(problem.network.names[column.node], findings)
                return _within_budget(problem, batch, self.memory)

            parts.append(
                [part.reshape(count, -1) for part in under_hypotheses(self.background, solve)]
            )
        return Joint._make(np.concatenate(part, axis=1) for part in zip(*parts, strict=True))

    @functools.cached_property
    def variants(self) -> Any:
        return np.array([column.variants for column in (*self.given, *self.evidence)])

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        numbers = self.numbers() if len(self.data) else np.empty((len(self.outputs) - 1, 0))
        numbers[:, self.problems.astype(bool)] = np.nan
        columns: list[Any] = [pd.arrays.FloatingArray(n, np.isnan(n)) for n in numbers]
        found = dict(
            zip(self.outputs, [*columns, pd.array(self.problems, dtype="string")], strict=True)
        )
        data = self.data.rename(columns=self.renamed) if self.renamed else self.data
        return pd.concat([data, pd.DataFrame(found, index=self.data.index)], axis=1)

    def numbers(self) -> Array:
        """Return the total, the posterior and each step's weight; NaN if undefined."""
        rows = self.run(self.variants, [0] * len(self.given) + [*range(1, len(self.evidence) + 1)])
        self.explain(rows)
        odds = self.case.prior_odds
        with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
            totals = rows.weights(rows)
            steps = np.where(self.variants[len(self.given) :], np.diff(totals, axis=0), 0)
            steps[np.abs(steps) < 1e-13] = 0  # rounding noise
            logits = np.where(self.has_priors, rows.true_h1[-1] - rows.true_not_h1[-1], np.nan)
            if odds is not None:
                stated = math.nan if isinstance(odds, str) else np.log10(odds)
                logits = np.where(rows.both[0] | rows.neither[0], np.nan, stated + totals[-1])
            return np.vstack([totals[-1], 1 / (1 + 10.0**-logits), steps])

    def explain(self, rows: Joint) -> None:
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
        given, sets, places = len(self.given), list[Any](), []
        for column in range(given, len(self.variants)):
            kept = [*range(given), column]
            distinct, place = np.unique(self.variants[kept], axis=1, return_inverse=True)
            places.append(place.ravel() + sum(part.shape[1] for part in sets))
            sets.append(np.zeros((len(self.variants), distinct.shape[1]), dtype=np.intp))
            sets[-1][kept] = distinct
        rows = self.run(np.concatenate(sets, axis=1), [0] * given + [1] * len(self.evidence))
        with np.errstate(invalid="ignore"):
            return np.asarray(rows.weights(rows)[1][places].sum(axis=0))


def _position(heading: str, frame: "pd.DataFrame") -> int:
    """Find a column as one for a node is found."""
    headings = {str(column): place for place, column in enumerate(frame.columns)}
    found = matching_nodes(heading, headings)
    return headings[
        found[0] if len(found) == 1 else match(heading, headings, "a column", CaseError)
    ]


def _renamed(headings: list[Any], outputs: list[str]) -> dict[str, str]:
    """Return a new name for each column that has the name of a result."""
    renamed: dict[str, str] = {}
    for old in filter(headings.__contains__, outputs):
        renamed[old] = f"input_{old}"
        while renamed[old] in headings:
            renamed[old] = f"input_{renamed[old]}"
    return renamed


def _is_hidden(node: Node) -> bool:
    return node.role == "hypothesis" or node.definition.is_parameter


def _within_budget(problem: Problem, batch: Cases, memory: float | None) -> Array:
    if memory is None:
        with contextlib.suppress(TooLargeError):
            return log_joint(problem, batch, _MEMORY)
    return log_joint(problem, batch, memory)
