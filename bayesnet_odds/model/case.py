"""A network, two hypotheses and the findings to weigh."""

import math
from collections.abc import Callable, Iterable, Mapping, Set
from typing import Any, TypeVar

from bayesnet_odds.errors import CaseError, Error, Faults
from bayesnet_odds.model.actions import Actions, parse_actions
from bayesnet_odds.model.display import Displayed
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.findings import (
    CaseParser,
    Finding,
    Findings,
    parse_findings,
    parse_hypothesis,
)
from bayesnet_odds.model.frozen import Frozen, FrozenDict, freeze
from bayesnet_odds.model.inputs import is_list
from bayesnet_odds.model.names import Names, counted, match, repeated, shown
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node, optional_text
from bayesnet_odds.model.numbers import parse_odds
from bayesnet_odds.model.pgmpy_bridge import as_network
from bayesnet_odds.model.scales import Scale, parse_scale
from bayesnet_odds.model.statement import StatementDetails, parse_statement
from bayesnet_odds.model.steps import Groups, parse_groups, steps_of
from bayesnet_odds.model.values import is_blank, is_missing_marker
from bayesnet_odds.model.wildcards import has_wildcards

T = TypeVar("T")
CASE_KEYS = (
    *("title", "h1", "h2", "prior_odds", "scale", "given", "evidence", "groups"),
    *("actions", "statement"),
)


