"""A consultation: ask the best question, weigh the answer, and go on."""

import contextlib
import itertools
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import bayesnet_odds as bo
from bayesnet_odds.cli.options import CaseOptions, among_events, among_option, case_options
from bayesnet_odds.cli.output import is_same_file, say, show
from bayesnet_odds.cli.program import main
from bayesnet_odds.formats.disk import read_text
from bayesnet_odds.formats.files import check_writable, linked_files
from bayesnet_odds.formats.native.document import case_document
from bayesnet_odds.formats.native.syntax import dump_yaml
from bayesnet_odds.model.findings import FindingParser, finding_text, parse_findings
from bayesnet_odds.model.names import candidates, fold, listing, shown
from bayesnet_odds.model.values import is_missing_marker
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.tables import next_evidence, ranking
from bayesnet_odds.views.tables.sheet import Sheet

_COMMANDS = ("skip", "undo", "why", "save", "stop")
_HELP = "Answer, or type skip, undo, why, save FILE or stop. NODE=VALUE enters any other finding."
_LEADERS = 4


@main.command()
@case_options
@among_option
@click.option("-o", "--output", metavar="FILE", help="Save the case here after every answer.")
def ask(among: tuple[str, ...], output: str | None, **options: Any) -> None:
    """Ask the best question, again and again.

    \b
    Examples:
      bayesnet-odds ask car.yaml
      bayesnet-odds ask car.yaml -o monday.yaml
    """
    given = CaseOptions(**options)
    with given.case() as case:
        consultation = Consultation(case, among_events(case, among), given)
        if output:
            consultation.save(output)
        try:
            consultation.run()
        finally:
            consultation.close()


class Consultation:
    """The history holds the case and the skipped nodes after each turn, so that undo is a pop."""

    def __init__(self, case: bo.Case, among: object, options: CaseOptions) -> None:
        self.among, self.options = among, options
        self.history: list[tuple[bo.Case, frozenset[str]]] = [(case, frozenset())]
        self.path: str | None = None

    @property
    def case(self) -> bo.Case:
        return self.history[-1][0]

    def run(self) -> None:
        _print([*([self.case.title] if self.case.title else []), _HELP])
        self.show_ranking(self.ranked(self.case))
        while True:
            future = bo.next_evidence(self.case, among=self.among, memory=self.options.memory)
            useful = [
                c.node for c in future.candidates if c.information >= next_evidence.NEGLIGIBLE
            ]
            left = [name for name in (*useful, *future.unranked) if name not in self.history[-1][1]]
            if not left:
                _print(["", "No question that is left would tell much by itself."])
                return
            while (goes_on := self.turn(self.case.network[left[0]], future)) is None:
                pass
            if not goes_on:
                return

    def turn(self, node: bo.Node, future: bo.NextEvidence) -> bool | None:
        """Take one reply. Return whether to go on, or ``None`` to ask the same again."""
        choices = _choices(node)
        try:
            _print([""])
            reply = click.prompt(wording.printable(_question(node)), prompt_suffix="\n> ").strip()
        except click.Abort:  # Ctrl-C, or the end of the input
            _print([""])
            return False
        word, _, rest = reply.lstrip("/").partition(" ")
        state = _chosen(reply, choices)
        if state is None and is_missing_marker(reply, ()):
            word = "skip"
        command = fold(word) if state is None and fold(word) in _COMMANDS else None
        try:
            if command == "stop":
                return False
            if command == "why":
                _why(node, future)
                return None
            if command == "save":
                self.save(rest.strip() or self.path or "")
                return None
            if command == "undo":
                self.undo()
            elif command == "skip" or (node.kind == "likelihood" and state == "no"):
                self.history.append((self.case, self.history[-1][1] | {node.name}))
                if not command:
                    _print(["Only the ratio for yes is known, so this is not weighed."])
            elif state is None and "=" in reply:
                self.observe(FindingParser(self.case.network).findings(reply))
            elif state is None and node.states:
                offered = listing([shown(words) for words in _offers(node).values()], "or")
                raise bo.CaseError(f"{shown(reply)} is not an answer; choose from {offered}")
            else:
                self.observe({node.name: reply if state is None else state})
        except bo.Error as error:
            _print([f"{error.message[0].upper()}{error.message[1:]}."])
            return None
        return True

    def ranked(self, case: bo.Case) -> bo.Ranking:
        return bo.rank(case, self.among, memory=self.options.memory)

    def observe(self, written: dict[str, object]) -> None:
        findings = parse_findings(written, self.case.network)
        case = self.case.without_findings(written.keys())
        case = case.replace(evidence={**case.evidence, **findings})
        result = self.ranked(case)  # before it is kept, as it may be impossible
        question = case
        if not case.h1 or self.among is not None:  # weigh it for the leader
            leader, runner_up = result.hypotheses[0], result.hypotheses[1:2]
            rival = runner_up[0].event if leader.posterior is None and runner_up else None
            question = case.replace(h1=leader.event, h2=rival, prior_odds=None)
        self.history.append((case, self.history[-1][1]))
        self.keep()
        with contextlib.suppress(bo.ImpossibleEvidenceError):  # a leader that was already certain
            steps = bo.decompose(question, memory=self.options.memory).steps
            claim = wording.event_words(case.network, question.hypotheses[0])
            for step in steps[len(steps) - len(findings) :]:
                words = wording.step_words(case, step.name)[0]
                _print([f"{words}  {formatting.factor(step.weight)}  (H1 is “{claim}”)"])
        self.show_ranking(result)

    def undo(self) -> None:
        if len(self.history) == 1:
            raise bo.CaseError("there is nothing to undo")
        self.history.pop()
        self.keep()
        self.show_ranking(self.ranked(self.case))

    def show_ranking(self, result: bo.Ranking) -> None:
        sheet = ranking.ranking(result)
        _print([""])
        kept = [0, 1, 4, 5] if sheet.columns[3:] else [0, 1, 2]  # the posterior, if there is one
        rows = [[row[i] for i in kept] for row in sheet.rows[:_LEADERS]]
        show(Sheet(None, [], [sheet.columns[i] for i in kept], rows))

    def save(self, path: str) -> None:
        if not path:
            raise bo.CaseError("name a file, as in: save case.yaml")
        check_writable(path, has_case=True)
        if is_same_file(path, self.options.file):
            self.require_rewritable(path)
        elif not is_same_file(path, self.path or "") and Path(path).exists():
            resume = shlex.join(["bayesnet-odds", "ask", path, "-o", path])
            raise bo.Error(f"{path} exists; choose another name, or go on from it with: {resume}")
        bo.write_case(self.case, path)
        self.path = path
        say(f"Saving the case to {path}")

    def require_rewritable(self, path: str) -> None:
        """A saved consultation can be saved again. A file written by hand would lose something."""
        encoding, rewritten = self.options.encoding, dump_yaml(case_document(self.options.filed))
        has_comments = read_text(path, encoding).count("#") > rewritten.count("#")
        if has_comments or linked_files(path, encoding)[1:]:
            lost = "comments" if has_comments else "link to its network"
            raise bo.Error(f"saving over {path} would lose its {lost}; choose another name")

    def keep(self) -> None:
        if self.path:
            bo.write_case(self.case, self.path)

    def close(self) -> None:
        """Print the command that takes the answers further, so that none is lost."""
        case, options = self.case, self.options
        words = [self.path or options.file]
        if not self.path:
            pairs = [
                ("--h1", options.h1),
                ("--h2", options.h2),
                ("--prior-odds", options.prior_odds),
                ("--encoding", options.encoding),
            ]
            for flag, key in (("--given", "given"), ("-e", "evidence")):
                findings, old = getattr(case, key).items(), getattr(options.filed, key)
                pairs += [(flag, finding_text(n, f)) for n, f in findings if old.get(n) != f]
                gone = [n for n in old if n not in case.given and n not in case.evidence]
                pairs += [(flag, f"{node}=?") for node in gone]
            words += [word for flag, value in pairs if value for word in (flag, value)]
        command = shlex.join(["bayesnet-odds", "explain" if case.h1 else "rank", *words])
        _print(["", "To see the whole case:", f"  {command}"])


