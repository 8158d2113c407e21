"""The nodes and arrows of a model whose tables may be missing, so that it can be drawn."""

from collections.abc import Iterable, Sequence
from typing import cast

from bayesnet_odds.errors import Error
from bayesnet_odds.model.compiled import with_states_of_row
from bayesnet_odds.model.constants import parse_constants
from bayesnet_odds.model.frozen import FrozenDict
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.templates.expansion import Expanded
from bayesnet_odds.model.templates.template import Instance, Template


class Outline(Network):
    """A network with the right names, arrows and instances, and stand-ins for all else.

    Its arrows are checked, and its numbers are not. `written` has each node as its author has it.
    """

    written: FrozenDict[str, Node]

    def __init__(self, members: Iterable[Node | Instance] | Template) -> None:
        template = members if isinstance(members, Template) else Template("Network", members)
        nodes, expanded = plain_nodes(template)
        try:
            self._compile(list(map(_stand_in, nodes)), parse_constants(None), {})
        except Error as error:
            raise (expanded or template).locate(error) from None
        vars(self).update(
            template=template,
            instances=expanded.instances if expanded else FrozenDict(),
            written=FrozenDict({node.name: node for node in nodes}),
        )


def plain_nodes(template: Template) -> tuple[list[Node], Expanded | None]:
    """Return every node, with its states but unchecked, and the expansion of any instances."""
    expanded = Expanded(template) if template.levels else None
    nodes = expanded.nodes if expanded else cast(Sequence[Node], template.nodes)
    try:
        constants = expanded.constants if expanded else parse_constants(template.constants)
        return [with_states_of_row(n, constants) if n.states_from else n for n in nodes], expanded
    except Error as error:
        raise (expanded or template).locate(error) from None


def _stand_in(node: Node) -> Node:
    """A noisy node has no table over its parents, and so may have any number of them."""
    rows = {"leak": [1]}
    return Node(node.name, ["any"], parents=node.parents, role=node.role, noisy_max=rows)
