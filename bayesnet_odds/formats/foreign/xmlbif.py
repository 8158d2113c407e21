"""Read XMLBIF 0.2 and 0.3, as JavaBayes, Weka, SamIam, aGrUM and AIspace write them."""

import numpy as np

from bayesnet_odds.errors import ModelError
from bayesnet_odds.formats.foreign.builder import (
    SAVED_FINDINGS,
    NetworkBuilder,
    NodeDraft,
    split_words,
    unsupported,
)
from bayesnet_odds.formats.foreign.diagrams import take_decisions, with_actions
from bayesnet_odds.formats.foreign.xml_tree import Element
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import match
from bayesnet_odds.model.network import Network


def network_from(root: Element, builder: NetworkBuilder) -> Network | Case:
    """Build the network under a ``BIF`` element, or a case if it has actions."""
    if len(networks := root.all("network")) != 1:
        raise ModelError(f"the file has {len(networks)} networks; save one by itself")
    for variable in networks[0].all("variable"):
        with builder.at(variable.line):
            name, found = variable.one("name"), "chance"
            for kind in map(str.lower, (variable.attributes.get("type", ""), variable.one("type"))):
                if kind in ("decision", "utility"):
                    found = kind
                elif kind not in ("", "nature", "chance", "discrete"):
                    raise unsupported(name, f"a {kind} node")
            builder.declare(name, variable.texts("outcome", "value"), variable.line, found)
        is_observed = any(text.startswith("observed") for text in variable.texts("property"))
        if is_observed or variable.all("obs"):
            builder.warn(SAVED_FINDINGS, name)
    for part in networks[0].all("definition", "probability"):
        line = next((table.line for table in part.all("table")), part.line)
        with builder.at(line):
            draft = builder.define([part.one("for"), *part.texts("given")], line)
            # In 0.2 the child is the slowest index, and in 0.3 the fastest.
            is_old = part.tag == "probability" and root.attributes.get("version", "0.2") == "0.2"
            if draft.kind != "chance":
                draft.utilities = split_words(part.one("table"))
            elif part.all("entry", "default"):
                draft.arguments["table"] = _by_entry(part, draft, builder)
            elif part.all("table"):
                draft.arguments["table"] = builder.table(
                    draft, split_words(part.one("table")), is_old
                )
    actions = take_decisions(builder)
    return with_actions(builder.network(), actions)


def _by_entry(part: Element, draft: NodeDraft, builder: NetworkBuilder) -> Array:
    """Read the rows of 0.2 that are labelled by the parents' states, over a default."""
    table, parents = np.zeros(draft.shape), [builder[name] for name in draft.arguments["parents"]]
    seen = set()
    for entry in (*part.all("default"), *part.all("entry")):
        with builder.at(entry.line):
            states, row = entry.texts("value"), split_words(entry.one("table"))
            needed = len(parents) if entry.tag == "entry" else 0
            if len(row) != draft.shape[-1] or len(states) != needed:
                raise ModelError(f"this row does not fit the table of {draft.name}; mend it")
            index = [
                parent.states[match(state, parent.states, f"a state of {parent.name}", ModelError)]
                for state, parent in zip(states, parents, strict=False)
            ]
            if tuple(index) in seen:
                raise ModelError(f"this row of {draft.name} is given twice; keep one")
            seen.add(tuple(index))
            table[tuple(index)] = builder.numbers(row, checked=True)
    return table
