"""The model for a page: its tables and notes, and the case as a file to copy out."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator

from bayesnet_odds.formats.native.document import case_document, case_fields
from bayesnet_odds.formats.native.yaml_text import dump_yaml
from bayesnet_odds.inference.active_paths import hypothesis_nodes, unknowns_by_node
from bayesnet_odds.inference.d_separation import ancestors
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.names import listing
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.rows.conditions import is_word
from bayesnet_odds.model.templates.origins import origin_of
from bayesnet_odds.model.variables import Variable
from bayesnet_odds.views import formatting, wording
from bayesnet_odds.views.report import written
from bayesnet_odds.views.tables.sheet import Cell, Column, Sheet, cells
from bayesnet_odds.views.wording import constant_words

MOST_NODES, _MOST_ROWS, _MOST_STATES = 80, 24, 12
_MOST_COPIED = 30_000  # numbers


def tables(case: Case) -> Iterator[Sheet]:
    """Yield a sheet for each node outside the templates or, of many, for those nearest the case."""
    network = case.network
    near = ancestors(network, [*hypothesis_nodes(case), *case.evidence, *case.given])
    unknowns = unknowns_by_node(network)
    places = [i for i, name in enumerate(network) if name not in network.instances]
    if len(places) > MOST_NODES:
        places = sorted(itertools.islice(filter(set(places).__contains__, near), MOST_NODES))
    for node in map(network.nodes.__getitem__, places):
        notes = [node.note] if node.note else []
        if isinstance(node.sample_size, float):
            notes.append(f"Each row rests on {node.sample_size:,g} observations.")
        notes += [_unknown_note(network, name) for name in unknowns.get(node.name, ())]
        if node.name in network.without_prior:
            yield Sheet([], [], notes=[*notes, "It has no prior."], title=wording.node_words(node))
            continue
        if node.parents and isinstance(node.written, str):  # one formula says it all
            notes.insert(0, written.formula_sentence(node))
            yield Sheet([], [], notes=notes, title=wording.node_words(node))
            continue
        headings = [wording.state_words(node, state) for state in node.states[:_MOST_STATES]]
        headings = headings if node.is_discrete else [node.kind.capitalize()]
        rows = list(itertools.islice(_rows(network, node), _MOST_ROWS + 1))
        if rows[_MOST_ROWS:] or node.states[_MOST_STATES:]:
            notes.append("This is the start of a larger table.")
        if written.has_names(node.written) and not node.definition.is_continuous:
            notes.append(f"As written: {written.words(node.written)}")
        if node.definition.rows_note:
            notes.append(node.definition.rows_note)
        columns = [Column("If" if node.parents else "", "left"), *map(Column, headings)]
        yield Sheet(columns, rows[:_MOST_ROWS], notes=notes, title=wording.node_words(node))


def _unknown_note(network: Network, name: str) -> str:
    size = sum(network.unknowns[name].parameters)
    return (
        f"These numbers have {constant_words(network, name)} at its mean. It rests on counts worth "
        f"{size:,g} observations, and every factor is averaged over what they leave open."
    )


def _rows(network: Network, node: Node) -> Iterator[list[Cell]]:
    position, kind = network.names[node.name], node.definition
    extra = network.variables[len(network) :] if kind.is_factored else ()
    for variable in [v for v in extra if v.node == position] or [network.variables[position]]:
        rows, lines = variable.rows, variable.table if kind.is_continuous else variable.lines()
        for line in range(math.prod(variable.table.shape[:-1]) if rows is None else len(rows)):
            words = _condition_words(network, variable, line)
            if kind.is_continuous:
                yield cells(words, str(node.rows[line]))
                continue
            numbers = lines[line, 1:] if kind.is_ratio else lines[line, :_MOST_STATES]
            yield cells(words, *map(formatting.plain, numbers.tolist()))


def _condition_words(network: Network, variable: Variable, line: int) -> str:
    for word, words in (("else", "otherwise"), ("leak", "no cause")):
        if variable.rows and is_word(variable.rows[line].key, word):
            return words
    return listing(wording.findings_words(network, network.condition(variable, line)[0]))


def case_file(case: Case) -> tuple[str, bool]:
    """Return the case as YAML, and whether its network was small enough to go in."""
    is_whole = _numbers_written(case.network) <= _MOST_COPIED
    document = case_document(case) if is_whole else {"network": "NETWORK", **case_fields(case)}
    return dump_yaml(document), is_whole


def _numbers_written(network: Network) -> int:
    """Count the entries of the tables, except those of formulas, and a template's only once."""
    sizes: Counter[Node] = Counter()
    for variable in network.variables:
        node = network.nodes[variable.node]
        sizes[node] += 1 if isinstance(node.written, str) else variable.table.size
    return sum({origin_of(network, n.name) or n.name: size for n, size in sizes.items()}.values())
