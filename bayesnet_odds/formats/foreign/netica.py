"""Read Netica's DNET language, from its first version to its sixth."""

import itertools
import math
import re
from decimal import Decimal
from typing import Any

import numpy as np

from bayesnet_odds.errors import ModelError, TooLargeError
from bayesnet_odds.formats.foreign.blocks import STRING, Block, read_blocks
from bayesnet_odds.formats.foreign.builder import (
    SAVED_FINDINGS,
    UNDEFINED,
    NetworkBuilder,
    NodeDraft,
    intervals,
    name_blank_states,
    split_words,
    unsupported,
)
from bayesnet_odds.formats.foreign.diagrams import take_decisions, with_actions
from bayesnet_odds.formats.foreign.scanner import Scanner
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import match, repeated, shown
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.numbers import parse_number

_COMMENT = re.compile(rf"({STRING}|/\*(?:[^*]++|\*(?!/))*+\Z)|//[^\n]*|/\*(?:[^*]++|\*(?!/))*+\*/")
_CAPTIONS = ("CONSTANT", "ASSUME")
_KINDS = {"NATURE": "chance", "DECISION": "decision", "UTILITY": "utility"}
_MOST_UNNAMED = 10_000
# Fields that change the network, as against its looks.
_MEANINGFUL = frozenset(
    [
        "kind",
        "discrete",
        "states",
        "numstates",
        "levels",
        "parents",
        "probs",
        "functable",
        "numcases",
    ]
)
_IMPOSSIBLE = "@imposs"
_IMPOSSIBLE_ROWS = (
    "the file says that some combinations of the parents of {} cannot occur; their rows are "
    "filled evenly, which changes no result unless the rest of the network lets them occur"
)


def parse_dne(text: str) -> Network | Case:
    """Build a network from the text of a DNE file, or a case if it has actions."""
    scanner = Scanner(text, _COMMENT, "//", "/*")
    top = read_blocks(scanner).blocks
    nets = [block for block in top if block.head.split()[:1] == ["bnet"]]
    if len(nets) != 1:
        raise ModelError(f"the file has {len(nets)} 'bnet' blocks; save one network, as text")
    builder, nodes, constants = NetworkBuilder(text, scanner.line_of), {}, set()
    classes: dict[str, Block] = {}
    for block in (*(outer for outer in top if outer is not nets[0]), *nets[0].blocks):
        head = split_words(block.head)
        with builder.at(block.position):
            if head[:2] == ["define", "node"] and head[2:]:
                classes[head[2]] = _inherit(block, head[2], head[3:], classes)
                continue
            word, name, *_ = *head, "", ""
            if word == "node" and head[2:]:
                block = _inherit(block, name, head[2:], classes)
            kind = block.text("kind").upper() or "NATURE"
            if word in ("node", "param") and kind in _CAPTIONS:
                constants.add(name)
            elif word == "param" or kind == "DISCONNECTED":
                raise unsupported(name, "a disconnected link, with no table")
            elif word == "node":
                nodes[name] = block
                _declare(builder, name, kind, block)
            elif block.fields.keys() & {"states", "parents", "probs"}:
                raise ModelError(f"{shown(block.head)} should be 'node' and a name; mend it")
    for name, block in nodes.items():  # only now, as a child may be declared before its parents
        key = "probs" if "probs" in block.fields else "functable"
        content, position = block.fields.get(key, ("", block.position))
        with builder.at(position):
            for constant in constants.intersection(block.words("parents")):
                raise unsupported(constant, f"a constant, and a parent of {name}")
            draft = builder.define([name, *block.words("parents")], position)
            equation = block.text("equation").strip()
            if draft.kind != "chance":
                draft.utilities, draft.has_formula = block.words("functable"), bool(equation)
            elif _is_defined(content):
                read = _probabilities if key == "probs" else _function
                draft.arguments["table"] = read(builder, draft, block)
            if equation and draft.kind == "chance":
                builder.add_formula(draft, equation)
        if "numcases" in block.fields:
            counts, position = block.fields["numcases"]
            with builder.at(position):
                builder.add_counts(draft, counts)
        if "evidence" in block.fields or "likelihood" in block.fields:
            builder.warn(SAVED_FINDINGS, name)
    actions = take_decisions(builder)
    return with_actions(builder.network(), actions)


def _inherit(block: Block, name: str, bases: list[str], classes: dict[str, Block]) -> Block:
    """Add the fields that a node, or a class of nodes, takes from the classes that it names."""
    fields = dict(block.fields)
    for word in bases:
        base = classes[match(word, classes, f"a class defined before {name}", ModelError)]
        for key in base.fields:
            is_taken = key in _MEANINGFUL and key in fields and key not in block.fields
            if is_taken and block._replace(fields=fields).words(key) != base.words(key):
                raise ModelError(f"the classes of {name} differ in '{key}'; give {name} its own")
            fields.setdefault(key, base.fields[key])
    return block._replace(fields=fields)


