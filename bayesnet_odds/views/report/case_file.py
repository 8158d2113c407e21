"""The case as a file that a reader can copy out of the page, with or without their changes."""

from collections import Counter
from typing import Any

from bayesnet_odds.formats.native.document import case_document, case_fields
from bayesnet_odds.formats.native.yaml_text import dump_yaml
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.templates.origins import origin_of

_MOST_COPIED = 30_000  # numbers
_CHANGING = ("prior_odds", "given", "evidence", "groups", "statement")
_USAGE = "# Save this as case.yaml, and run: bayesnet-odds explain case.yaml\n"
_NO_NETWORK = "# In place of NETWORK, put the path of the network's file.\n"
_CHANGED = "# A reader changed what follows, so this is not the author's case.\n"


class CaseFile:
    """The file is its `head` and then its `tail`, which has all that a reader's changes touch."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.has_network = _numbers_written(case.network) <= _MOST_COPIED
        if self.has_network:
            comment, document = _USAGE, case_document(case)
        else:
            comment, document = _USAGE + _NO_NETWORK, {"network": "NETWORK", **case_fields(case)}
        self.head = comment + dump_yaml({k: v for k, v in document.items() if k not in _CHANGING})
        self.tail = "".join(_lines(key, document.get(key)) for key in _CHANGING)

    def pieces(self) -> dict[str, Any]:
        """Return the text from which the script writes another tail. It has no statement."""
        case = self.case
        fields = case_fields(case.replace(evidence=case.evidence))  # which spells out wildcards

        def entry(key: str, name: str) -> str:
            value = fields[key][name]
            value = str(value) if isinstance(value, int) else value  # or it would go inside { }
            return _lines(key, {name: value}).partition("\n")[2]

        steps = [
            {
                "evidence": "".join(entry("evidence", node) for node in nodes),
                "groups": entry("groups", step) if step in case.groups else "",
            }
            for step, nodes in case.steps.items()
        ]
        return {
            "tail": self.tail,
            "opening": _CHANGED + _lines("given", fields.get("given")),
            "prior": _lines("prior_odds", fields.get("prior_odds")),
            "steps": steps,
        }


def _lines(key: str, value: object) -> str:
    return dump_yaml({key: value}) if value else ""


def _numbers_written(network: Network) -> int:
    """Count the entries of the tables, except those of formulas, and a template's only once."""
    sizes: Counter[Node] = Counter()
    for variable in network.variables:
        node = network.nodes[variable.node]
        sizes[node] += 1 if isinstance(node.written, str) else variable.table.size
    return sum({origin_of(network, n.name) or n.name: size for n, size in sizes.items()}.values())
