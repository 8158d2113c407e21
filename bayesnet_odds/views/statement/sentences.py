"""The propositions, the conclusion and its caveats, for a reader who is no statistician."""

import math
from collections.abc import Sequence

from bayesnet_odds.analyses.decomposition import Decomposition
from bayesnet_odds.inference.notes import priors_in_factor
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.numbers import direction
from bayesnet_odds.model.scales import Scale, bands_of, size_of
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.full_wording import event_in_full
from bayesnet_odds.views.statement.rounding import TABLE_DIGITS, rounded_down

SIDES = {1: "H1", -1: "H2"}
NO_FIGURE = "\N{EN DASH}"
_NEARLY_ONE = 1.2
CAVEAT = (
    "This evaluation rests on the propositions, information and assumptions that are set out "
    "here. If any of them changes, or new information comes to light, the findings must be "
    "evaluated again."
)
SCALE_SOURCES = {
    "enfsi": "adapted from the ENFSI Guideline for Evaluative Reporting in Forensic Science "
    "(European Network of Forensic Science Institutes, 2015)",
    "jeffreys": "adapted from H. Jeffreys, Theory of Probability (third edition, Oxford University "
    "Press, 1961), with later wording in place of his own",
    "kass-raftery": "adapted from R. E. Kass and A. E. Raftery, Bayes factors, Journal of the "
    "American Statistical Association 90 (1995), pages 773 to 795",
}


def propositions_in_full(case: Case) -> list[str]:
    """Return H1 and H2 in the author's sentences, or else in the model's labels."""
    written = case.statement.h1, case.statement.h2
    return [
        sentence or event_in_full(case.network, event)
        for sentence, event in zip(written, case.hypotheses, strict=True)
    ]


def names_of(network: Network, nodes: Sequence[str], most: int = 10) -> str:
    return listing([f"“{wording.node_words(network[node])}”" for node in nodes], most=most)


def support_words(words: str) -> str:
    """Make a noun of the words of a band."""
    if words == "barely worth mentioning":
        return f"support that is {words}"
    return words if "support" in words.lower() else f"{words} support"


def support(weight: float, scale: Scale) -> str | None:
    """Return words such as ``strong support``, or none for a factor below every band."""
    reached = [band for band in bands_of(scale) if band.is_reached_by(size_of(weight))]
    return support_words(reached[-1].words) if reached and direction(weight) else None


def verdict(weight: float, scale: Scale) -> str:
    """Put any weight into a few words."""
    if math.isinf(weight):
        return f"the exclusion of {SIDES[-direction(weight)]}"
    words = support(weight, scale)
    return f"{words} for {SIDES[direction(weight)]}" if words else "no support either way"


def factor_words(weight: float | None, scale: Scale) -> str:
    """Write a factor with the proposition that it favours."""
    if weight is None:
        return NO_FIGURE
    if math.isinf(weight):
        return f"excludes {SIDES[-direction(weight)]}"
    if not direction(weight):
        return "1"
    if size_of(weight) < 1.01:
        return f"under 1.01 for {SIDES[direction(weight)]}"
    return f"{rounded_down(weight, TABLE_DIGITS, scale)[0]} for {SIDES[direction(weight)]}"


def between(low: float, high: float, result: Decomposition) -> str:
    """Write a range of weights, from the end that is weaker for the favoured proposition."""
    ends = [high, low] if result.favours == "h2" else [low, high]
    weakest, strongest = (
        f"no limit for {SIDES[direction(end)]}"
        if math.isinf(end)
        else factor_words(end, result.case.scale)
        for end in ends
    )
    return f"between {weakest} and {strongest}"


def range_words(low: float, high: float, result: Decomposition) -> str:
    """Say what a range of weights does to the words of the conclusion."""
    ends = [high, low] if result.favours == "h2" else [low, high]
    weakest, strongest = (verdict(end, result.case.scale) for end in ends)
    if weakest == strongest:
        return f"the conclusion remains {weakest}"
    return f"the conclusion ranges from {weakest} to {strongest}"


