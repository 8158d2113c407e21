"""A node as a network holds it: checked against its parents, with its numbers worked out."""

from collections.abc import Hashable, Sequence

from bayesnet_odds.errors import Error, ModelError
from bayesnet_odds.model.constants import Constants
from bayesnet_odds.model.names import candidates, shown
from bayesnet_odds.model.node import Node, Parent
from bayesnet_odds.model.rows.conditions import Parents, Row
from bayesnet_odds.model.variables import Variable, VariableBuilder


class CompiledNode(Node):
    """Made from a written node and its parents. Making it adds its variables to the `builder`."""

    def __init__(self, node: Node, above: Sequence[Node], builder: VariableBuilder) -> None:
        if node.parents != (spelled := tuple([parent.name for parent in above])):
            node = node.rename_parents(dict(zip(node.parents, spelled, strict=True)))
            node = with_states_of_row(node, builder.constants) if node.states_from else node
        definition, name = node.definition, node.name
        for parent in above:
            if not definition.accepts_parent(parent):
                raise ModelError(
                    f"{parent.name} is a {parent.kind} node, which can have "
                    f"{parent.definition.children_words} children; "
                    f"remove it from the parents of {name}",
                    *("nodes", name, "parents"),
                )
        parents = Parents({parent.name: parent.states for parent in above if parent.is_discrete})
        if not definition.is_factored:
            builder.count(name, (*parents.shape, len(node.states) or 1))
        key, start = node.kind, len(builder.variables)
        try:
            expansion = definition.expand(parents, builder)
            key = "sample_size"
            sizes = None if node.sample_size is None else definition.sample_size(parents)
        except Error as error:
            raise error.under("nodes", name, key, context=f"in the {key} of {name}") from None
        vars(self).update(vars(node), expansion=expansion, sample_size=sizes, table=expansion.table)
        drawn = [variable for variable in builder.variables[start:] if variable.rows]
        _remember(self, above, drawn or [builder.variables[builder.names[name]]])
        if expansion.table is None:
            del vars(self)["table"]  # so that the kind is asked for it, if ever it is needed


def compile_once(
    node: Node,
    above: Sequence[Node],
    builder: VariableBuilder,
    likeness: Hashable,
    alike: dict[Hashable, Node],
) -> Node:
    """Compile a template's node, or let it share the table of an instance that is `alike`."""
    if node.definition.is_factored or node.definition.is_continuous:
        return CompiledNode(node, above, builder)
    key = likeness, tuple([(parent.kind, parent.states) for parent in above])
    if (first := alike.get(key)) is None:
        return alike.setdefault(key, CompiledNode(node, above, builder))
    variable, position = builder.variables[builder.names[first.name]], builder.names[node.name]
    builder.count(node.name, variable.table.shape)
    names, rows = dict(zip(first.parents, node.parents, strict=True)), variable.rows
    if rows and any(row.condition for row in rows):
        rows = [
            Row(key, value, condition and {names[name]: s for name, s in condition.items()})
            for key, (_, value, condition) in zip(node.written, rows, strict=True)
        ]
    family = (*map(builder.names.__getitem__, node.parents), position)
    builder.variables[position] = variable._replace(family=family, node=position, rows=rows)
    copy = object.__new__(CompiledNode)
    vars(copy).update(vars(first), name=node.name, parents=node.parents, written=node.written)
    vars(copy)["label"] = node.label
    _remember(copy, above, [builder.variables[position]])
    return copy


def _remember(node: Node, above: Sequence[Node], variables: Sequence[Variable]) -> None:
    """Keep what a node needs to show its table, and no reference to a network or another node."""
    parents = [Parent(p.name, p.states, p.label, p.wordings) for p in above]
    vars(node).update(above=tuple(parents), variables=tuple(variables))


def with_states_of_row(node: Node, constants: Constants) -> Node:
    """Give a node the states of the constant that it names."""
    rows = [
        name for name in candidates(node.states_from, constants.names) if constants.states(name)
    ]
    if len(rows) != 1:
        raise ModelError(
            f"in the states of {node.name}, {shown(node.states_from)} is not a list or a constant "
            "that is a row by state; write the states in order, as in [a, b]",
            *("nodes", node.name, "states"),
        )
    if (states := constants.states(rows[0])) == node.states:
        return node
    resolved = node.replace(states=states)
    vars(resolved)["states_from"] = node.states_from
    return resolved
