"""A template and its instances, as their author wrote them."""

import functools
import operator
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from bayesnet_odds.errors import Error, ModelError, TooLargeError
from bayesnet_odds.model.constants import Constants, as_written
from bayesnet_odds.model.frozen import Frozen, FrozenDict, freeze
from bayesnet_odds.model.inputs import is_list
from bayesnet_odds.model.names import Names, as_name, repeated, shown
from bayesnet_odds.model.node import Node, optional_text
from bayesnet_odds.model.numbers import parse_number

MOST_NODES = 500_000
"""That the instances of a network may give."""

MOST_LEVELS = 20
"""Instances inside one another."""


class Location(NamedTuple):
    """Where something was written: the `file`, if there is one, and the `keys` that lead to it."""

    file: str | None = None
    keys: tuple[Hashable, ...] = ()


class Template(Frozen):
    """A part of a network that is written once, and used through `Instance`.

    A name in it is looked up among its own nodes, then in the instance's ``with_``, then among
    its own constants, and then outwards through the enclosing instances to the network.

    A number written in it is one number, however many instances there are. It is one entry in
    `sensitivity` and one draw in `uncertainty`, and `fit` pools its counts.

    Parameters
    ----------
    name : str
        How files and results refer to the template.
    nodes : list of Node or Instance
        Its nodes, and instances of other templates. Their parents may be outside it.
    constants : mapping, optional
        Its own constants, which an instance may replace.

    Raises
    ------
    TooLargeError
        If it would give more than 500,000 nodes, or its instances lie more than 20 deep.

    References
    ----------
    - Koller, D. and Pfeffer, A. (1997). Object-oriented Bayesian networks. *Proceedings of the
      Thirteenth Conference on Uncertainty in Artificial Intelligence*.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> found = bo.Node("Found", parents="Touched", table={"Touched=yes": 0.8, "else": 0.1})
    >>> swab = bo.Template("Swab", [found])
    >>> bo.Network([bo.Node("Touched"), bo.Instance("Grip", swab), bo.Instance("Blade", swab)])
    <Network of 3 nodes: Touched, Grip.Found and Blade.Found>
    """

    name: str
    nodes: tuple["Node | Instance", ...]
    constants: FrozenDict[str, Any]
    size: int
    levels: int
    location = Location()
    inherited: Mapping[tuple[str, Hashable], Location] = FrozenDict()
    """By ("nodes" or "constants", name): where each part of a file that this amends is."""
    declared: tuple["Template", ...] = ()
    """The templates that its file lists, whether or not they are used."""

    def __init__(
        self,
        name: str,
        nodes: Iterable["Node | Instance"],
        constants: Mapping[str, Any] | None = None,
    ) -> None:
        name, members = as_name(name, "a template's name", ModelError), members_of(nodes)
        if isinstance(constants, Constants):
            constants = {key: constant.written for key, constant in constants.definitions.items()}
        if not isinstance(constants, Mapping | None):
            message = f"constants is {shown(constants)}; write each as NAME: 0.05"
            raise ModelError(message, "constants")
        size, levels = 0, 0
        for instance in [member for member in members if isinstance(member, Instance)]:
            size += instance.template.size * (instance.times or 1)
            levels = max(levels, instance.template.levels + 1)
            if size > MOST_NODES or levels > MOST_LEVELS:
                raise past_the_limit(instance.name).under("nodes", instance.name)
        size += sum(isinstance(member, Node) for member in members)
        written = freeze(as_written(constants or {}))
        vars(self).update(name=name, nodes=members, constants=written, size=size, levels=levels)

    def __repr__(self) -> str:
        return f"Template({self.name!r}, {[member.name for member in self.nodes]!r})"

    @cached_property
    def names(self) -> Names:
        """The names of its nodes, with those of its instances, as it would itself write them."""
        return Names(
            name
            for member in self.nodes
            for name in ([member.name] if isinstance(member, Node) else member.node_names())
        )

    def replace(self, **changes: Any) -> "Template":
        """Return a template with other `nodes` or `constants`, or noted as written elsewhere.

        Parameters
        ----------
        **changes
            Any arguments of `Template`, or its attributes.

        Returns
        -------
        Template
        """
        fields = {key: getattr(self, key) for key in ("location", "inherited", "declared")}
        fields |= {"name": self.name, "nodes": self.nodes, "constants": self.constants} | changes
        template = Template(fields.pop("name"), fields.pop("nodes"), fields.pop("constants"))
        vars(template).update(fields)
        return template

    def locate(self, error: Error) -> Error:
        """Turn the keys of errors about its parts into keys of the file where each was written.

        Parameters
        ----------
        error : Error
            With keys that start with ``"nodes"`` or ``"constants"``, and a name.

        Returns
        -------
        Error
        """
        for fault in error.all:
            if fault.file is None:
                part: Any = fault.keys[:2]
                fault.file, keys = self.inherited.get(part, self.location)
                fault.keys = (*keys, *fault.keys)
        return error


