"""The chain of a wide network, whose middle may cost far more than its end.

With few findings on, few nodes matter. With all of them on, zeros rule out most states. In between,
neither helps. So the rows are worked out from both ends for as long as that is affordable, and the
steps that are left in the middle are joined into one group. Every number is still exact.
"""

import contextlib
from dataclasses import dataclass, field, replace

import numpy as np

from bayesnet_odds.engine import Prefixes
from bayesnet_odds.engine.integrals.unknowns import TooManyUnknownsError
from bayesnet_odds.engine.planning.schedule import NarrowPrefixes
from bayesnet_odds.engine.resources.allowance import Allowance
from bayesnet_odds.engine.resources.progress import counting
from bayesnet_odds.errors import TooLargeError
from bayesnet_odds.inference.joint import Joint, chain, joint
from bayesnet_odds.model.case import Case

TOTALS = 6
"""The other rows may cost this many times the total, by the engine's estimates."""

LEAST_SECONDS = 0.6
"""They may always cost this much, however cheap the total is."""


def affordable_chain(case: Case, memory: float | None) -> tuple[Case, Joint, str | None]:
    """Return a case, the rows of its chain, and the name of any group that had to be made."""
    batch = chain(case)
    if len(batch) <= 2:
        return case, joint(case, batch, memory), None
    try:
        return case, joint(case, NarrowPrefixes(batch.first_rows, 0, len(batch)), memory), None
    except TooManyUnknownsError:
        raise  # as draws of them keep every step
    except TooLargeError:
        pass  # and is raised again below, if even the total is too large
    early, late = _from_both_ends(case, batch, memory)
    rows = Joint._make(map(np.concatenate, zip(*early.parts, *reversed(late.parts), strict=True)))
    if early.count + late.count == len(batch):
        return case, rows, None
    steps = list(case.steps)[early.count - 1 : len(batch) - late.count]
    name = f"{steps[0]} to {steps[-1]}"
    while name in case.steps or name in case.evidence:
        name += ", joined"
    joined = [node for step in steps for node in case.steps[step]]
    dissolved = set(steps)
    groups = {group: nodes for group, nodes in case.groups.items() if group not in dissolved}
    return case.replace(groups={**groups, name: joined}), rows, name


@dataclass
class _End:
    """The rows that are known at one end of a chain, and how to go on from there."""

    parts: list[Joint] = field(default_factory=list)  # from the end inwards
    count: int = 0
    price: float = 0.0  # of the latest rows, in seconds each
    stride: int = 1  # how many rows to try next; 0 once a single row has cost too much

    def extend(self, case: Case, rows: Prefixes, memory: float | None, limit: Allowance) -> None:
        """Add some rows, if that can be done within a limit."""
        with limit.charged():
            self.parts.append(joint(case, rows, memory))
            self.count += len(rows)
            self.price = limit.spent / len(rows)


def _from_both_ends(case: Case, batch: Prefixes, memory: float | None) -> tuple[_End, _End]:
    """Go on at the start, then at the cheaper end, in strides that grow while they are cheap."""
    early, late, total = _End(stride=8), _End(stride=8), Allowance()
    late.extend(case, replace(batch, start=batch.stop - 1), memory, total)
    early.extend(case, replace(batch, stop=1), memory, Allowance())
    late.price /= late.stride  # at best, as rows that are close share most of their work
    left = max(TOTALS * total.spent, LEAST_SECONDS)
    per_stride, half = left / 3, left / 2
    with counting("steps") as advance:
        while (missing := len(batch) - early.count - late.count) and (early.stride or late.stride):
            end = min([end for end in (early, late) if end.stride], key=lambda end: end.price)
            if early.stride and left > half:  # the first steps are the ones that people read
                end = early
            size, before = min(end.stride, missing), end.count
            start = early.count if end is early else batch.stop - late.count - size
            limit = Allowance(min(left, per_stride) if size > 1 else left)
            with contextlib.suppress(TooLargeError):
                end.extend(case, replace(batch, start=start, stop=start + size), memory, limit)
            left -= limit.spent
            if end.count == before:
                end.stride = (size + 2) // 4
            elif 2 * limit.spent < per_stride:
                end.stride = 2 * size
            advance(end.count - before)
    return early, late
