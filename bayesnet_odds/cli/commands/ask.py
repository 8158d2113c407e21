"""The command that holds a consultation: it puts each question, and acts on the reply."""

import shlex
from typing import Any

import click

import bayesnet_odds as bo
from bayesnet_odds.analyses.consultation import Consultation, Question
from bayesnet_odds.cli.case_options import CaseOptions, among_events
from bayesnet_odds.cli.options import among_option, case_options
from bayesnet_odds.cli.output import say, show
from bayesnet_odds.model.findings import finding_text
from bayesnet_odds.model.names import candidates, fold, listing, shown
from bayesnet_odds.model.values import is_missing_marker
from bayesnet_odds.views import consultation as views
from bayesnet_odds.views import wording

_COMMANDS = ("skip", "undo", "why", "save", "stop")
_HELP = "Answer, or type skip, undo, why, save FILE or stop. NODE=VALUE enters any other finding."


@click.command()
@case_options
@among_option
@click.option("-o", "--output", metavar="FILE", help="Save the case here after every answer.")
def ask(among: tuple[str, ...], output: str | None, **options: Any) -> None:
    """Ask the best question, again and again.

    If the case has actions, say which is best, and stop when nothing left is worth its cost.

    \b
    Examples:
      bayesnet-odds ask car.yaml
      bayesnet-odds ask car.yaml -o monday.yaml
    """
    request = CaseOptions(**options)
    with request.case() as case:
        events = among_events(case, among)
        source = "" if request.settings else request.file  # which keeps its own constants
        consultation = Consultation(case, events, request.memory, source, request.encoding)
        if output:
            _save(consultation, output)
        try:
            _print(*([case.title] if case.title else []), _HELP)
            _show_standing(consultation, consultation.ranking())
            while question := consultation.next_question():
                _ask(consultation, question)
            _print("", *views.closing(consultation.next_evidence(), consultation.skipped))
        except _Stop:
            pass
        finally:
            _print("", "To see the whole case:", f"  {_command_to_go_on(consultation, request)}")


class _Stop(Exception):
    """The user has ended the consultation."""


def _ask(consultation: Consultation, question: Question) -> None:
    """Put a question until a reply changes the consultation."""
    prompt, is_settled = wording.printable(_question(question.node)), False
    while not is_settled:
        try:
            _print("")
            reply = click.prompt(prompt, prompt_suffix="\n> ").strip()
            is_settled = _obey(consultation, question, reply)
        except click.Abort:  # Ctrl-C, or the end of the input
            _print("")
            raise _Stop from None
        except bo.Error as error:
            _print(f"{error.message[0].upper()}{error.message[1:]}.")


def _obey(consultation: Consultation, question: Question, reply: str) -> bool:
    """Act on a reply. Return whether to go on to another question."""
    node, (word, _, rest) = question.node, reply.lstrip("/").partition(" ")
    state = _chosen(reply, _choices(node))
    command = None if state else "skip" if is_missing_marker(reply, ()) else fold(word)
    if command == "stop":
        raise _Stop
    if command == "why":
        show(views.why(question))
    elif command == "save":
        _save(consultation, rest.strip() or consultation.path)
    elif command == "undo":
        consultation.undo()
        _show_standing(consultation, consultation.ranking())
    elif command == "skip":
        consultation.skip(node.name)
    elif state is None and "=" not in reply and node.definition.answers:
        offered = listing([shown(words) for words in views.offers(node).values()], "or")
        raise bo.CaseError(f"{shown(reply)} is not an answer; choose from {offered}")
    elif answer := consultation.reply(node.name, state or reply):
        _print(*views.answer_lines(answer))
        _show_standing(consultation, answer.ranking)
    else:
        _print(views.NOT_WEIGHED)
    return command not in ("why", "save")


def _show_standing(consultation: Consultation, ranking: bo.Ranking) -> None:
    _print("")
    show(views.standing(ranking, consultation.decision()))


def _save(consultation: Consultation, path: str) -> None:
    if not path:
        raise bo.CaseError("name a file, as in: save case.yaml")
    consultation.save(path)
    say(f"Saving the case to {path}")


def _command_to_go_on(consultation: Consultation, options: CaseOptions) -> str:
    """Return the command that takes the answers further, so that none is lost."""
    case, words = consultation.case, [consultation.path or options.file]
    if not consultation.path:
        kept = ("h1", "h2", "prior_odds", "encoding")
        pairs = [(f"--{key.replace('_', '-')}", getattr(options, key)) for key in kept]
        pairs += [("--set", setting) for setting in options.settings]
        for flag, key in (("--given", "given"), ("-e", "evidence")):
            findings, old = getattr(case, key).items(), getattr(options.file_case, key)
            pairs += [(flag, finding_text(n, f)) for n, f in findings if old.get(n) != f]
            gone = [n for n in old if n not in case.given and n not in case.evidence]
            pairs += [(flag, f"{node}=?") for node in gone]
        words += [word for flag, value in pairs if value for word in (flag, value)]
    command = "explain" if case.h1 else "decide" if case.actions else "rank"
    return shlex.join(["bayesnet-odds", command, *words])


def _print(*lines: str) -> None:
    click.echo("\n".join(map(wording.printable, lines)))


def _is_numbered(node: bo.Node) -> bool:
    return not any(words[0].isdigit() for pair in views.offers(node).items() for words in pair)


def _question(node: bo.Node) -> str:
    offers = views.offers(node).values()
    listed = (
        [f"[{n}] {words}" for n, words in enumerate(offers, 1)] if _is_numbered(node) else offers
    )
    answers = ("  " if _is_numbered(node) else " / ").join(listed)
    return f"{views.question_words(node)}  {answers or '(a number)'}"


def _choices(node: bo.Node) -> dict[str, str]:
    """Map everything that a user may type to its state."""
    offers = views.offers(node)
    numbers = {str(n): state for n, state in enumerate(offers, 1)} if _is_numbered(node) else {}
    return numbers | {words: state for state, words in offers.items()} | {s: s for s in offers}


def _chosen(reply: str, choices: dict[str, str]) -> str | None:
    """Return the one state that a reply names, or that it is the start of."""
    states = {choices[words] for words in candidates(reply, choices)}
    if not states and reply[:1].isalpha() and not any(c.startswith(fold(reply)) for c in _COMMANDS):
        states = {state for words, state in choices.items() if fold(words).startswith(fold(reply))}
    return states.pop() if len(states) == 1 else None
