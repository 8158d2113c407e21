"""The steps of a chain: each is one finding, or one named group of findings."""

from collections.abc import Mapping

from bayesnet_odds.errors import CaseError, Error
from bayesnet_odds.model.findings import Findings
from bayesnet_odds.model.frozen import FrozenDict
from bayesnet_odds.model.inputs import is_list
from bayesnet_odds.model.names import Names, as_name, match, shown
from bayesnet_odds.model.wildcards import expanded_groups

Groups = FrozenDict[str, tuple[str, ...]]


def parse_groups(written: object, evidence: Findings) -> Groups:
    """Read named lists of evidence nodes, and put each list in the order of the evidence."""
    if not isinstance(written, Mapping | None):
        raise CaseError(f"{shown(written)} is not a mapping; write each as NAME: [NODE, NODE]")
    if not written:
        return FrozenDict()
    order = Names(evidence)
    groups: dict[str, tuple[str, ...]] = {}
    taken: set[str] = set()
    for key, members in expanded_groups(written, order).items():
        try:
            name = as_name(key, "a group's name", CaseError)
            listed = members if is_list(members) else ()
            nodes = [match(node, order, "a node of the evidence", CaseError) for node in listed]
            if not nodes:
                raise CaseError(f"{name} lists no findings; write them as in [NODE, NODE]")
            for node in nodes:
                if node in taken:
                    raise CaseError(f"{node} is grouped twice; keep it in one place")
                taken.add(node)
            if name in groups or (name in evidence and name not in nodes):
                raise CaseError(f"{name} is already the name of a step or finding; choose another")
        except Error as error:
            raise error.under(key) from None
        groups[name] = tuple(sorted(nodes, key=order.__getitem__))
    return FrozenDict(groups)


def steps_of(evidence: Findings, groups: Groups) -> Groups:
    """Return the nodes of each step. A group stands at the place of its first finding."""
    step_of = {node: name for name, nodes in groups.items() for node in nodes}
    return FrozenDict(
        [
            (step_of[node], groups[step_of[node]]) if node in step_of else (node, (node,))
            for node in evidence
        ]
    )
