"""Nodes, findings, hypotheses and conclusions in the model's own words."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.inference.arguments import as_list
from bayesnet_odds.inference.notes import Advised
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.findings import Finding
from bayesnet_odds.model.inputs import is_list, text_of
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.numbers import NEGLIGIBLE_WEIGHT, NOISE
from bayesnet_odds.model.templates.origins import origin_of, template_nodes
from bayesnet_odds.views import formatting

MOST_GIVEN = 6
_LONGEST_CLAIM = 60  # characters, past which a sentence says H1 or H2
_BREAKS = re.compile(r"[\t-\r\x85\u2028\u2029]+")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")

# The report's script fills in the same sentences.
SENTENCES = {
    "empty": "There is no evidence to weigh, so the factor is 1.",
    "equal": "The evidence is equally probable under {winner} and {loser}: it favours neither.",
    "excluded": "The evidence is impossible under {loser} but not {winner}: it rules out {loser}.",
    "favours": "The evidence is {times} times more probable under {winner} than under {loser}: "
    "{strength}.",
    "strongest": "The strongest finding, in this order, is “{finding}”: {factor}.",
    "odds": "The odds of H1 to H2 go from {before} to {after}.",
    "belief": "The odds of H1 to H2 go from {before} to {after}, "
    "and P(H1) from {prior} to {posterior}.",
}

# What each kind of mark on a waterfall means.
CAPTIONS = {
    "bar": "Each bar starts where the last one ended, and shows what that finding adds.",
    "ghost": "An outline shows what the finding would claim if it stood alone.",
    "whisker": "Whiskers are {level:g}% intervals of the factors.",
    "threshold": "The dashed line is where the best action changes.",
}


def printable(text: str) -> str:
    """Put a user's text on one line, with nothing in it that could steer a terminal."""
    return _CONTROLS.sub("\ufffd", _BREAKS.sub(" ", text))


def for_reader(notes: Iterable[str]) -> list[str]:
    """Leave out of some notes the advice that is meant for the model's author."""
    facts = [note.fact if isinstance(note, Advised) else note for note in notes]
    return [fact for fact in facts if fact]


def node_words(node: Node) -> str:
    return (node.label or node.name).strip()


def state_words(node: Node, state: str) -> str:
    return node.wordings.get(state, state)


def value_words(node: Node, finding: Finding) -> str:
    """Say which states a finding or condition leaves."""
    if isinstance(finding, str):
        return state_words(node, finding)
    if isinstance(finding, float):
        return f"{finding:,.12g}"
    if isinstance(finding, Mapping):
        likeliest = sorted(finding, key=lambda state: -finding[state])
        weights = [f"{state_words(node, s)} {finding[s]:.3g}" for s in likeliest if finding[s]]
        return f"soft ({listing(weights, most=2)})"
    others = [state for state in node.states if state not in finding]
    if len(finding) > 2 >= len(others) > 0:
        words = [state_words(node, state) for state in others]
        return "neither " + listing(words, "nor") if words[1:] else f"not {words[0]}"
    return listing([state_words(node, state) for state in finding], "or", most=4)


def finding_words(node: Node, finding: Finding) -> str:
    """Word a finding: ``Fever = yes`` or, with a label, ``Has a fever: yes``."""
    return joined(node, value_words(node, finding))


def joined(node: Node, value: str) -> str:
    subject = node_words(node)
    link = " = " if not node.label else " " if subject[-1] in "?:" else ": "
    return subject + link + value


def findings_words(network: Network, findings: Mapping[str, Finding]) -> list[str]:
    return [finding_words(network[node], finding) for node, finding in findings.items()]


def step_words(case: Case, step: str) -> Sequence[str]:
    """Word a step: its finding, or a group's name and then its findings."""
    findings = findings_words(case.network, {n: case.evidence[n] for n in case.steps[step]})
    return [step, *findings] if step in case.groups else findings


def event_words(network: Network, event: Event) -> str:
    words = listing(findings_words(network, event.conditions), most=5)
    return f"not ({words})" if event.negated else words


def hypotheses_words(case: Case) -> list[str]:
    """Word h1 and h2."""
    return [event_words(case.network, event) for event in case.hypotheses]


def propositions(case: Case) -> list[str]:
    """Word h1 and h2 in the author's sentences, where the case has them."""
    pairs = zip((case.statement.h1, case.statement.h2), hypotheses_words(case), strict=True)
    return [printable(sentence or words) for sentence, words in pairs]


def claims(case: Case) -> list[str]:
    """Name h1 and h2 within a sentence: by their `propositions`, if both are short."""
    both = propositions(case)
    if max(map(len, both)) > _LONGEST_CLAIM:
        return ["H1", "H2"]
    return [f"“{words.removesuffix('.')}”" for words in both]