class Instance(Frozen):
    """One use of a template, or a run of them over time. It is listed among a network's nodes.

    Its nodes are named ``NAME.NODE``. With `times` they are ``NAME1.NODE``, ``NAME2.NODE`` and so
    on, and in the template ``previous.X`` is X in the instance before.

    Parameters
    ----------
    name : str
        The start of the name of each of its nodes.
    use : Template or Network
        What it is an instance of.
    with_ : mapping, optional
        What some names in the template stand for: a node, a constant, a number, a formula or a
        row. With `times`, it also says what each ``previous.X`` is for the first instance.
    times : int, optional
        How many instances follow one another.
    label : str, optional
        The wording shown to readers.
    note : str, optional
        Where the numbers in `with_` came from.

    Attributes
    ----------
    template : Template
        What it is an instance of.

    References
    ----------
    - Dean, T. and Kanazawa, K. (1989). A model for reasoning about persistence and causation.
      *Computational Intelligence*, 5(2), 142-150.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> rows = {"previous.Worn=yes": 0.9, "else": 0.1}
    >>> step = bo.Template("Step", [bo.Node("Worn", parents="previous.Worn", table=rows)])
    >>> days = bo.Instance("Day", step, with_={"previous.Worn": "AtFirst"}, times=3)
    >>> bo.Network([bo.Node("AtFirst", table=0.01), days])["Day3.Worn"].parents
    ('Day2.Worn',)
    """

    name: str
    template: Template
    with_: FrozenDict[str, Any]
    times: int | None
    label: str | None
    note: str | None

    def __init__(
        self,
        name: str,
        use: Any,
        with_: Mapping[str, Any] | None = None,
        *,
        times: int | str | None = None,
        label: str | None = None,
        note: str | None = None,
    ) -> None:
        name, key = as_name(name, "an instance's name", ModelError), "use"
        try:
            template = getattr(use, "template", use)
            if not isinstance(template, Template):
                raise ModelError(f"{shown(use)} is not a template; pass a Template or a Network")
            key = "with"
            if not isinstance(with_, Mapping | None):
                raise ModelError(f"{shown(with_)} is not a mapping; write each as NAME: VALUE")
            given = {as_name(k, "a name", ModelError): v for k, v in (with_ or {}).items()}
            key = "times"
            count = None if times is None else _count(times, name, template)
        except Error as error:
            raise error.under("nodes", name, key, context=f"in the {key} of {name}") from None
        vars(self).update(name=name, template=template, with_=freeze(given), times=count)
        vars(self).update(label=optional_text(label), note=optional_text(note))

    def __repr__(self) -> str:
        return f"Instance({self.name!r}, {self.template.name!r})"

    def copies(self) -> list[str]:
        """Return its name or, with `times`, the name of each instance in the run."""
        if self.times is None:
            return [self.name]
        return [f"{self.name}{number}" for number in range(1, self.times + 1)]

    def node_names(self) -> Iterator[str]:
        """Yield the name of each of its nodes."""
        return (f"{copy}.{name}" for copy in self.copies() for name in self.template.names)


def _count(times: object, name: str, template: Template) -> int:
    count = parse_number(times, ModelError)
    if count < 1 or count != count.to_integral_value():
        raise ModelError(f"{shown(times)} is not a count; give a whole number, 1 or more")
    if count * template.size > MOST_NODES:
        raise past_the_limit(name)
    return int(count)


def past_the_limit(name: str) -> Error:
    return TooLargeError(
        f"{name} takes the network past the limit of {MOST_NODES:,} nodes from templates, "
        f"or of {MOST_LEVELS} instances inside one another; use fewer"
    )


def members_of(nodes: Iterable[Node | Instance]) -> tuple[Node | Instance, ...]:
    """Check that a network or template lists nodes and instances, each under its own name."""
    written: list[Any] = list(nodes) if is_list(nodes) else [nodes]
    for node in written:
        if not isinstance(node, Node | Instance):
            raise ModelError(f"{shown(node)} is not a Node; pass a list of bayesnet_odds.Node")
    if not written:
        raise ModelError("the network has no nodes; add at least one", "nodes")
    if (name := repeated(node.name for node in written)) is not None:
        raise ModelError(f"two nodes are named {name}; rename one", "nodes", name)
    return tuple(written)


def map_nodes(outermost: Template, change: Callable[[Template, Node], Node]) -> Template:
    """Change each node where it is written, at any depth. A template with no change is kept."""

    def member_of(template: Template, member: Node | Instance) -> Node | Instance:
        if isinstance(member, Node):
            return change(template, member)
        if (inner := changed(member.template)) is member.template:
            return member
        about = {key: getattr(member, key) for key in ("times", "label", "note")}
        return Instance(member.name, inner, member.with_, **about)

    @functools.cache  # so that the instances of a template go on sharing one
    def changed(template: Template) -> Template:
        members = [member_of(template, member) for member in template.nodes]
        declared = tuple(map(changed, template.declared))
        if all(map(operator.is_, members, template.nodes)) and declared == template.declared:
            return template
        return template.replace(nodes=members, declared=declared)

    return changed(outermost)


def template_names(outermost: Template) -> dict[Template, str]:
    """Give a name of its own to each template that a network declares or uses, at any depth."""
    names: dict[Template, str] = {}
    taken: set[str] = set()

    def visit(template: Template) -> None:
        if template in names:
            return
        for member in template.nodes:
            if isinstance(member, Instance):
                visit(member.template)
        if template is not outermost:
            names[template] = unused_name(template.name, taken)
            taken.add(names[template])

    for template in (*outermost.declared, outermost):
        visit(template)
    return names


def unused_name(stem: str, taken: Any) -> str:
    """Return a name, with a number after it if that is needed to keep it apart."""
    name, number = stem, 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    return name