def conclusion(result: Decomposition) -> list[str]:
    """Return the conclusion in words, and then the paragraphs that give its figure."""
    case, sign = result.case, direction(result.weight) or 1
    named = [
        f"the proposition “{' '.join(words.split()).removesuffix('.')}” ({name})"
        for name, words in zip(("H1", "H2"), propositions_in_full(case), strict=True)
    ]
    winner, loser = named[::sign]
    favoured, other = SIDES[sign], SIDES[-sign]
    neither = f"The findings provide no support for {winner} rather than {loser}, or the reverse."
    if not result.steps:
        return ["No findings were evaluated, so this statement supports neither proposition."]
    if math.isinf(result.weight):
        return [
            f"The findings exclude {loser}. They are possible under {winner}.",
            f"On the model used, the findings cannot occur if {other} is true. That rests on a "
            "probability of exactly 0 in the model: on that point, it allows for no error.",
        ]
    by = "By an estimate on the model used" if result.samples else "On the model used"
    if result.favours is None:
        equal = f"{by}, the findings are as probable if H1 is true as if H2 is true."
        return [neither, equal, *_on_the_estimate(result)]
    figure, digits = rounded_down(result.weight, case.statement.rounding, case.scale)
    ratio = (
        f"{by}, the findings are about {figure} times more probable if {favoured} is true than if "
        f"{other} is true. This factor, also called a likelihood ratio or Bayes factor, is rounded "
        f"down to {digits} significant {'digit' if digits == 1 else 'digits'}."
    )
    if size_of(result.weight) < _NEARLY_ONE:
        ratio += " A factor so close to 1 does almost nothing to tell the propositions apart."
    if words := support(result.weight, case.scale):
        lead = f"The findings provide {words} for {winner} rather than {loser}."
    else:
        lead = neither
        lowest = formatting.exact(bands_of(case.scale)[0].bound)
        ratio += f" On the scale used, support begins at {lowest}."
    return [
        f"By an estimate, t{lead[1:]}" if result.samples else lead,
        ratio,
        *_on_the_estimate(result),
    ]


def _on_the_estimate(result: Decomposition) -> list[str]:
    if not result.samples:
        return []
    low, high = (result.weight + side * 2 * result.standard_error for side in (-1, 1))
    return [
        f"The factor was estimated from up to {result.samples:,} random draws, and not worked out "
        f"exactly. Within two standard errors it lies {between(low, high, result)}, and "
        f"{range_words(low, high, result)}."
    ]


def scale_source(scale: Scale) -> str:
    if isinstance(scale, str):
        return f"The verbal scale is {SCALE_SOURCES[scale]}."
    return "The verbal scale was chosen by the author."


def beliefs(result: Decomposition) -> list[str]:
    """Say where the findings take the odds, if the case has a prior."""
    before, after = result.log10_prior_odds, result.log10_posterior_odds
    if before is None:
        return []
    origin = "are taken to be" if result.case.prior_odds is not None else "are, on the model used,"
    start = f"Before the findings, the odds of H1 to H2 {origin} {_odds(before)}."
    if not result.steps:
        return [start]
    if after is None:
        return [f"{start} The findings exclude the only proposition that those odds allow."]
    if math.isinf(before):
        return [f"{start} No findings can raise {SIDES[-direction(before)]} from odds of 0."]
    sentences = [f"{start} After them, the odds are {_odds(after)}."]
    if result.posterior_logit is not None:
        prior, posterior = map(formatting.percent, (result.prior_logit, result.posterior_logit))
        sentences.append(f"The probability of H1 goes from {prior} to {posterior}.")
    return [
        " ".join(sentences),
        "These figures come from the factor before it was rounded, and are given to the nearest "
        "digit. They hold only for a reader who accepts the odds before the findings.",
    ]


def _odds(log10: float) -> str:
    return " to ".join(map(formatting.with_powers, formatting.odds(log10).split(":")))


def model_assumptions(result: Decomposition, has_model: bool) -> list[str]:
    """Say what the calculation takes for granted, whether or not the author lists it."""
    case, network, rows = result.case, result.case.network, result._rows
    found = [
        "The findings depend on the propositions, and on each other, only as the model describes."
    ]
    if priors := priors_in_factor(case):
        found.append(
            "The factor depends on the probabilities that the model gives, before the findings, "
            f"to {names_of(network, priors) if has_model else 'some of its parts'}."
        )
    for name, event in zip(("H1", "H2"), case.hypotheses, strict=True):
        if len(event.fixed) < len(event.conditions):
            found.append(
                f"{name} covers several possibilities, so the factor can depend on how probable "
                "the model takes each of them to be."
            )
    if rows.gap:
        found.append("H1 and H2 could both be false. The factor compares only these two.")
    if rows.overlap:
        found.append("H1 and H2 could both be true.")
    if network.unknowns:
        found.append(
            "Some numbers of the model come from studies of limited size. The factor is averaged "
            "over the values that those studies leave open."
        )
    return found
