"""A model by itself: an outline that may lack its tables, and a network in Jupyter."""

from bayesnet_odds.errors import Error
from bayesnet_odds.model.display import as_html
from bayesnet_odds.model.names import counted
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.outline import Outline
from bayesnet_odds.views.network.canvas import Canvas
from bayesnet_odds.views.network.cards import stack, text
from bayesnet_odds.views.network.excerpt import excerpt_of_network
from bayesnet_odds.views.picture import Picture, image_html, picture_of
from bayesnet_odds.views.tables.markup import sheet_html
from bayesnet_odds.views.tables.sheet import Sheet, sheet_of
from bayesnet_odds.views.theme import INK, MUTED, PALE, WHITE


@picture_of.register
def _outline(outline: Outline, whole: bool) -> Picture:
    roles = outline.with_role("hypothesis")
    excerpt = excerpt_of_network(outline, roles, whole)
    canvas = Canvas(excerpt)
    for name in excerpt.nodes:
        node = outline.written[name]
        ink, lesser = (WHITE, PALE) if node.role == "hypothesis" else (INK, MUTED)
        details = [text(line, 9, lesser) for line in _details(node)]
        heading = text(canvas.words(node), 12, ink, True)
        canvas.node(name, node.role or "node", stack(heading, *details))
    canvas.folds_and_arrows(excerpt)
    return canvas.picture([], canvas.omissions(outline, "the others are farther away"))


def _details(node: Node) -> list[str]:
    if node.definition.is_continuous:
        return [f"a {node.kind}"]
    values = node.definition.values_words(3)
    return [values, "(no table)"] if node.written is None else [values]


@as_html.register
def _in_jupyter(network: Network) -> str:
    """Show the picture above the list of nodes. Without Graphviz, there is still the list."""
    description = f"A network of {counted(len(network), 'node')}, which are listed below."
    try:
        picture = image_html(picture_of(network, False), description)
    except Error as error:
        picture = sheet_html(Sheet([], [], notes=[f"There is no picture: {error}"]))
    return picture + sheet_html(sheet_of(network))
