"""The options that commands share, and the case that they make of a file."""

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import click

from bayesnet_odds.analyses.decompose import decompose
from bayesnet_odds.cli.output import say
from bayesnet_odds.cli.settings import set_option, with_settings
from bayesnet_odds.errors import CaseError, Error
from bayesnet_odds.formats.native.yaml_text import load_yaml
from bayesnet_odds.formats.reading import located, read_case
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.findings import Finding, FindingParser, parse_findings
from bayesnet_odds.model.names import candidates, fold, shown
from bayesnet_odds.model.scales import SCALES
from bayesnet_odds.model.wildcards import expanded_findings
from bayesnet_odds.views.tables.export import EXPORTS

if TYPE_CHECKING:
    from bayesnet_odds.formats.tabular.table import DataOptions

F = TypeVar("F", bound=Callable[..., Any])


def bundle(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    """Make one decorator of several."""

    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _bytes(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    size = re.fullmatch(r"(\d+\.?\d*) ?([kmgt]?)(?:i?b)?", text.strip().lower())
    if not size or not float(size[1]):
        raise click.BadParameter(f"{shown(text)} is not a size; write one such as 500M or 8G")
    return float(size[1]) * 1024.0 ** " kmgt".index(size[2] or " ")


def _once(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> str | None:
    if texts[1:]:
        raise click.BadParameter("it comes twice; write 'A=x, B=y' for both, or 'A=x|y' for either")
    return texts[0] if texts else None


def _row(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    if not (found := re.fullmatch(r"(.+):0*([1-9][0-9]{0,17})", text)):
        raise click.BadParameter("write a table and a row from 1 up, as in patients.csv:7")
    return found[1], int(found[2])


_event = functools.partial(click.option, metavar="EVENT", multiple=True, callback=_once)
encoding_option = click.option(
    "--encoding", metavar="NAME", help="The encoding of files that are not UTF-8, such as cp1251."
)
data_options: Callable[[Any], Any] = bundle(
    click.option(
        "--missing", metavar="TEXT", multiple=True, help="Marks a missing value, as NA and ? do."
    ),
    click.option("--decimal", type=click.Choice(".,"), help="The decimal mark, if it is in doubt."),
    click.option("--sheet", metavar="NAME", help="Which sheet of a workbook."),
)
memory_option = click.option(
    "--memory", metavar="SIZE", callback=_bytes, help="The memory budget.  [default: 2G]"
)
case_options: Callable[[Any], Any] = bundle(
    click.argument("file"),
    _event("--h1", help="The hypothesis on top, as in 'A=x|y, B=z'."),
    _event("--h2", help="The hypothesis below.  [default: not h1]"),
    click.option(
        "-e", "--evidence", metavar="NODE=STATE", multiple=True, help="A finding to weigh."
    ),
    click.option(
        "--given", metavar="NODE=STATE", multiple=True, help="A finding known but not weighed."
    ),
    click.option("--prior-odds", metavar="ODDS", help="Of h1 to h2, as in 1:199; or 'unknown'."),
    set_option,
    memory_option,
    encoding_option,
)
row_options: Callable[[Any], Any] = bundle(
    click.option(
        "--row",
        metavar="DATA:N",
        callback=_row,
        help="Take the findings from row N of a table, in place of the file's evidence.",
    ),
    data_options,
)
order_option = click.option(
    "--order", metavar="NAME,NAME,...", help="Put these steps first; or 'strongest'."
)
among_option = click.option(
    "--among",
    metavar="NODE|EVENT",
    multiple=True,
    help="A node's states, or an event. Repeatable.  [default: by the hypothesis role]",
)
seed_option = click.option(
    "--seed", type=click.IntRange(0), default=0, help="The seed of any random draws.  [default: 0]"
)
scale_option = click.option(
    "--scale", metavar="NAME", help=f"The verbal scale: {', '.join(SCALES)}."
)
format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", *EXPORTS], case_sensitive=False),
    default="table",
    help="How to print the result.",
)
samples_option = click.option(
    "--samples",
    type=click.IntRange(1),
    help="Estimate from this many draws, where exact is too large.",
)
weights_option = click.option(
    "--weights", metavar="COLUMN", help="The column that says how many times each row occurred."
)
whole_option = click.option("--whole", is_flag=True, help="Draw every node of a large network.")
output_options: Callable[[Any], Any] = bundle(
    format_option,
    click.option(
        "-o",
        "--output",
        "outputs",
        metavar="FILE",
        multiple=True,
        help="Also write the report (.html), the statement (.docx), a picture (.svg .png .pdf "
        ".dot) or .json .csv .md.",
    ),
    whole_option,
)


@contextmanager
def blame(place: str) -> Iterator[None]:
    """Lay errors at the door of an option, and not of the file."""
    try:
        yield
    except Error as error:
        raise error.at(place) from None


def among_events(case: Case, among: Sequence[str]) -> list[Event] | None:
    from bayesnet_odds.analyses.rank.hypotheses import hypotheses_to_rank

    with blame("option --among"):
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
    def reading(self) -> "DataOptions":
        """How to read a table."""
        return {
            "missing": self.missing,
            "decimal": self.decimal,
            "sheet": self.sheet,
            "encoding": self.encoding,
        }

    @functools.cached_property
    def filed(self) -> Case:
        """The case as the file has it."""
        return read_case(self.file, encoding=self.encoding)

    @contextmanager
    def case(self) -> Iterator[Case]:
        """Supply the case, and point errors in its analysis to their place in the file."""
        case, words = with_settings(self.filed, self.settings)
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

    def _in_order(self, case: Case) -> Case:
        if self.order is None:
            return case
        if fold(self.order) == "strongest":
            return decompose(case, order="strongest", memory=self.memory).case
        with blame("option --order"):
            return case.reorder(_step_names(self.order, case))

    def _changes_the_question(self) -> bool:
        return bool(self.h1 or self.h2 or self.evidence or self.given or self.row)

    def applied_to(self, case: Case) -> Case:
        """Change the hypotheses, findings, prior odds and scale of a case."""
        if self.row:
            from bayesnet_odds.formats.tabular.row import with_row

            with blame("the options"):
                named = {
                    key: _mapping_or_text(h) for key in ("h1", "h2") if (h := getattr(self, key))
                }
                asked = case.replace(**named)
            filled = with_row(asked, *self.row, **self.reading)
            case = case.replace(given=filled.given, evidence=filled.evidence, groups=None)
        evidence, given = (
            _findings("-e", self.evidence, case),
            _findings("--given", self.given, case),
        )
        moved = evidence.keys() & case.given | given.keys() & case.evidence
        case = case.without_findings(moved)
        changes = {key: getattr(self, key) for key in ("h1", "h2", "prior_odds", "scale")}
        changes = {key: value for key, value in changes.items() if value is not None}
        with blame("the options"):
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
        with blame(f"option {option}"):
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
