"""An audit on its network: the worst pairs are linked."""

from bayesnet_odds.analyses.audit.predictions import context_of
from bayesnet_odds.analyses.audit.result import Audit
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.network.canvas import Canvas
from bayesnet_odds.views.network.cards import stack, text
from bayesnet_odds.views.network.excerpt import WHOLE_UP_TO, Arrow, Excerpt, excerpt_of_network
from bayesnet_odds.views.picture import Picture, picture_of
from bayesnet_odds.views.tables.audit import p_words, sentences
from bayesnet_odds.views.theme import INK, MUTED, PLUM, WHITE

_MOST_LINKS = 5


@picture_of.register
def _audit(result: Audit, whole: bool) -> Picture:
    case, network, failed = result.case, result.case.network, result.failed_pairs
    context, wrong = context_of(case), [table.name for table in result.failed_tables]
    linked = [name for pair in failed[:_MOST_LINKS] for name in (pair.a, pair.b)]
    excerpt = _excerpt(result, context, [*linked, *wrong[:_MOST_LINKS]], whole)
    canvas = Canvas(excerpt)
    canvas.staggered -= set(linked)
    for node in map(network.__getitem__, excerpt.nodes):
        if node.name in context:
            canvas.node(node.name, "hypothesis", stack(text(canvas.words(node), 14, WHITE, True)))
            continue
        name = text(
            canvas.words(node), 12, PLUM if node.name in linked else INK, node.name in linked
        )
        misfit = text("numbers do not fit", 9, MUTED) if node.name in wrong else ""
        canvas.node(node.name, "node", stack(name, misfit))
    canvas.folds_and_arrows(excerpt)
    for pair in failed[:_MOST_LINKS]:
        has_size = pair.correction is not None
        size = formatting.factor(pair.correction) if has_size else f"p {p_words(pair.p_value)}"
        canvas.link(pair.a, pair.b, size, is_ranked=True)
    first, *rest = sentences(result)[: 2 if failed else 1]
    title = [text(case.title, 18, bold=True, width=60)] if case.title else []
    title.append(text(first, 13, bold=True, width=canvas.measure))
    title += [text(line, 12, PLUM, bold=True, width=canvas.measure) for line in rest]
    title += [text(line, 11, MUTED, width=canvas.measure) for line in wording.question(case)]
    caption = canvas.omissions(network, "the others are in none of the worst pairs")
    if failed[_MOST_LINKS:]:
        caption.append(f"The {_MOST_LINKS} worst of {len(failed):,} pairs are linked.")
    if any(pair.correction is not None for pair in failed[:_MOST_LINKS]):
        caption.append(
            "A dotted link gives the correction to the factor of two findings, for the states "
            "where it matters most."
        )
    canvas.used.clear()  # the caption says all that a legend would
    return canvas.picture(title, caption)


def _excerpt(result: Audit, context: list[str], faulty: list[str], whole: bool) -> Excerpt:
    """Of a large network, show the nodes at fault, their parents and the hypotheses."""
    network = result.case.network
    if not faulty:
        return excerpt_of_network(network, context, whole)
    shown = set(network)
    if not whole and len(network) > WHOLE_UP_TO:
        shown = {*context, *faulty, *(p for name in faulty for p in network[name].parents[:4])}
    arrows = [Arrow(*edge) for edge in network.graph.edges if shown.issuperset(edge)]
    return Excerpt(network, [name for name in network if name in shown], arrows)
