"""A data frame as a node's table, read by its labels and never by position."""

from collections.abc import Sequence
from typing import Any

from bayesnet_odds.errors import ModelError
from bayesnet_odds.model.inputs import text_of
from bayesnet_odds.model.names import listing, match, matching_nodes, repeated
from bayesnet_odds.model.values import match_state, matching_states


def rows_of_frame(frame: Any, node: str, states: Sequence[str], parents: Sequence[str]) -> Any:
    """Turn a frame into a mapping from events to rows or, for a root, into one row.

    The node's states head the columns, and the index has the parents' states, as `pandas.crosstab`
    gives them. The parents may also be columns, and the whole may be transposed.
    """
    import pandas as pd

    if headings := [heading for heading in frame.columns if matching_nodes(heading, parents)]:
        frame = frame.set_index(headings, append=any(frame.index.names))
    if _is_transposed(frame, node, states):
        frame = frame.T
    labels = frame.columns.get_level_values(-1)
    is_unlabelled = [isinstance(a, pd.RangeIndex) and a.name is None for a in frame.axes]
    if (parents and is_unlabelled[0]) or (is_unlabelled[1] and not set(states) >= {"0", "1"}):
        raise ModelError(
            "the frame lacks labels; index it by the parents' states and head its columns with "
            f"those of {node}, or pass an array"
        )
    named = [match_state(label, states, node, ModelError) for label in labels]
    if (twice := repeated(named)) is not None:
        raise ModelError(f"the state {twice} heads two columns; keep one")
    rows = [dict(zip(named, row, strict=True)) for row in frame.to_numpy().tolist()]
    if not parents:
        if len(rows) != 1:
            raise ModelError(f"the frame has {len(rows)} rows, and {node} has no parents; give one")
        return rows[0]
    events = _events(frame.index, parents)
    if (twice := repeated(events)) is not None:
        raise ModelError(f"the row {twice} comes twice; keep one")
    return dict(zip(events, rows, strict=True))


def _is_transposed(frame: Any, node: str, states: Sequence[str]) -> bool:
    def holds_states(axis: Any) -> bool:
        return all(matching_states(label, states) for label in axis.get_level_values(-1))

    if any(frame.index.names):
        return frame.index.nlevels == 1 and bool(matching_nodes(frame.index.name, [node]))
    if frame.columns.nlevels > 1 or frame.columns.name is not None:
        about_node = [*frame.columns.names, *frame.columns.get_level_values(0)]
        return not any(matching_nodes(label, [node]) for label in about_node)
    return holds_states(frame.index) and not holds_states(frame.columns)


def _events(index: Any, parents: Sequence[str]) -> list[str]:
    """Write each label of an index as an event, unless it is one already."""
    starts = ("else", *[f"{parent}=" for parent in parents])
    if all(isinstance(label, str) and label.startswith(starts) for label in index):
        return list(index)
    if index.nlevels != len(parents):
        raise ModelError(f"the index needs one level for each of {listing(parents)}; mend it")
    names = [
        parent if name is None else match(name, parents, "one of the parents", ModelError)
        for name, parent in zip(index.names, parents, strict=True)
    ]
    return [
        ", ".join(f"{name}={text_of(state)}" for name, state in zip(names, label, strict=True))
        for label in index.to_frame().itertuples(index=False)
    ]
