"""A consultation: a case that grows one answer at a time, with undo. Nothing here prints."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from bayesnet_odds.analyses.decide import Decision, decide
from bayesnet_odds.analyses.decompose import decompose
from bayesnet_odds.analyses.decomposition import Step
from bayesnet_odds.analyses.next_evidence.analysis import NextEvidence, next_evidence
from bayesnet_odds.analyses.rank.analysis import rank
from bayesnet_odds.analyses.rank.ranking import Ranking
from bayesnet_odds.errors import CaseError, Error, ImpossibleEvidenceError
from bayesnet_odds.formats.native.document import case_document
from bayesnet_odds.formats.native.yaml_text import dump_yaml
from bayesnet_odds.formats.paths import is_same_file
from bayesnet_odds.formats.reading import linked_files, read_case
from bayesnet_odds.formats.registry import writable_format
from bayesnet_odds.formats.safe_io import read_text
from bayesnet_odds.formats.writing import write_case
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.findings import FindingParser, declared_names, parse_findings
from bayesnet_odds.model.names import candidates
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.values import is_missing_marker, matching_states


class Question(NamedTuple):
    """The node to ask about, and the ranking of candidates that it came from."""

    node: Node
    reasons: NextEvidence


class Answer(NamedTuple):
    """The `case` after an answer, the steps it added with their factors for `claim`, and more."""

    case: Case
    claim: Event
    steps: Sequence[Step]
    ranking: Ranking


class Consultation:
    """A case being worked on. Once it has been saved, every change is saved too.

    Parameters
    ----------
    case : Case
        Where to start.
    among : optional
        The hypotheses to tell apart, as for `rank`.
    memory : float, optional
        The memory budget, in bytes.
    source, encoding : str, optional
        The file that the case was read from. It is the only existing file that `save` replaces.
    """

    def __init__(
        self,
        case: Case,
        among: object = None,
        memory: float | None = None,
        source: str = "",
        encoding: str | None = None,
    ) -> None:
        self.among, self.memory, self.source, self.encoding = among, memory, source, encoding
        self.case, self.skipped, self.path = case, frozenset[str](), ""
        self.history: list[tuple[Case, frozenset[str]]] = []  # as they were before each change
        self._next_evidence: tuple[Case, NextEvidence] | None = None

    def ranking(self) -> Ranking:
        """Rank the hypotheses on the answers so far."""
        return rank(self.case, self.among, memory=self.memory)

    def decision(self) -> Decision | None:
        """Rank the actions on the answers so far, if there are any and that can be done yet."""
        try:
            return decide(self.case, memory=self.memory) if self.case.actions else None
        except CaseError:  # for want of a prior or a table, as the notes of `next_evidence` say
            return None

    def next_evidence(self) -> NextEvidence:
        """Rank all that could be asked next, whether it was skipped or not."""
        if self._next_evidence is None or self._next_evidence[0] is not self.case:
            found = next_evidence(self.case, among=self.among, memory=self.memory)
            self._next_evidence = self.case, found
        return self._next_evidence[1]

    def next_question(self) -> Question | None:
        """Return the best question that was not skipped, if any is worth asking."""
        reasons, network = self.next_evidence(), self.case.network
        useful = [c.node for c in reasons.candidates if c.is_worth_asking]
        # What has no value cannot be said to be worth a cost.
        useful += [n for n in reasons.unranked if not (reasons.has_values and network[n].cost)]
        left = [name for name in useful if name not in self.skipped]
        return Question(network[left[0]], reasons) if left else None

    def reply(self, name: str, text: str) -> Answer | None:
        """Take a reply to the question on a node: a state, a number, or any ``NODE=VALUE``.

        A mark for a missing value skips the question and gives ``None``. So does "no" to a
        likelihood ratio, as only the ratio for yes is known.
        """
        node = self.case.network[name]
        is_denied = node.definition.is_ratio and matching_states(text, ("yes", "no")) == ["no"]
        if is_denied or is_missing_marker(text, declared_names(node)):
            self.skip(node.name)
            return None
        if "=" in text and not candidates(text, declared_names(node)):
            return self.answer(FindingParser(self.case.network).findings(text))
        return self.answer({node.name: text})

    def answer(self, written: Mapping[str, object]) -> Answer:
        """Add findings, and weigh them: for h1, or else for the leading hypothesis.

        Findings that are wrong or impossible raise an error, and change nothing.
        """
        findings = parse_findings(written, self.case.network)
        case = self.case.without_findings(written.keys())
        case = weighed = case.replace(evidence={**case.evidence, **findings})
        ranking = rank(case, self.among, memory=self.memory)
        if not case.h1 or self.among is not None:
            leader, *others = ranking.hypotheses
            rival = others[0].event if leader.posterior is None and others else None
            weighed = case.replace(h1=leader.event, h2=rival, prior_odds=None)
        self.history.append((self.case, self.skipped))
        self.case = case
        self._save_again()
        try:
            steps = decompose(weighed, memory=self.memory, every_step=True).steps
        except ImpossibleEvidenceError:  # the leader was already certain, so there is no factor
            steps = ()
        return Answer(case, weighed.hypotheses[0], steps[len(steps) - len(findings) :], ranking)

    def skip(self, node: str) -> None:
        """Ask no more about a node."""
        self.history.append((self.case, self.skipped))
        self.skipped |= {node}

    def undo(self) -> None:
        """Take back the last answer or skip."""
        if not self.history:
            raise CaseError("there is nothing to undo")
        self.case, self.skipped = self.history.pop()
        self._save_again()

    def save(self, path: str) -> None:
        """Write the case now and after every change, unless that would destroy other work."""
        writable_format(path, has_case=True)
        if self.source and is_same_file(path, self.source):
            self._require_rewritable(path)
        elif not is_same_file(path, self.path) and Path(path).exists():
            resume = shlex.join(["bayesnet-odds", "ask", path, "-o", path])
            raise Error(f"{path} exists; choose another name, or go on from it with: {resume}")
        write_case(self.case, path)
        self.path = path

    def _require_rewritable(self, path: str) -> None:
        """Refuse to replace a file with comments or a link, which writing would not keep."""
        rewritten = dump_yaml(case_document(read_case(path, encoding=self.encoding)))
        has_comments = read_text(path, self.encoding).count("#") > rewritten.count("#")
        if has_comments or linked_files(path, self.encoding)[1:]:
            lost = "comments" if has_comments else "link to its network"
            raise Error(f"saving over {path} would lose its {lost}; choose another name")

    def _save_again(self) -> None:
        if self.path:
            write_case(self.case, self.path)
