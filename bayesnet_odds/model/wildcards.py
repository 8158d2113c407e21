"""``*.Found`` names that node in every instance, in order."""

from collections.abc import Collection, Container, Iterable, Mapping
from typing import Any

from bayesnet_odds.errors import CaseError
from bayesnet_odds.model.inputs import is_list
from bayesnet_odds.model.names import candidates, fold, shown


def is_wildcard(key: object, names: Collection[str]) -> bool:
    """A node that is itself called ``*.b`` is no wildcard."""
    return isinstance(key, str) and key.lstrip().startswith("*.") and not candidates(key, names)


def nodes_matching(wildcard: str, names: Collection[str]) -> list[str]:
    ending = wildcard.strip()[1:]
    found = [name for name in names if name.endswith(ending)]
    if found := found or [name for name in names if fold(name).endswith(fold(ending))]:
        return found
    raise CaseError(
        f"{shown(wildcard)} matches no node; after *. write a node of a template", wildcard
    )


def named_exactly(keys: Iterable[object], names: Collection[str]) -> set[str]:
    return {name for key in keys for name in candidates(key, names)}


def has_wildcards(written: object, names: Collection[str]) -> bool:
    return isinstance(written, Mapping | list | tuple) and any(
        is_wildcard(key, names) for key in written
    )


def expanded_findings(
    written: Mapping[Any, Any], names: Collection[str], elsewhere: Container[str] = ()
) -> dict[Any, Any]:
    """Give a wildcard's finding to each of its nodes, but those named exactly here or `elsewhere`.

    A node that is named after the wildcard keeps its place among the wildcard's.
    """
    exact = {name: key for key in written for name in candidates(key, names)}
    findings: dict[Any, Any] = {}
    for key, finding in written.items():
        if not is_wildcard(key, names):
            findings[key] = finding
            continue
        for name in nodes_matching(key, names):
            if name in exact:
                findings[exact[name]] = written[exact[name]]
            elif name in findings:
                raise CaseError(f"{name} has two findings; keep one", key)
            elif name not in elsewhere:
                findings[name] = finding
    return findings


def expanded_groups(written: Any, evidence: Collection[str]) -> Any:
    """List each wildcard's nodes of the evidence, but those that some group names exactly."""
    if not isinstance(written, Mapping):
        return written
    lists = {name: list(members) for name, members in written.items() if is_list(members)}
    if not any(has_wildcards(members, evidence) for members in lists.values()):
        return {**written, **lists}
    exact = named_exactly([key for members in lists.values() for key in members], evidence)

    def nodes(key: Any) -> list[Any]:
        if not is_wildcard(key, evidence):
            return [key]
        return [name for name in nodes_matching(key, evidence) if name not in exact]

    return {**written, **{g: [n for key in keys for n in nodes(key)] for g, keys in lists.items()}}
