"""One chunk of a table, with its columns read as findings, and run as one batch of cases."""

import contextlib
import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bayesnet_odds.engine import Cases, Problem, log_joint
from bayesnet_odds.engine.resources.progress import track
from bayesnet_odds.errors import CaseError, Error, TooLargeError
from bayesnet_odds.formats.tabular.cells import Chunk
from bayesnet_odds.formats.tabular.table import headings_of
from bayesnet_odds.inference.joint import Solver, cases_at_once
from bayesnet_odds.inference.priors import missing_priors, require_tables
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.findings import CaseParser, Finding
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import listing, match, matching_nodes
from bayesnet_odds.model.node import Node

if TYPE_CHECKING:
    import pandas as pd

_ENOUGH_ALONE = 4096  # distinct findings, for a run of their own
_MEMORY = 2**28  # a small budget suits a stream, unless one case needs more


class Column(NamedTuple):
    """A node's distinct findings, and each row's variant: 0 for none, or else its place + 1."""

    node: str
    findings: list[Finding]
    variants: Any


class CaseChunk(ABC):
    """The columns of one frame, read as findings that bear on some hypotheses.

    Attributes
    ----------
    answers
        The nodes of the hypotheses, whose columns are never weighed.
    problems
        For each row, why it cannot be weighed, or ``None``.
    truth
        The position of the column that holds the answers, if one is named.
    """

    def __init__(
        self,
        case: Case,
        hypotheses: Sequence[Event],
        chunk: Chunk,
        memory: float | None,
        truth: str | None = None,
    ) -> None:
        self.case, self.hypotheses = case, hypotheses
        self.chunk, self.data, self.memory = chunk, chunk.frame, memory
        network = case.network
        self.problems = np.full(len(self.data), None, dtype=object)
        self.truth = None if truth is None else _position(truth, self.data)
        self.answers = answers = list({node: None for h in hypotheses for node in h.conditions})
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
        self.renamed = _renamed(list(self.data.columns), [*self.headings(), "problem"])
        self.background = case.without_findings({*case.evidence, *places})

    @abstractmethod
    def headings(self) -> list[str]:
        """Return the names of the columns of results."""

    @abstractmethod
    def results(self) -> list[Array | Sequence[str | None]]:
        """Return those columns: of numbers with NaN where undefined, or lists of text."""

    def notes(self) -> list[str]:
        """Say what is weighed and what is not, as a misspelt column would pass unnoticed."""
        case, chunk = self.case, self.chunk
        roles = case.network.with_role("evidence")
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

    def priors_by_row(self, sides: Sequence[Event | None] = (None,)) -> Any:
        """Tell which rows have a posterior under some `sides`, and mark those that lack a table."""
        network, known = self.case.network, np.ones(len(self.data), dtype=bool)
        if not network.without_prior or not len(known):
            return known
        evidence = [column.node for column in self.evidence]
        nodes = [*self.answers, *evidence]
        background = [network[column.node] for column in self.given]
        given = {n.name: n.states[0] for n in background if not n.definition.is_continuous}
        whole = self.background.replace(given={**self.background.given, **given})
        require_tables(whole, self.hypotheses, evidence)
        # Only a soft or missing background can leave a root open that `whole` fixes.
        kinds = np.array([known, *[column.variants for column in self.given]])
        patterns, which = np.unique(kinds, axis=1, return_inverse=True)
        for number, pattern in enumerate(patterns[1:].T.tolist()):
            chosen = {
                c.node: c.findings[v - 1] for c, v in zip(self.given, pattern, strict=True) if v
            }
            case = self.background.replace(given={**self.background.given, **chosen})
            rows = which.ravel() == number
            known[rows] = not any(missing_priors(case, nodes, side) for side in sides)
            try:
                require_tables(case, self.hypotheses, evidence)
            except CaseError as error:
                self.problems[rows] = error.message
        return known

    def run(
        self, variants: Any, first_rows: list[int], ask: Callable[[Solver], Sequence[Any]]
    ) -> list[Any]:
        """Run some rows' variants of the given columns and then the others.

        `ask` gets a solver for some of the rows, and returns arrays with the batch as first axis.
        These are joined, with axes (prefix, row, ...).
        """
        count = max(first_rows) + 1
        parts = [
            [part.reshape(count, -1, *part.shape[1:]) for part in ask(solve)]
            for solve in self._solvers(variants, first_rows, count)
        ]
        return [np.concatenate(part, axis=1) for part in zip(*parts, strict=True)]

    def _solvers(self, variants: Any, first_rows: list[int], count: int) -> Iterator[Solver]:
        columns = [*self.given, *self.evidence]
        size = cases_at_once(self.case.network, count)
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

            yield solve

    @functools.cached_property
    def variants(self) -> Any:
        return np.array([column.variants for column in (*self.given, *self.evidence)])

    def alone(self) -> Iterator[tuple[Any, list[int], Any]]:
        """Yield what `run` needs to weigh each distinct finding alone, with its background.

        Also yields where, among the rows of that run, each of its columns of each of our rows is.
        A run costs its rows times its columns, so columns of many readings are run apart.
        """
        given, sets, places = len(self.given), list[Any](), []
        first_rows = [0] * given + [1] * len(self.evidence)
        for column in range(given, len(self.variants)):
            kept = [*range(given), column]
            chosen = self.variants[kept] if given else self.variants[column]  # which sorts faster
            distinct, place = np.unique(chosen, axis=-1, return_inverse=True)
            places.append(place.ravel() + sum(part.shape[1] for part in sets))
            sets.append(np.zeros((len(self.variants), distinct.shape[-1]), dtype=np.intp))
            sets[-1][kept] = distinct
            if places[-1].max(initial=0) >= _ENOUGH_ALONE or column == len(self.variants) - 1:
                yield np.concatenate(sets, axis=1), first_rows, places
                sets, places = [], []

    def frame(self) -> "pd.DataFrame":
        """Return the data with its results. A row with a problem has none."""
        import pandas as pd

        results = self.results()
        is_bad, found = self.problems.astype(bool), dict[str, Any]()
        for heading, values in zip(self.headings(), results, strict=True):
            if isinstance(values, np.ndarray):
                found[heading] = pd.arrays.FloatingArray(values, is_bad | np.isnan(values))
            else:
                found[heading] = pd.array(values, dtype="string")
                found[heading][is_bad] = None
        found["problem"] = pd.array(self.problems, dtype="string")
        data = self.data.rename(columns=self.renamed) if self.renamed else self.data
        return pd.concat([data, pd.DataFrame(found, index=self.data.index)], axis=1)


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