class Case(Frozen, Displayed):
    r"""A question put to a network: two hypotheses, and the findings to weigh between them.

    With findings :math:`e` and background :math:`g`, it asks for the Bayes factor

    .. math:: \frac{P(e \mid h_1, g)}{P(e \mid h_2, g)},

    which turns the prior odds of the hypotheses into their posterior odds. A case cannot be
    changed; its methods return new ones.

    Parameters
    ----------
    network : Network or pgmpy model
        The model under which the findings are weighed.
    h1, h2 : str or mapping, optional
        The hypotheses, as events: ``"A=x|y, B=z"``, ``{"A": ["x", "y"]}`` or ``{"not": ...}``.
        By default `h2` is "not h1".
    evidence : mapping, optional
        The findings to weigh, by node, in chain order. A finding is a state, a list of states
        of which one holds, a mapping from every state to its likelihood, or a measured number.
        Here, in `given` and in `groups`, ``"*.Found"`` names that node in every instance.
    given : mapping, optional
        Background findings: conditioned on, but not weighed.
    groups : mapping, optional
        Named lists of evidence nodes. Each makes one step, at the place of its first finding.
    prior_odds : float or str, optional
        The odds of h1 to h2 after `given` (``0.005`` or ``"1:199"``), in place of the network's.
        ``"unknown"`` drops every prior and posterior of the hypotheses.
    scale : str or mapping, default "jeffreys"
        ``"jeffreys"``, ``"kass-raftery"``, ``"enfsi"``, or a mapping from lower bound to words.
    title : str, optional
        Shown above the ledger and the pictures.
    actions : mapping, optional
        What could be done, for `decide`. Each action has utilities that are keyed like a table,
        by events on any nodes: ``{"treat": {"Ill=yes": -5, "else": -3}, "wait": "-30 * Ill"}``.
        A utility is a number, a constant or a formula, and more is better.
    statement : mapping, optional
        What `statement` adds to make a document to sign: ``reference``, ``author``, ``date``, the
        sentences for ``h1`` and ``h2``, ``information``, ``assumptions``, ``rounding`` and
        ``sections``. Each is then an attribute of ``case.statement``.

    Attributes
    ----------
    steps : mapping
        The evidence nodes of each step, by the step's name, in chain order.

    Raises
    ------
    CaseError
        If a hypothesis, finding or option does not fit the network.

    References
    ----------
    - Good, I. J. (1950). *Probability and the Weighing of Evidence*. Charles Griffin.
    - Kass, R. E. and Raftery, A. E. (1995). Bayes factors. *Journal of the American
      Statistical Association*, 90(430), 773-795.

    Examples
    --------
    >>> import bayesnet_odds as bo
    >>> network = bo.Network([
    ...     bo.Node("Rain", table=0.2),
    ...     bo.Node("Wet", parents=["Rain"], table={"Rain=yes": 0.9, "else": 0.1}),
    ... ])
    >>> case = bo.Case(network, "Rain=yes", evidence={"Wet": "yes"})
    >>> case
    <Case: Rain=yes against Rain=no; 1 finding>
    >>> round(bo.decompose(case).bayes_factor, 6)
    9.0
    """

    network: Network
    h1: Event | None
    h2: Event | None
    evidence: Findings
    given: Findings
    groups: Groups
    prior_odds: float | str | None
    scale: Scale
    title: str | None
    actions: Actions
    statement: StatementDetails
    steps: Groups
    short_forms: FrozenDict[str, Any]

    def __init__(
        self,
        network: Network | Any,
        h1: object = None,
        h2: object = None,
        *,
        evidence: Mapping[Any, Any] | None = None,
        given: Mapping[Any, Any] | None = None,
        groups: Mapping[str, Iterable[str]] | None = None,
        prior_odds: float | str | None = None,
        scale: str | Mapping[Any, str] = "jeffreys",
        title: str | None = None,
        actions: Mapping[str, Any] | None = None,
        statement: Mapping[str, Any] | StatementDetails | None = None,
    ) -> None:
        network = as_network(network)
        faults, found = Faults(), vars(self)
        found.update(network=network, evidence=FrozenDict(), given=FrozenDict())
        with faults:
            found["h1"], found["h2"] = _hypotheses(h1, h2, network)
            found["statement"] = _read("statement", parse_statement, statement, (self.h1, self.h2))
        with faults:
            found["evidence"] = _read("evidence", parse_findings, evidence, network, given)
            found["groups"] = _read("groups", parse_groups, groups, self.evidence)
        with faults:
            found["given"] = _read("given", parse_findings, given, network, evidence)
            for node in filter(self.evidence.__contains__, self.given):
                message = f"{node} is both given and weighed; keep it in given or in evidence"
                raise CaseError(message, "given", node)
        with faults:
            odds = None if prior_odds is None else _read("prior_odds", parse_odds, prior_odds)
        with faults:
            found["scale"] = _read("scale", parse_scale, scale)
            found["title"] = _read("title", optional_text, title, CaseError)
        with faults:
            found["actions"] = _read("actions", parse_actions, actions, network)
        faults.raise_any()
        found.update(prior_odds=odds, steps=steps_of(self.evidence, self.groups))
        found["short_forms"] = _short_forms(self, given=given, evidence=evidence, groups=groups)

    @property
    def findings(self) -> dict[str, Finding]:
        """All that is known, by node: `given`, and then `evidence`."""
        return {**self.given, **self.evidence}

    @property
    def hypotheses(self) -> tuple[Event, Event]:
        """Both hypotheses, for the questions that need them."""
        if self.h1 is None or self.h2 is None:
            node = next(
                (node for node in self.network.nodes if node.role == "hypothesis"),
                next((node for node in self.network.nodes if node.is_discrete), Node("A")),
            )
            example = shown(f"{node.name}={node.states[0]}")
            advice = f"set h1 (--h1) to an event such as {example}"
            if node.role == "hypothesis" and len(node.states) > 2:
                advice += f", or compare all {len(node.states)} with rank"
            raise CaseError(f"there is no hypothesis; {advice}")
        return self.h1, self.h2

    def replace(self, **changes: Any) -> "Case":
        """Return a case with some arguments changed.

        A new `h1` alone is set against "not h1". Numeric `prior_odds` belong to their two
        hypotheses, and are dropped if either changes. A sentence of the `statement` stays with
        the event that it was written for, and goes when that is no longer a hypothesis.

        Parameters
        ----------
        **changes
            Any arguments of `Case`.

        Returns
        -------
        Case

        Examples
        --------
        >>> import bayesnet_odds as bo
        >>> network = bo.Network([bo.Node(name, table=0.5) for name in "HAB"])
        >>> bo.Case(network, "H=yes").replace(h1="A=no")
        <Case: A=no against A=yes; 0 findings>
        """
        kept: dict[str, Any] = {key: getattr(self, key) for key in ("network", *CASE_KEYS)}
        if "h1" in changes:
            del kept["h2"]
        if changes.keys().isdisjoint(("network", "given", "evidence", "groups")):
            kept |= self.short_forms
        case = Case(**kept | changes)
        has_old_odds = isinstance(case.prior_odds, float) and "prior_odds" not in changes
        if has_old_odds and (case.h1, case.h2) != (self.h1, self.h2):
            return case.replace(prior_odds=None)
        return case

    def observe(self, node: str, finding: object) -> "Case":
        """Return a case with a finding replaced in place, or appended.

        Parameters
        ----------
        node : str
            The node that was observed.
        finding : object
            What was found, in any form that `evidence` takes.

        Returns
        -------
        Case

        Examples
        --------
        >>> import bayesnet_odds as bo
        >>> network = bo.Network([bo.Node(name, table=0.5) for name in "HAB"])
        >>> bo.Case(network, "H=yes").observe("A", True).evidence
        {'A': 'yes'}
        """
        name = CaseParser(self.network).node(node)
        return self.replace(evidence={**self.evidence, name: finding})

    def without(self, name: str) -> "Case":
        """Return a case without a step, a finding within a group, or a given finding.

        Parameters
        ----------
        name : str
            The name of a group or of a node.

        Returns
        -------
        Case

        Examples
        --------
        >>> import bayesnet_odds as bo
        >>> network = bo.Network([bo.Node(name, table=0.5) for name in "HAB"])
        >>> case = bo.Case(network, "H=yes", evidence={"A": "yes", "B": "no"})
        >>> case.without("A").evidence
        {'B': 'no'}
        """
        known = {**self.steps, **self.evidence, **self.given}
        name = match(name, known, "a step or finding of this case", CaseError)
        return self.without_findings(set(self.groups.get(name, [name])))

    def without_findings(self, dropped: Set[str]) -> "Case":
        """Return a case with no finding, given or weighed, on some nodes.

        Parameters
        ----------
        dropped : set of str
            The nodes, spelled exactly. Those with no finding are passed over.

        Returns
        -------
        Case
        """
        groups = {
            group: [node for node in nodes if node not in dropped]
            for group, nodes in self.groups.items()
        }
        return self.replace(
            evidence={node: f for node, f in self.evidence.items() if node not in dropped},
            given={node: f for node, f in self.given.items() if node not in dropped},
            groups={group: nodes for group, nodes in groups.items() if nodes},
        )

    def reorder(self, names: Iterable[str]) -> "Case":
        """Return a case with some steps first, and the others in their present order.

        The order changes each step's factor, but not their product.

        Parameters
        ----------
        names : list of str
            The steps to put first.

        Returns
        -------
        Case

        Examples
        --------
        >>> import bayesnet_odds as bo
        >>> network = bo.Network([bo.Node(name, table=0.5) for name in "HAB"])
        >>> case = bo.Case(network, "H=yes", evidence={"A": "yes", "B": "no"})
        >>> list(case.reorder(["B"]).steps)
        ['B', 'A']
        """
        steps = Names(self.steps)
        listed = names if is_list(names) else [names]
        first = [match(name, steps, "a step of this case", CaseError) for name in listed]
        if (twice := repeated(first)) is not None:
            raise CaseError(f"the order names {twice} twice; name each step once")
        order = dict.fromkeys([*first, *self.steps])
        return self.replace(
            evidence={node: self.evidence[node] for step in order for node in self.steps[step]}
        )

    def swap(self) -> "Case":
        """Return a case with the hypotheses exchanged, and any prior odds inverted.

        Returns
        -------
        Case
            Its Bayes factor is the reciprocal of this one's.

        Examples
        --------
        >>> import bayesnet_odds as bo
        >>> network = bo.Network([bo.Node(name, table=0.5) for name in "HAB"])
        >>> bo.Case(network, "H=yes", prior_odds="1:4").swap().prior_odds
        4.0
        """
        h1, h2 = self.hypotheses
        odds = self.prior_odds
        if isinstance(odds, float):
            odds = 1 / odds if odds else math.inf
        return self.replace(h1=h2, h2=h1, prior_odds=odds)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Case):
            return NotImplemented
        is_alike = all(getattr(self, k) == getattr(other, k) for k in ("network", *CASE_KEYS))
        return is_alike and list(self.steps) == list(other.steps)

    def __hash__(self) -> int:
        return hash((self.h1, self.h2, self.evidence))

    def __repr__(self) -> str:
        question = f"{self.h1} against {self.h2}" if self.h1 else "no hypothesis"
        return f"<Case: {question}; {counted(len(self.evidence), 'finding')}>"


