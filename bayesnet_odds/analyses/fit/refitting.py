"""Fit a few nodes again, on rows that have been read, and leave all other numbers as they are."""

from collections.abc import Collection
from dataclasses import replace

from bayesnet_odds.analyses.fit.choice import can_teach, choose
from bayesnet_odds.analyses.fit.expectation import needed_in
from bayesnet_odds.analyses.fit.outline import outline_of
from bayesnet_odds.analyses.fit.search import Search
from bayesnet_odds.analyses.fit.writing import Fitted
from bayesnet_odds.errors import CaseError
from bayesnet_odds.formats.tabular.distinct_rows import Rows
from bayesnet_odds.model.network import Network


def refitted(network: Network, rows: Rows, names: Collection[str]) -> Network:
    """Do as `fit` does for some nodes. EM sums out the nodes that have no column."""
    outline, wanted = outline_of(network, None, None, ()), {network.names[name] for name in names}
    rows = rows.take(slice(None), [p for p in rows.columns if can_teach(network.nodes[p])])
    unseen = [
        p for p, node in enumerate(network.nodes) if node.is_discrete and p not in rows.columns
    ]
    needed = needed_in(outline.network, rows)
    choice = choose(outline._replace(hidden=unseen), rows, needed, 1.0, False)
    for position in sorted(wanted.difference(choice.taught)):
        raise CaseError(
            f"the numbers of {network.nodes[position].name} are formulas, or cannot be learned "
            "from these columns"
        )
    firsts = {choice.goal.pools[position] for position in wanted}
    pools = {position: first for position, first in choice.goal.pools.items() if first in firsts}
    choice = choice._replace(
        goal=replace(choice.goal, pools=pools, constants={}),
        taught=[position for position in choice.taught if position in pools],
    )
    search = Search(outline.network, choice, rows, needed)
    return Fitted(outline, search).network
