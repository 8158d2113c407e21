"""The case that a file and the options of a command make together."""

import functools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from bayesnet_odds.analyses.decompose import decompose
from bayesnet_odds.cli.output import say
from bayesnet_odds.cli.settings import with_settings
from bayesnet_odds.errors import CaseError, Error
from bayesnet_odds.formats.native.yaml_text import load_yaml
from bayesnet_odds.formats.reading import located, read_case
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.findings import Finding, FindingParser, parse_findings
from bayesnet_odds.model.names import candidates, fold
from bayesnet_odds.model.wildcards import expanded_findings

if TYPE_CHECKING:
    from bayesnet_odds.formats.tabular.table import DataOptions


@contextmanager
def errors_at(place: str) -> Iterator[None]:
    """Say that any error is in an option or an argument, and not in the file."""
    try:
        yield
    except Error as error:
        raise error.at(place) from None


def among_events(case: Case, among: Sequence[str]) -> list[Event] | None:
    from bayesnet_odds.analyses.rank.hypotheses import hypotheses_to_rank

    with errors_at("option --among"):
        return hypotheses_to_rank(case, among) if among else None


@dataclass(frozen=True)
class CaseOptions:
    """A file, and the options that add to its case or override it."""

    file: str
    h1: str | None
    h2: str | None
    evidence: Sequence[str]
    given: Sequence[str]
    prior_odds: str | None
    memory: float | None
    encoding: str | None
    scale: str | None = None
    order: str | None = None
    settings: Sequence[str] = ()
    row: tuple[str, int] | None = None
    missing: tuple[str, ...] = ()
    decimal: str | None = None
    sheet: str | None = None

    @property
    def data_options(self) -> "DataOptions":
        """How to read a table."""
        return {
            "missing": self.missing,
            "decimal": self.decimal,
            "sheet": self.sheet,
            "encoding": self.encoding,
        }

    @functools.cached_property
    def file_case(self) -> Case:
        """The case as the file has it."""
        return read_case(self.file, encoding=self.encoding)

    @contextmanager
    def case(self) -> Iterator[Case]:
        """Supply the case, and point errors in its analysis to their place in the file."""
        case, words = with_settings(self.file_case, self.settings)
        if words:  # the title goes with every table, picture and page
            case = case.replace(title=f"{case.title or 'The model'} ({words})")
        case = self.applied_to(case)
        with located(self.file, self.encoding):
            try:
                yield self._in_order(case)
            except Error as error:
                if error.keys[:1] != ("nodes",) and self._changes_the_question():
                    error.keys = ()  # the file's lines may no longer be the ones at fault
                raise

    def refuse_evidence(self) -> None:
        """Refuse ``-e`` in a command that takes its evidence from the rows of a table."""
        if self.evidence:
            raise click.UsageError(
                "each row is the evidence; for a finding common to all, use --given"
            )

    def _in_order(self, case: Case) -> Case:
        if self.order is None:
            return case
        if fold(self.order) == "strongest":
            return decompose(case, order="strongest", memory=self.memory).case
        with errors_at("option --order"):
            return case.reorder(_step_names(self.order, case))

    def _changes_the_question(self) -> bool:
        return bool(self.h1 or self.h2 or self.evidence or self.given or self.row)

    def applied_to(self, case: Case) -> Case:
        """Change the hypotheses, findings, prior odds and scale of a case."""
        if self.row:
            from bayesnet_odds.formats.tabular.row import with_row

            with errors_at("the options"):
                named = {
                    key: _mapping_or_text(h) for key in ("h1", "h2") if (h := getattr(self, key))
                }
                asked = case.replace(**named)
            filled = with_row(asked, *self.row, **self.data_options)
            case = case.replace(given=filled.given, evidence=filled.evidence, groups=None)
        evidence, given = (
            _findings("-e", self.evidence, case),
            _findings("--given", self.given, case),
        )
        moved = evidence.keys() & case.given | given.keys() & case.evidence
        case = case.without_findings(moved)
        changes = {key: getattr(self, key) for key in ("h1", "h2", "prior_odds", "scale")}
        changes = {key: value for key, value in changes.items() if value is not None}
        with errors_at("the options"):
            changes |= {
                key: _mapping_or_text(changes[key]) for key in changes.keys() & {"h1", "h2"}
            }
            case = case.without_findings({n for n, f in (evidence | given).items() if f is None})
            changed = case.replace(
                evidence={**case.evidence, **evidence}, given={**case.given, **given}, **changes
            )
        if case.prior_odds is not None and changed.prior_odds is None:
            say("Note: The file's prior odds are for other hypotheses, and are not used.")
        kept = changed.statement.h1, changed.statement.h2
        for key in ("h1", "h2"):
            if (sentence := getattr(case.statement, key)) and sentence not in kept:
                say(f"Note: The file's sentence for {key} is for another event, and is not used.")
        return changed


def _mapping_or_text(text: str) -> Any:
    """Read ``{not: A=x}`` or ``{yes: 0.8, no: 0.2}`` as a file would have it."""
    return load_yaml(text) if re.fullmatch(r"\s*\{.*:.*\}\s*", text) else text


def _findings(option: str, texts: Sequence[str], case: Case) -> dict[str, Finding | None]:
    """Read findings. A missing marker gives ``None``, which takes the file's finding away."""
    findings: dict[str, Finding | None] = {}
    for text in texts:
        with errors_at(f"option {option}"):
            name, _, value = text.partition("=")
            is_soft = isinstance(soft := _mapping_or_text(value), dict)
            parser = FindingParser(case.network)
            written = {parser.node(name): soft} if is_soft else parser.findings(text)
            found = parse_findings(written, case.network)
            for node in expanded_findings(written, case.network.names):
                if findings.setdefault(node, found.get(node)) != found.get(node):
                    raise CaseError(f"{node} has two findings; for either one, write {node}=x|y")
    return findings


def _step_names(order: str, case: Case) -> list[str]:
    """Split at commas, except those within the name of a step."""
    pieces, names = order.split(","), []
    while pieces:
        joins = (n for n in range(1, 9) if candidates(",".join(pieces[:n]), case.steps))
        count = next(joins, 1)
        names.append(",".join(pieces[:count]))
        del pieces[:count]
    return [name for name in names if name.strip()]
