"""Put the strongest step first. A factor depends on the steps before it, so sorting will not do."""

import math

from bayesnet_odds.engine.resources.allowance import paced
from bayesnet_odds.engine.resources.progress import track
from bayesnet_odds.inference.subsets import Weigher


def strongest_first(weigher: Weigher) -> list[str]:
    """Take, again and again, the step with the largest factor either way given those before.

    Ties, and all that follows an exclusion, keep the case's own order.
    """
    cluster_of = {step: cluster for cluster in weigher.clusters for step in cluster}
    totals = dict(enumerate(weigher.alone.tolist()))  # of each cluster, with this step in
    gains = dict(totals)
    order: list[int] = []
    for _ in paced(track(range(len(gains)), "Ordering the steps"), len(gains)):
        best = max(gains, key=lambda step: round(abs(gains[step]), 9))
        order.append(best)
        if math.isinf(gains.pop(best)):
            break
        # Only the steps that depend on this one have a new factor.
        taken = [step for step in cluster_of[best] if step not in gains]
        left = [step for step in cluster_of[best] if step in gains]
        weights = weigher.weigh([[step] for step in left], taken).tolist()
        gains.update({step: w - totals[best] for step, w in zip(left, weights, strict=True)})
        totals.update(zip(left, weights, strict=True))
    return [weigher.names[step] for step in order]
