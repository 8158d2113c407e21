"""Check a new name."""

from collections.abc import Iterable

from bayesnet_odds.errors import ModelError
from bayesnet_odds.model.names import fold, shown
from bayesnet_odds.model.network import Network


def new_name(text: str, taken: Iterable[str], what: str, old: str | None = None) -> str:
    """Return the name of a new node, state, constant or action, or the new name of an `old` one."""
    name = text.strip()
    if not name or len(name.splitlines()) > 1:
        raise ModelError(f"the {what} needs a name, on one line")
    signs = "=,|`" if what == "node" else "|" if what == "state" else ""
    if name != old and (name.startswith("*.") or any(sign in name for sign in signs)):
        raise ModelError(f"{shown(name)} would be misread; leave out {' '.join(signs)} and *.")
    if any(fold(other) == fold(name) for other in taken if other != old):
        raise ModelError(f"the name {shown(name)} is in use; choose another")
    return name


def names_of(network: Network | None) -> list[str]:
    """List the names of the nodes, instances and constants, which a formula must tell apart."""
    if network is None:
        return []
    return [*[member.name for member in network.template.nodes], *network, *network.constants]
