"""Edits of the findings and the hypotheses, which leave the network as it is."""

import re
from collections.abc import Callable, Collection
from typing import Any

from bayesnet_odds.editing.documents import Commented, Document, copy_of, get, put, section
from bayesnet_odds.editing.editor import Editor
from bayesnet_odds.errors import CaseError
from bayesnet_odds.formats.native.yaml_text import load_yaml
from bayesnet_odds.model.events import Event
from bayesnet_odds.model.findings import CaseParser, declared_names, parse_hypothesis
from bayesnet_odds.model.names import Names, fold, match, matching_nodes, shown
from bayesnet_odds.model.values import is_blank, is_missing_marker
from bayesnet_odds.model.wildcards import is_wildcard, nodes_matching

FINDING_KEYS = ("given", "evidence")


def observe(editor: Editor, node: str, value: str) -> None:
    """Enter a state, a reading, ``a|b`` or ``{a: 0.8, b: 0.2}``. An empty value clears it."""
    about = editor.node(node)
    if is_blank(value) or is_missing_marker(value, declared_names(about)):
        clear(editor, node)
        return
    finding: Any = value
    if value not in about.states:
        finding = load_yaml(value) if value.lstrip().startswith("{") else value.strip()
        read = about.definition.read_finding(finding, CaseParser(editor.network))
        finding = list(read) if isinstance(read, tuple) else finding
    written = section(editor.document, "given" if about.name in editor.case.given else "evidence")
    exact = (key for key in written if nodes_of(editor, key) == [about.name])
    written[next(exact, about.name)] = finding


def clear(editor: Editor, node: str) -> None:
    """Take back the finding on a node."""
    drop_findings(editor, {editor.node(node).name})


def clear_all(editor: Editor) -> None:
    """Take back every finding, the background too."""
    for key in (*FINDING_KEYS, "groups"):
        put(editor.document, key, None)


def set_background(editor: Editor, node: str, on: str) -> None:
    """Move a finding to ``given`` if `on` is "yes", or back to the end of the evidence."""
    name, case = editor.node(node).name, editor.case
    is_on = match(on, ("yes", "no"), "yes or no", CaseError) == "yes"
    if name not in case.given and name not in case.evidence:
        raise CaseError(f"{name} has no finding; observe it first")
    if is_on != (name in case.given):
        finding, key = drop_findings(editor, {name})[name], Commented(name)
        written = editor.version.model.source
        key.comment = "".join(written.comment_on(part, name) for part in FINDING_KEYS)
        section(editor.document, "given" if is_on else "evidence")[key] = finding


def move_step(editor: Editor, name: str, position: str) -> None:
    """Move a step to a position in the chain, counted from 0."""
    steps = editor.case.steps
    name = match(name, steps, "a step of this case", CaseError)
    if not re.fullmatch(r"[0-9]{1,9}", position.strip()):
        raise CaseError(f"{shown(position)} is not a position; give a whole number, from 0")
    order = [step for step in steps if step != name]
    order.insert(int(position), name)
    if order != list(steps):
        if any(is_wildcard(key, editor.network.names) for key in get(editor.document, "evidence")):
            _spell_out(editor, "evidence")
        written = get(editor.document, "evidence")
        places = Names(node for step in order for node in steps[step])
        keys = sorted(written, key=lambda key: places.get(nodes_of(editor, key)[0], len(places)))
        put(editor.document, "evidence", {key: written[key] for key in keys})


def set_hypotheses(editor: Editor, h1: str, h2: str = "") -> None:
    """Set the hypotheses. The prior odds and sentences of the old ones go, unless they swap."""
    case, network = editor.case, editor.network
    first, second = _event(editor, h1), _event(editor, h2)
    if first is None and second is not None:
        raise CaseError("there is an h2 but no h1; set h1 too")
    opposite = first and first.complement(network)
    if (first, second or opposite) == (case.h1, case.h2):
        return
    put(editor.document, "h1", first and written_event(first))
    put(editor.document, "h2", None if second in (None, opposite) else written_event(second))
    if isinstance(case.prior_odds, float):
        is_swap = (second or opposite, first) == (case.h1, case.h2)
        above, _, below = get(editor.document, "prior_odds").partition(":")
        inverse = f"{below.strip() or 1}:{above.strip()}"
        put(editor.document, "prior_odds", inverse if is_swap else None)
    if statement := dict(get(editor.document, "statement") or {}):
        sentences = {case.h1: get(statement, "h1"), case.h2: get(statement, "h2")}
        put(statement, "h1", sentences.get(first))
        put(statement, "h2", sentences.get(second or opposite))
        put(editor.document, "statement", statement)


