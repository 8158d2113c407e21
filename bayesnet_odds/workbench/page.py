"""Everything that the workbench's page shows, for its templates to lay out."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any

import bayesnet_odds as bo
from bayesnet_odds.analyses.consultation import Consultation
from bayesnet_odds.analyses.report import extras
from bayesnet_odds.editing.forms import ModelForm, NodeForm, entry_key
from bayesnet_odds.editing.workspace import Workspace
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.findings import finding_text
from bayesnet_odds.model.frozen import FrozenDict
from bayesnet_odds.model.numbers import odds_text
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.charts.waterfall import WaterfallLayout
from bayesnet_odds.views.tables.sheet import Sheet, leaning, sheet_of
from bayesnet_odds.workbench import board
from bayesnet_odds.workbench.answers import Answer, Answers
from bayesnet_odds.workbench.view import View

TABS = {
    "ledger": "Ledger",
    "ranking": "Ranking",
    "pairs": "Double counting",
    "next": "Next",
    "trust": "Trust",
    "model": "Model",
}
_PANELS: dict[str, Callable[..., Any]] = {
    "ranking": bo.rank,
    "pairs": bo.diagnose,
    "next": bo.next_evidence,
    "trust": bo.sensitivity,
}
_SECONDS_FOR_THE_LEDGER, _SECONDS_FOR_THE_REST = 0.5, 0.1  # before a click is answered without
_SECONDS_FOR_OUTLINES = 0.03
_MOST_HYPOTHESES_OFFERED, _MOST_SWINGS = 500, 5000


@dataclass(frozen=True)
class Snapshot:
    """A workspace at one moment, so that the analyses can run while others go on editing."""

    case: bo.Case | None
    revision: str
    name: str
    is_editable: bool
    is_saved: bool
    can_undo: bool
    can_redo: bool
    has_conflict: bool
    was_recovered: bool
    problem: bo.Error | None
    draft_problem: bo.Error | None
    warnings: list[str]
    unfilled: tuple[str, ...]
    node_form: NodeForm | None
    model_form: ModelForm | None

    @classmethod
    def of(cls, workspace: Workspace, view: View) -> "Snapshot":
        case, is_sound = workspace.case, workspace.problem is None
        has_node = case is not None and view.node in case.network.names
        return cls(
            case=case,
            revision=workspace.revision,
            name=(workspace.path if workspace.is_saved else workspace.target).name,
            is_editable=not workspace.read_only,
            is_saved=workspace.is_saved,
            can_undo=workspace.can_undo,
            can_redo=workspace.can_redo,
            has_conflict=workspace.has_conflict,
            was_recovered=workspace.was_recovered,
            problem=workspace.problem,
            draft_problem=workspace.draft_problem,
            warnings=workspace.warnings,
            unfilled=workspace.unfilled,
            node_form=workspace.form(view.node) if has_node and is_sound else None,
            model_form=workspace.model_form() if view.tab == "model" and is_sound else None,
        )


def has_hypothesis_role(case: bo.Case) -> bool:
    """Tell whether some node is marked as a hypothesis, so that there is something to rank."""
    return bool(case.network.with_role("hypothesis"))


def _best_question(case: bo.Case, memory: float | None) -> str:
    """Name what a consultation would ask next, if it is a node that can be observed."""
    if question := Consultation(case, memory=memory).next_question():
        node = question.node
        if node.role == "evidence" or not case.network.graph.succ[node.name]:
            return node.name
    return ""


class Page:
    """The answers on a case, in the order of their importance, and the cards that show them."""

    def __init__(
        self, case: bo.Case, view: View, answers: Answers, memory: float | None, has_form: bool
    ) -> None:
        self.case, self.view, self.answers, self.memory = case, view, answers, memory
        self.chain = self._ask(bo.decompose, _SECONDS_FOR_THE_LEDGER) if case.h1 else None
        self.result = self.chain.result if self.chain else None
        self.names = self._shown_nodes()
        uncertain = board.uncertain_nodes(case, self.names)
        self.bars = self._ask(bo.query, _SECONDS_FOR_THE_REST, tuple(uncertain))
        self.cards = board.cards_of(case, self.names, self.result, self.bars.result)
        self.layout = board.layout_of(case, self.cards)
        self.decision = self._ask(bo.decide, _SECONDS_FOR_THE_REST) if case.actions else None
        self.leader = None
        if not case.h1 and has_hypothesis_role(case):
            self.leader = self._ask(bo.rank, _SECONDS_FOR_THE_REST)
        can_do_without = {
            "ranking": has_hypothesis_role(case),
            "next": has_hypothesis_role(case) or case.actions,
        }
        self.needs_hypotheses = not (case.h1 or can_do_without.get(view.tab))
        self.panel = None
        if view.tab in _PANELS and not self.needs_hypotheses:
            self.panel = self._sheet(_PANELS[view.tab])
        self.explanations = None
        if view.tab == "ranking" and len(case.network.with_role("hypothesis")) > 1:
            self.explanations = self._sheet(bo.explanations)
        self.swings: Answer[dict[Hashable, str]] | None = None
        if has_form and self.result and self.result.steps:
            self.swings = answers.get("swings", self._swings)
        self.best_question = self._ask(_best_question, 0).result if case.h1 or self.leader else None

    def _ask(self, question: Callable[..., Any], seconds: float, *arguments: Any) -> Answer[Any]:
        def work() -> Any:
            return question(self.case, *arguments, memory=self.memory)

        return self.answers.get((question, arguments), work, seconds)

    def _sheet(self, question: Callable[..., Any]) -> Answer[Sheet]:
        return self.answers.get(question, lambda: sheet_of(question(self.case, memory=self.memory)))

    def _swings(self) -> dict[Hashable, str]:
        """Say between which factors each number moves the result, as `sensitivity` varies it."""
        entries = bo.sensitivity(self.case, memory=self.memory).entries[:_MOST_SWINGS]
        return {
            entry_key(entry): f"{formatting.factor(entry.low)} to {formatting.factor(entry.high)}"
            for entry in reversed(entries)  # of two in one field, as a mean and sd, the wider stays
            if leaning(entry.swing)
        }

    def _shown_nodes(self) -> list[str]:
        """Keep to the nodes that the tab already shows, so that the layout stays still."""
        network, view = self.case.network, self.view
        if len(network) <= board.WHOLE_UP_TO:
            view.shown = []
            return list(network)
        shown = [name for name in view.shown if name in network.names][: 2 * board.MOST_SHOWN]
        if not shown:
            shown = board.opening_nodes(self.case, self.result)
            if self.chain and self.chain.is_pending:
                return shown  # the choice waits for the factors
        if view.node in network.names and view.node not in shown:
            shown.append(view.node)
        view.shown = shown
        return shown

    @property
    def impossible(self) -> list[str]:
        """The nodes whose findings cannot be true together."""
        errors = [answer.error for answer in (self.chain, self.bars) if answer]
        clashes = [e.findings for e in errors if isinstance(e, bo.ImpossibleEvidenceError)]
        return clashes[0] if clashes else []

    @property
    def fault(self) -> bo.Error | None:
        """Why there is no factor or, with no hypotheses, no probabilities."""
        return (self.chain or self.bars).error

    @property
    def prior(self) -> str:
        """The case's own prior odds, as they would be typed."""
        odds = self.case.prior_odds
        return odds_text(odds) if isinstance(odds, float) else odds or ""

    def finding(self, name: str) -> str:
        """Return a node's finding as it would be typed."""
        finding = self.case.findings.get(name)
        return "" if finding is None else finding_text("", finding)[1:]

    def waterfall(self) -> WaterfallLayout:
        result, decision = self.result, self.decision and self.decision.result
        assert result
        alone = extras.alone(result, _SECONDS_FOR_OUTLINES)
        return WaterfallLayout(result, alone, None, decision, every_step=self.view.every_step)

    def ledger(self) -> Sheet:
        """The ledger, without the conclusion that heads the page."""
        return replace(sheet_of(self.result), conclusion=())

    def hypotheses(self) -> dict[str, str]:
        """Return the events to offer as hypotheses, each with its words; the likely ones first."""
        network, case = self.case.network, self.case
        nodes = [node for node in network.nodes if node.role == "hypothesis"]
        nodes += [network[name] for name in self.names if network[name].role is None]
        events = [
            Event(FrozenDict({node.name: (state,)}))
            for node in nodes
            for state in (node.states if node.is_discrete else ())
        ]
        events = events[:_MOST_HYPOTHESES_OFFERED] + [e for e in (case.h1, case.h2) if e]
        return {str(event): wording.event_words(network, event) for event in events}
