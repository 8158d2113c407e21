"""What one tab is looking at. The tab keeps that and sends it, so that tabs are independent."""

from dataclasses import dataclass, field
from typing import Any

from bayesnet_odds.errors import Error
from bayesnet_odds.formats.native.json_text import load_json


@dataclass
class View:
    """The open `tab` and `node`, the nodes `shown` of a large network, and a consultation's
    `replies`, each a node and what was answered."""

    tab: str = ""
    node: str = ""
    every_step: bool = False
    shown: list[str] = field(default_factory=list)
    replies: list[list[str]] = field(default_factory=list)


@dataclass
class PageRequest:
    """A request from the page: its `values`, its view, and the `revision` that it was showing."""

    values: dict[str, Any]
    view: View
    revision: str | None

    @classmethod
    def parse(cls, body: str) -> "PageRequest":
        sent = load_json(body)
        try:
            view = View(**sent.get("view", {}))
            values = dict(sent.get("values", {}))
            texts = [view.tab, view.node, *view.shown, *(t for _, t in view.replies)]
            texts += [node for node, _ in view.replies]
            if all(isinstance(text, str) for text in texts) and isinstance(view.shown, list):
                return cls(values, view, sent.get("revision"))
        except (AttributeError, TypeError, ValueError):
            pass
        raise Error("the request is not one that the page sends; open the page in a new tab")

    def text(self, key: str) -> str:
        """Return one of the values, or "" if it was not sent."""
        value = self.values.get(key, "")
        if not isinstance(value, str):
            raise Error(f"the {key} must be text")
        return value
