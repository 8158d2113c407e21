"""Read Netica's DNET language, from its first version to its sixth."""

import math
import re
from decimal import Decimal

import numpy as np

from bayesnet_odds.formats.blocks import STRING, Block, read_blocks
from bayesnet_odds.formats.drafts import Draft, Drafts, intervals, split, unsupported
from bayesnet_odds.formats.scanner import Scanner
from bayesnet_odds.model.errors import ModelError, TooLargeError
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import repeated, shown
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.numbers import parse_number

_COMMENT = re.compile(rf"({STRING}|/\*(?:[^*]++|\*(?!/))*+\Z)|//[^\n]*|/\*(?:[^*]++|\*(?!/))*+\*/")
_CAPTIONS = ("CONSTANT", "ASSUME")
_MOST_UNNAMED = 10_000


def parse_dne(text: str) -> Network:
    """Build a network from the text of a DNE file."""
    scanner = Scanner(text, _COMMENT, "//", "/*")
    nets = [block for block in read_blocks(scanner).blocks if block.head.split()[:1] == ["bnet"]]
    if len(nets) != 1:
        raise ModelError(f"the file has {len(nets)} 'bnet' blocks; save one network, as text")
    drafts, nodes, constants = Drafts(text, scanner.line_of), {}, set()
    for block in nets[0].blocks:
        word, name, *_ = *block.head.split(), "", ""
        kind = block.text("kind").upper() or "NATURE"
        with drafts.at(block.position):
            if word in ("node", "param") and kind in _CAPTIONS:
                constants.add(name)
            elif word == "param" or kind == "DISCONNECTED":
                raise unsupported(name, "a disconnected link, with no table")
            elif word == "node":
                nodes[name] = block
                _declare(drafts, name, kind, block)
            elif block.fields.keys() & {"states", "parents", "probs"}:
                raise ModelError(f"{shown(block.head)} should be 'node' and a name; mend it")
    for name, block in nodes.items():  # only now, as a child may be declared before its parents
        key = "probs" if "probs" in block.fields else "functable"
        content, position = block.fields.get(key, ("", block.position))
        with drafts.at(position):
            for constant in constants.intersection(block.words("parents")):
                raise unsupported(constant, f"a constant, and a parent of {name}")
            draft = drafts.define([name, *block.words("parents")], position)
            if "probs" in block.fields:
                draft.arguments["table"] = _probabilities(drafts, draft, content)
            elif "functable" in block.fields:
                results = [_result(word, draft, block) for word in block.words(key)]
                draft.arguments["table"] = drafts.certain(draft, results)
    return drafts.network()


def _declare(drafts: Drafts, name: str, kind: str, block: Block) -> None:
    levels, is_discrete = block.words("levels"), block.text("discrete").upper() != "FALSE"
    titles, count = block.words("statetitles"), block.text("numstates")
    if kind != "NATURE":
        raise unsupported(name, f"a {kind.lower()} node")
    if "delays" in block.fields or "persist" in block.fields:
        raise unsupported(name, "part of a dynamic network")
    if not is_discrete and not levels:
        raise unsupported(name, "a continuous node")
    if count.isdecimal() and (len(count) > 9 or int(count) > _MOST_UNNAMED):
        raise TooLargeError(f"{name} is past the limit of {_MOST_UNNAMED:,} states")
    numbered = [f"state{i}" for i in range(int(count) if count.isdecimal() else 0)]
    choices = titles, levels if is_discrete else intervals(levels), numbered
    usable = (names for names in choices if names and all(names) and repeated(names) is None)
    states = block.words("states") or next(usable, [])
    label = " ".join(block.text("title").split())
    draft = drafts.declare(name, states, block.position, label=label, note=block.text("comment"))
    if len(titles) == len(states) and titles != states:
        draft.arguments["states"] = dict(zip(states, map(str.strip, titles), strict=True))


def _probabilities(drafts: Drafts, draft: Draft, text: str) -> Array:
    """Early files may leave out the last column."""
    *parents, count = draft.shape
    words = split(text)
    if count == 1 or len(words) != math.prod(parents) * (count - 1):
        return drafts.table(draft, text)
    given = [parse_number(word, ModelError) for word in words]
    rows = [given[start : start + count - 1] for start in range(0, len(given), count - 1)]
    return np.array([[*row, max(0, 1 - sum(row))] for row in rows], float).reshape(draft.shape)


def _result(word: str, draft: Draft, block: Block) -> str:
    """Return the state that an entry of a function table means: it may be a place or a value."""
    states, levels = list(draft.states), block.words("levels")
    if re.fullmatch(r"#\d{1,9}", word) and int(word[1:]) < len(states):
        return states[int(word[1:])]
    if word in draft.states or not levels or word[:1].isalpha():
        return word
    value = parse_number(word, ModelError, signed=True)
    bounds = [_level(level) for level in levels]
    if len(bounds) == len(states):
        return states[bounds.index(value)] if value in bounds else word
    spans = zip(states, bounds, bounds[1:], strict=False)
    inside = [state for state, a, b in spans if min(a, b) <= value < max(a, b)]
    return inside[0] if inside else states[-1] if value == bounds[-1] else word


def _level(word: str) -> Decimal:
    is_infinite = word.upper() in ("INFINITY", "-INFINITY")
    return Decimal(word) if is_infinite else parse_number(word, ModelError, signed=True)