def _print(lines: Sequence[str]) -> None:
    click.echo("\n".join(map(wording.printable, lines)))


def _offers(node: bo.Node) -> dict[str, str]:
    states = ("yes", "no") if node.kind == "likelihood" else node.states
    return {state: wording.state_words(node, state) for state in states}


def _is_numbered(node: bo.Node) -> bool:
    return not any(words[0].isdigit() for pair in _offers(node).items() for words in pair)


def _question(node: bo.Node) -> str:
    offers = _offers(node).values()
    listed = (
        [f"[{n}] {words}" for n, words in enumerate(offers, 1)] if _is_numbered(node) else offers
    )
    subject = wording.node_words(node).rstrip(":?")
    return f"{subject}?  {('  ' if _is_numbered(node) else ' / ').join(listed) or '(a number)'}"


def _choices(node: bo.Node) -> dict[str, str]:
    """Map everything that a user may type to its state."""
    offers = _offers(node)
    numbers = {str(n): state for n, state in enumerate(offers, 1)} if _is_numbered(node) else {}
    return numbers | {words: state for state, words in offers.items()} | {s: s for s in offers}


def _chosen(reply: str, choices: dict[str, str]) -> str | None:
    """Return the one state that a reply names, or that it is the start of."""
    states = {choices[words] for words in candidates(reply, choices)}
    if not states and reply[:1].isalpha() and not any(c.startswith(fold(reply)) for c in _COMMANDS):
        states = {state for words, state in choices.items() if fold(words).startswith(fold(reply))}
    return states.pop() if len(states) == 1 else None


def _why(node: bo.Node, future: bo.NextEvidence) -> None:
    left = tuple(itertools.dropwhile(lambda c: c.node != node.name, future.candidates))
    if left:
        show(
            replace(
                next_evidence.next_evidence(replace(future, candidates=left), _LEADERS),
                title=None,
                notes=(),
            )
        )
    else:
        _print(["It has not been entered yet, and could move the ranking."])
    if node.note:
        _print([node.note])