def written_words(written: object) -> str:
    """Write a number, a formula or a row as its author did."""
    if isinstance(written, Mapping):
        return ", ".join(f"{key}: {_bracketed(value)}" for key, value in written.items())
    if is_list(written):
        return ", ".join(map(_bracketed, as_list(written)))
    return "none" if written is None else text_of(written)


def _bracketed(written: object) -> str:
    words = written_words(written)
    return f"({words})" if isinstance(written, Mapping) or is_list(written) else words


def scale_words(case: Case) -> str:
    names = {"jeffreys": "Jeffreys", "kass-raftery": "Kass and Raftery", "enfsi": "ENFSI"}
    return (
        f"the {names[case.scale]} scale" if isinstance(case.scale, str) else "the case's own scale"
    )


def question(case: Case) -> list[str]:
    """Name the hypotheses and the background."""
    lines = []
    if case.h1 and case.h2:
        h1, h2 = hypotheses_words(case)
        together = f"{h1} (H1)  against  {h2} (H2)"
        lines = [together] if len(together) <= 72 else [f"H1  {h1}", f"H2  {h2}"]
    return [*lines, *background(case)]


def sides(case: Case) -> list[str]:
    """Name the hypotheses and the background, for a chart."""
    h1, h2 = hypotheses_words(case)
    together = f"H1 is “{h1}”, and H2 is “{h2}”."
    return [*([together] if len(together) < 100 else [f"H1: {h1}", f"H2: {h2}"]), *background(case)]


def background(case: Case) -> list[str]:
    """Name the first few given findings, in one line."""
    given = given_words(case)
    return [f"Given {listing(given, most=MOST_GIVEN)}"] if given else []


def given_words(case: Case) -> list[str]:
    """Word every given finding."""
    if len(case.given) > MOST_GIVEN:
        return _folded_words(case.network, case.given)
    return findings_words(case.network, case.given)


def _folded_words(network: Network, findings: Mapping[str, Finding]) -> list[str]:
    """Word findings, and only once those that are the same in every instance of a template."""
    if not network.instances:
        return findings_words(network, findings)
    written, instances = template_nodes(network), defaultdict(list)
    for name in network.instances:
        instances[origin_of(network, name)].append(name)
    folded: dict[str, str] = {}
    for origin, names in instances.items():
        values = {value_words(network[n], findings[n]) if n in findings else None for n in names}
        if origin in written and len(names) > 1 and len(values) == 1 and None not in values:
            words = joined(written[origin], value_words(network[names[0]], findings[names[0]]))
            folded |= dict.fromkeys(
                names, f"{words} in all {len(names):,} instances of {origin[0]}"
            )
    others = {name: finding for name, finding in findings.items() if name not in folded}
    return [*findings_words(network, others), *dict.fromkeys(folded.values())]


def verdict(result: Decomposition, names: Sequence[str] = ("H1", "H2")) -> str:
    """State the total as a claim about the evidence, never about the hypotheses."""
    winner, loser = names[::-1] if result.favours == "h2" else names
    kind, times = "equal" if result.favours is None else "excluded", ""
    if result.favours and math.isfinite(result.weight):
        kind, times = "favours", formatting.times(result.weight, result.case.scale)
    template = SENTENCES[kind if result.steps else "empty"]
    sentence = template.format(winner=winner, loser=loser, times=times, strength=result.strength)
    return f"By an estimate, t{sentence[1:]}" if result.samples and result.steps else sentence


def strongest(result: Decomposition) -> list[str]:
    """Name the step with the largest factor either way, if there are several and it shows."""
    steps = [step for step in result.steps if abs(step.weight or 0) >= NEGLIGIBLE_WEIGHT]
    if not steps or len(result.steps) < 2:
        return []
    largest = max(abs(step.weight or 0) for step in steps)
    step = next(step for step in steps if abs(step.weight or 0) >= largest - NOISE)
    factor = formatting.spelled(formatting.factor(step.weight, result.case.scale))
    if math.isinf(largest):
        factor = f"it {factor}"
    else:
        factor = f"{factor}, which favours {'H1' if (step.weight or 0) > 0 else 'H2'}"
    finding = step_words(result.case, step.name)[0]
    return [SENTENCES["strongest"].format(finding=finding, factor=factor)]


def movement(result: Decomposition) -> list[str]:
    """Say where the evidence takes the odds and the probability, as far as they are known."""
    if result.log10_posterior_odds is None or not result.steps:
        return []
    logs = result.log10_prior_odds, result.log10_posterior_odds
    before, after = (formatting.spelled(formatting.odds(log)) for log in logs)
    prior, posterior = map(formatting.percent, (result.prior_logit, result.posterior_logit))
    template = SENTENCES["odds" if result.posterior_logit is None else "belief"]
    return [template.format(before=before, after=after, prior=prior, posterior=posterior)]
