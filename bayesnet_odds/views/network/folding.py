"""Of many like instances, choose the few to draw, and fold the others into one box."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from bayesnet_odds.model.names import listing
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.templates.scope import Membership

_MOST_UNFOLDED, _MOST_KEPT = 4, 3  # like instances
_ROOM = 24  # nodes, for the instances of one template


class Fold(NamedTuple):
    """Like `instances` that are drawn as one box, inside the instances `around`."""

    instances: Sequence[Membership]
    around: tuple[Membership, ...]
    nodes: frozenset[str]

    @property
    def name(self) -> str:
        """What arrows call it. No node has such a name."""
        return f"\0{self.instances[0].path}"

    @property
    def words(self) -> str:
        first, last = self.instances[0], self.instances[-1]
        if first.run:
            return f"{first.words} to {last.words}"
        return listing([instance.words for instance in self.instances], most=4)


def folds_of(network: Network, weights: Mapping[str, float], needed: Collection[str]) -> list[Fold]:
    """Fold all but the instances whose nodes have most weight, or are `needed`.

    A run over time also keeps its two ends, and each stretch between those kept is one fold.
    """
    inside: dict[Membership, list[str]] = defaultdict(list)
    families: dict[tuple[tuple[Membership, ...], str, str | None], list[Membership]] = {}
    for node, memberships in network.instances.items():
        for depth, instance in enumerate(memberships):
            if instance not in inside:
                key = memberships[:depth], instance.template, instance.run
                families.setdefault(key, []).append(instance)
            inside[instance].append(node)
    folds, gone = [], set[Membership]()
    for (around, _, run), family in families.items():  # each comes before those within it
        room = max(1, _ROOM // len(inside[family[0]]))
        if len(family) <= min(room, _MOST_UNFOLDED) or not gone.isdisjoint(around):
            continue
        sizes = Counter({i: round(sum(weights.get(n, 0) for n in inside[i]), 9) for i in family})
        ends = [family[0], family[-1]] if run else []
        ranked = dict.fromkeys(
            [*ends, *(instance for instance, _ in sizes.most_common(_MOST_KEPT))]
        )
        kept = set(itertools.islice(ranked, min(room, _MOST_KEPT)))
        kept.update(i for i in family if any(node in needed for node in inside[i]))
        stretches = [
            list(s) for is_kept, s in itertools.groupby(family, kept.__contains__) if not is_kept
        ]
        for stretch in stretches if run else [list(itertools.chain(*stretches))]:
            if len(stretch) > 1:
                nodes = frozenset(node for instance in stretch for node in inside[instance])
                folds.append(Fold(stretch, around, nodes))
                gone.update(stretch)
    return folds