def _is_defined(table: str) -> bool:
    """Whether a table has any entry that was filled in."""
    if "@" in table or "*" in table:
        return not UNDEFINED.issuperset(split_words(table))
    return bool(table.strip("() \t\n"))


def _declare(builder: NetworkBuilder, name: str, kind: str, block: Block) -> None:
    levels, is_discrete = block.words("levels"), block.text("discrete").upper() != "FALSE"
    titles, count = block.words("statetitles"), block.text("numstates")
    if kind not in _KINDS:
        raise unsupported(name, f"a {kind.lower()} node")
    if "delays" in block.fields or "persist" in block.fields:
        raise unsupported(name, "part of a dynamic network")
    if not is_discrete and not levels and kind != "UTILITY":
        raise unsupported(name, "a continuous node")
    if count.isdecimal() and (len(count) > 9 or int(count) > _MOST_UNNAMED):
        raise TooLargeError(f"{name} is past the limit of {_MOST_UNNAMED:,} states")
    numbered = [f"state{i}" for i in range(int(count) if count.isdecimal() else 0)]
    choices = titles, levels if is_discrete else intervals(levels), numbered
    usable = (names for names in choices if names and all(names) and repeated(names) is None)
    states = block.words("states")
    if not states or not all(states):
        states = name_blank_states(states, next(usable, []))
    label = " ".join(block.text("title").split())
    about = {"label": label, "note": block.text("comment")}
    draft = builder.declare(name, states, block.position, _KINDS[kind], **about)
    if not is_discrete:
        builder.add_cuts(draft, levels)
    if len(titles) == len(states) and titles != states:
        draft.arguments["states"] = dict(zip(states, map(str.strip, titles), strict=True))


def _probabilities(builder: NetworkBuilder, draft: NodeDraft, block: Block) -> Array:
    """An impossible entry is 0, and a whole row of them is for parents that cannot occur."""
    text = block.fields["probs"][0]
    if _IMPOSSIBLE not in text:
        return _numbers(builder, draft, text)
    table = _numbers(builder, draft, text.replace(_IMPOSSIBLE, "0"))
    marked = np.reshape(
        [word == _IMPOSSIBLE for word in split_words(text)], (*draft.shape[:-1], -1)
    )
    return _even_out(builder, draft, table, marked.any(axis=-1) & ~table.any(axis=-1))


def _even_out(builder: NetworkBuilder, draft: NodeDraft, table: Array, impossible: Any) -> Array:
    """Give numbers to the rows whose parents cannot occur. A root's row always occurs."""
    if impossible.any() and not impossible.all():
        table[impossible] = 1 / len(draft.states)
        builder.warn(_IMPOSSIBLE_ROWS, draft.name)
    return table


def _numbers(builder: NetworkBuilder, draft: NodeDraft, text: str) -> Array:
    """Early files may leave out the last column."""
    *parents, count = draft.shape
    words = split_words(text)
    if count == 1 or len(words) != math.prod(parents) * (count - 1):
        return builder.table(draft, words)
    given = [parse_number(word, ModelError) for word in words]
    rows = [given[start : start + count - 1] for start in range(0, len(given), count - 1)]
    return np.array([[*row, max(0, 1 - sum(row))] for row in rows], float).reshape(draft.shape)


def _function(builder: NetworkBuilder, draft: NodeDraft, block: Block) -> Array:
    """Read the table of a node that has one state for each combination of its parents'."""
    words, states = block.words("functable"), list(draft.states)
    bounds = [_level(level) for level in block.words("levels")]
    meanings = {word: _result(word, states, bounds) for word in dict.fromkeys(words)}
    meanings[_IMPOSSIBLE] = states[0]  # until its row is replaced
    table = builder.deterministic_table(draft, [meanings[word] for word in words])
    if _IMPOSSIBLE not in words:
        return table
    impossible = np.reshape([word == _IMPOSSIBLE for word in words], draft.shape[:-1])
    table[impossible] = 0
    return _even_out(builder, draft, table, impossible)


def _result(word: str, states: list[str], bounds: list[Decimal]) -> str:
    """Return the state that an entry of a function table means: it may be a place or a value."""
    if re.fullmatch(r"#\d{1,9}", word) and int(word[1:]) < len(states):
        return states[int(word[1:])]
    is_value = word[:1] in "+-.0123456789" or (word == "INFINITY" and word not in states)
    if not bounds or not is_value:
        return word
    value = _level(word)
    if len(bounds) == len(states):
        return states[bounds.index(value)] if value in bounds else word
    spans = [(min(pair), max(pair)) for pair in itertools.pairwise(bounds)]
    # Equal levels make a point, which comes first. An interval holds its lower end, and its
    # upper end only if no other state does.
    ranked = [
        (low != high, value == high, place)
        for place, (low, high) in enumerate(spans[: len(states)])
        if low <= value <= high
    ]
    return states[min(ranked)[-1]] if ranked else word


def _level(word: str) -> Decimal:
    is_infinite = word.upper() in ("INFINITY", "+INFINITY", "-INFINITY")
    return Decimal(word) if is_infinite else parse_number(word, ModelError, signed=True)
