"""The note by which a learned network is known again, so that other results can allow for it."""

from bayesnet_odds.model.network import Network

_ENDING = "rows, whose shares of each class are the prior."


def learned_note(rows: int) -> str:
    """Return the note of the target's node."""
    return f"Learned from {rows:,} {_ENDING}"


def is_learned(network: Network) -> bool:
    """Tell whether a network came from `learn`, even if it has been mended or fitted since."""
    return any(node.note and node.note.endswith(_ENDING) for node in network.nodes)
