"""The words and sheets of a consultation, for a terminal or a page."""

import itertools
from collections.abc import Set
from dataclasses import replace

from bayesnet_odds.analyses.consultation import Answer, Question
from bayesnet_odds.analyses.decide import Decision
from bayesnet_odds.analyses.next_evidence.analysis import NextEvidence
from bayesnet_odds.analyses.rank.ranking import Ranking
from bayesnet_odds.inference.notes import subject_words
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.node import Node
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.tables.decision import decision_sentence, utility_words
from bayesnet_odds.views.tables.next_evidence import next_evidence_sheet
from bayesnet_odds.views.tables.sheet import Sheet, sheet_of

NOT_WEIGHED = "Only the ratio for yes is known, so this is not weighed."

_LEADERS = 4


def question_words(node: Node) -> str:
    return f"{wording.node_words(node).rstrip(':?')}?"


def offers(node: Node) -> dict[str, str]:
    """Return the words for each answer to offer. A measurement has none, and takes a number."""
    return {state: wording.state_words(node, state) for state in node.definition.answers}


def why(question: Question) -> Sheet:
    """Set a question beside the next best, with its outcomes and its node's note."""
    node, reasons = question
    note = [node.note] if node.note else []
    left = tuple(itertools.dropwhile(lambda c: c.node != node.name, reasons.candidates))
    if not left:
        return Sheet([], [], ["It has not been entered yet, and could move the ranking."], note)
    return replace(
        next_evidence_sheet(replace(reasons, candidates=left), _LEADERS), title=None, notes=note
    )


def answer_lines(answer: Answer) -> list[str]:
    """Give the factor of each finding in an answer."""
    claim = wording.event_words(answer.case.network, answer.claim)
    return [
        f"{wording.step_words(answer.case, step.name)[0]}  {formatting.factor(step.weight)}  "
        f"(H1 is “{claim}”)"
        for step in answer.steps
    ]


def standing(ranking: Ranking, decision: Decision | None) -> Sheet:
    """List the leading hypotheses, and say which action is best."""
    whole = sheet_of(ranking)
    conclusion = [decision_sentence(decision)] if decision else []
    sheet = Sheet(whole.columns, whole.rows[:_LEADERS], conclusion)
    return sheet.with_columns([0, 1, 4, 5]) if whole.columns[3:] else sheet  # the posterior


def closing(result: NextEvidence, skipped: Set[str]) -> list[str]:
    """Say why there is no further question."""
    network = result.case.network
    left = [candidate for candidate in result.candidates if candidate.node not in skipped]
    unranked = [subject_words(network[n]) for n in result.unranked if n not in skipped]
    if not result.has_values:
        return ["No question that is left would tell much by itself."]
    lines = ["No question that is left is worth its cost by itself."]
    if left and left[0].value:
        name, value = subject_words(network[left[0].node]), utility_words(left[0].value)
        lines.append(
            f"The nearest is {name}, which is worth {value} and costs {left[0].cost:,.12g}."
        )
    if unranked:
        lines.append(f"Not asked, having a cost and no known value: {listing(unranked, most=5)}.")
    return lines
