"""What a click does: to the tab's view, or to the workspace that all tabs share."""

from bayesnet_odds.editing.workspace import Workspace
from bayesnet_odds.errors import CaseError
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.names import candidates, match
from bayesnet_odds.model.numbers import parse_number
from bayesnet_odds.workbench.board import MOST_SHOWN
from bayesnet_odds.workbench.guards import RefusalError
from bayesnet_odds.workbench.view import PageRequest

_MOST_NEIGHBOURS = 12  # added by one click


def perform(action: str, sent: PageRequest, workspace: Workspace) -> str | None:
    """Do an action, and return the id of the element that should then have the focus."""
    view, case = sent.view, workspace.case
    match action:
        case "look" | "wait":
            pass
        case "tab":
            view.tab = sent.text("name")
        case "every_step":
            view.every_step = not view.every_step
        case "select":
            view.node = sent.text("node")
            return "editor" if view.node else "frame"
        case "find" if case:
            view.node = _found(sent.text("name"), case)
            return "editor"
        case "neighbours" if case and sent.text("node") in case.network.names:
            graph, node = case.network.graph, sent.text("node")
            near = [n for n in (*graph.pred[node], *graph.succ[node]) if n not in view.shown]
            if len(view.shown) >= MOST_SHOWN:
                raise CaseError(f"at most {MOST_SHOWN} nodes can be shown; refocus on the case")
            view.shown += near[:_MOST_NEIGHBOURS]
        case "refocus":
            view.shown = []
        case _ if sent.revision != workspace.revision:
            message = "that was not done, as the model had just been changed elsewhere; try again"
            raise RefusalError(message, 409)
        case _:
            return _change(action, sent, workspace)
    return None


def _change(action: str, sent: PageRequest, workspace: Workspace) -> str | None:
    case = workspace.case
    match action:
        case "undo":
            workspace.undo()
        case "redo":
            workspace.redo()
        case "save":
            workspace.save()
        case "discard":
            workspace.discard()
        case "resolve":
            workspace.resolve(sent.text("side"))
        case "toggle" if case:
            node, state = sent.text("node"), sent.text("state")
            is_found = case.findings.get(node) == state
            workspace.edit("observe", node=node, value="" if is_found else state)
        case "set_prior":
            workspace.edit("set_prior", odds=_as_odds(sent.text("odds")))
        case "set_h1":
            workspace.edit("set_hypotheses", h1=sent.text("h1"))
        case "add_node" | "rename_node":
            before = set(case.network if case else ())
            workspace.edit(action, **sent.values)
            after = workspace.case.network if workspace.case else ()
            sent.view.node = next((name for name in after if name not in before), sent.view.node)
        case "add_arrow" if case:
            parent = _found(sent.text("parent"), case)
            workspace.edit(action, parent=parent, node=sent.text("node"))
            sent.view.node = sent.text("node")  # whose table is now to be filled in
        case _:
            workspace.edit(action, **sent.values)
    return None


def _found(text: str, case: Case) -> str:
    """Find a node by its name or label, or by a part of one that no other node has."""
    names = {node.label: node.name for node in case.network.nodes if node.label}
    names |= {name: name for name in case.network}
    partial = {name for words, name in names.items() if text.casefold() in words.casefold()}
    if len(partial) == 1 and not candidates(text, names):
        return partial.pop()
    return names[match(text, names, "a node", CaseError)]


def _as_odds(text: str) -> str:
    """Turn a percentage into odds, as people think of a prior in either way."""
    if "%" not in text:
        return text
    share = 100 * parse_number(text, CaseError)
    if share > 100:
        raise CaseError("a probability is at most 100%; write one such as 10%, or odds such as 1:9")
    return f"{share.normalize():f}:{(100 - share).normalize():f}"