def _read(key: str, reader: Callable[..., T], *arguments: object) -> T:
    try:
        return reader(*arguments)
    except Error as error:
        raise error.under(key, context=f"in {key}") from None


def _short_forms(case: Case, **written: Any) -> Any:
    """Keep the arguments with a wildcard, or a number for a state, to write them back as given."""
    network, kept = case.network, {}
    for key in ("given", "evidence"):
        findings = written[key]
        has_cuts = any(network.nodes[network.names[name]].cuts for name in getattr(case, key))
        is_short = isinstance(findings, Mapping) and (
            has_cuts or has_wildcards(findings, network.names)
        )
        if is_short and all(map(_is_plain_finding, findings.values())):
            kept[key] = findings
    lists = written["groups"].values() if case.groups else ()
    if any(has_wildcards(members, network.names) for members in lists):
        kept["groups"] = written["groups"]
    return freeze(kept)


def _is_plain_finding(finding: object) -> bool:
    is_plain = isinstance(finding, str | int | float | list | tuple | Mapping)
    return is_plain and not is_blank(finding) and not is_missing_marker(finding, ())


def _hypotheses(h1: object, h2: object, network: Network) -> tuple[Event | None, Event | None]:
    if h1 is None:
        if h2 is not None:
            raise CaseError("there is an h2 but no h1; set h1 too", "h2")
        return None, None
    first = _read("h1", parse_hypothesis, h1, network)
    if h2 is None:
        return first, first.complement(network)
    second = _read("h2", parse_hypothesis, h2, network)
    if (first.negated, first.narrowed(network)) == (second.negated, second.narrowed(network)):
        raise CaseError(f'h1 and h2 are both {first}; change h2, or drop it for "not h1"', "h2")
    return first, second