def set_prior(editor: Editor, odds: str) -> None:
    """Set the prior odds: ``1:9``, ``unknown``, or "" for the network's."""
    if odds.strip() or editor.case.prior_odds is not None:
        editor.case.replace(prior_odds=odds.strip() or None)  # which checks them
        put(editor.document, "prior_odds", odds.strip())


def _event(editor: Editor, text: str) -> Event | None:
    """Read an event as it prints itself, which for a negation is ``not (A=x, B=y)``."""
    negated = re.fullmatch(r"\s*not \((.*)\)\s*", text)
    written = {"not": negated[1]} if negated else text
    return parse_hypothesis(written, editor.network) if text.strip() else None


def written_event(event: Any) -> Any:
    """Write an event as text, unless it is negated or a name could be misread."""
    names = [*event.conditions, *[state for some in event.conditions.values() for state in some]]
    if event.negated or re.search("[=,|]", "".join(names)):
        return copy_of(event.to_mapping())
    return str(event)


def nodes_of(editor: Editor, key: str) -> list[str]:
    """Return the nodes that a key of the findings, or a member of a group, names."""
    names = editor.network.names
    return nodes_matching(key, names) if is_wildcard(key, names) else matching_nodes(key, names)


def findings_on(editor: Editor, nodes: Collection[str]) -> list[tuple[Document, str, str]]:
    """List each mapping of findings with a key that names only some nodes, and one of those.

    A wildcard that names others too is first spelled out.
    """
    found = []
    for part in FINDING_KEYS:
        if any(is_mixed(editor, key, nodes) for key in get(editor.document, part) or ()):
            _spell_out(editor, part)
        written = get(editor.document, part) or {}
        firsts = {key: nodes_of(editor, key)[0] for key in written}
        found += [(written, key, node) for key, node in firsts.items() if node in nodes]
    return found


def is_mixed(editor: Editor, key: str, nodes: Collection[str]) -> bool:
    """Tell whether a key is a wildcard that names some of the nodes, and others too."""
    return len({name in nodes for name in nodes_of(editor, key)}) > 1


def _spell_out(editor: Editor, part: str) -> None:
    """Give each node that a wildcard names a key of its own."""
    written = get(editor.document, part)
    by_node: Document = {}
    for key in sorted(written, key=lambda key: not is_wildcard(key, editor.network.names)):
        by_node |= dict.fromkeys(nodes_of(editor, key), written[key])
    kept = [node for node in getattr(editor.case, part) if node in by_node]
    put(editor.document, part, {node: copy_of(by_node[node]) for node in kept})


def drop_findings(editor: Editor, nodes: Collection[str]) -> Document:
    """Remove the findings on some nodes, from their groups too, and return them as written."""
    dropped = {node: written.pop(key) for written, key, node in findings_on(editor, nodes)}
    left = {name for name in editor.case.evidence if name not in nodes}
    groups = get(editor.document, "groups") or {}
    for name, members in list(groups.items()):
        groups[name] = [key for key in members if left.intersection(nodes_of(editor, key))]
        if left.isdisjoint(editor.case.groups[name]):
            del groups[name]
    for key in list(editor.document):
        is_emptied = editor.document[key] == {} and editor.version.document.get(key)
        if is_emptied and fold(key) in (*FINDING_KEYS, "groups"):
            del editor.document[key]
    return dropped


def change_hypotheses(editor: Editor, change: Callable[[Any], Any]) -> None:
    """Change the conditions of each hypothesis. If one has none left, both are dropped."""
    for key in ("h1", "h2"):
        event = getattr(editor.case, key)
        if (
            get(editor.document, key) is None
            or (new := change(event.conditions)) == event.conditions
        ):
            continue
        if new is None:
            set_hypotheses(editor, "")
            return
        put(editor.document, key, written_event(Event(new, event.negated)))
