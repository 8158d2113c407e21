"""BIF, the interchange format, as bnlearn, JavaBayes, aGrUM and pgmpy write it."""

import itertools
import math
import re
from typing import NamedTuple

import numpy as np

from bayesnet_odds.errors import Error, ModelError, TooLargeError
from bayesnet_odds.formats.foreign.builder import SAVED_FINDINGS, NetworkBuilder, NodeDraft
from bayesnet_odds.formats.foreign.export import Capabilities, exportable_nodes, row_texts
from bayesnet_odds.formats.foreign.scanner import Scanner
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import Names, counted, match, shown
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.rows.conditions import Parents


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_QUOTED = r'"[^"]*+"'
_OPEN_COMMENT = r"/\*(?:[^*]++|\*(?!/))*+"
_COMMENT = re.compile(
    rf'({_QUOTED}|property\b[^;"\n]*+;|{_OPEN_COMMENT}\Z)|//[^\n]*|{_OPEN_COMMENT}\*/'
)
_UNCLOSED = re.compile(rf"{_OPEN_COMMENT}\Z")
_BLOCK = _pattern(r"(network|variable|probability)\b")
_HEAD = _pattern(rf'((?:[^{{}};"]++|{_QUOTED})*+)\{{')
_CLOSE = _pattern(r"\}\s*;?")
_DECLARATION = r"[ \t]*+(?:type\s+discrete|variable\b[^\n;{]*+\{|probability\s*\()"
_PROPERTY = _pattern(rf'property\b(?:[^;"\n]++|{_QUOTED}|\n(?!{_DECLARATION}))*+;')
_FUNCTION = _pattern(r'property\s+"?function\b')
_TYPE = _pattern(
    rf'type\s+discrete\s*\[\s*(\d{{1,9}})\s*\]\s*\{{((?:[^}}"]++|{_QUOTED})*+)\}}\s*;?'
)
_STATEMENT = _pattern(rf'(\(|table\b|default\b)((?:[^;{{}}"]++|{_QUOTED})*+);')
# Without its semicolon, a statement runs into a brace or into the next row.
_UNENDED = _pattern(rf'(?:\(|table\b|default\b|property\b)(?:[^;{{}}"]++|{_QUOTED})*+[{{}}]')
_RUN_ON = _pattern(r"(?:\)|^table|^default)[\s\d.,e+-]++(?:\(|table\b|default\b|property\b)")
_NO_SEMICOLON = "a ';' is missing; end each row and property with one"
_WORD = re.compile(rf'{_QUOTED}|[^\s,"]+')
_MEMBER = re.compile(rf'{_QUOTED}|[^\s,"|]+')
# Nothing but labelled rows with bare names, which is most of any large file.
_PLAIN_ROWS = re.compile(r'(\([^{}"]*+)\}')
_BARE = re.compile(r'(?:[^\s,;(){}"|/]|/(?![/*]))+')
_OBSERVED = _pattern(r'property\s+"?observed\b')
# What pyAgrum takes for a name: no keyword, and nothing that starts like a number with an exponent.
_PORTABLE = (
    r"(?!(?:network|variable|probability|property|type|discrete|default|table)\Z|\d+[eE][-\d])"
    r"\d*[A-Za-z_][A-Za-z0-9_.%-]*"
)
_BIF = Capabilities(
    "BIF",
    kept=(),
    node=r'[^"\r]*',
    portable_node=_PORTABLE,
    portable_state=rf"-?[0-9]+|{_PORTABLE}",
)


class _Block(NamedTuple):
    head: re.Match[str]
    statements: list[re.Match[str]]


def parse_bif(text: str) -> Network:
    """Build a network from the text of a BIF file."""
    try:
        return _Reader(text, in_bulk=True).network()
    except TooLargeError:
        raise
    except Error:  # row by row is slower, but takes any names and finds the line of a fault
        return _Reader(text, in_bulk=False).network()


class _Reader:
    def __init__(self, text: str, in_bulk: bool) -> None:
        self.scanner, self.in_bulk = Scanner(text, _COMMENT, "//", "/*"), in_bulk
        self.builder = NetworkBuilder(text, self.scanner.line_of)

    def network(self) -> Network:
        blocks = []
        while not self.scanner.finished:
            kind = self.expect(_BLOCK, "'variable' or 'probability'")[1].lower()
            head = self.expect(_HEAD, "a name and '{'")
            if kind == "variable":
                self.variable(head)
            elif kind == "network":
                self.body(_PROPERTY, "a property or '}'")
            elif self.in_bulk and (rows := self.scanner.accept(_PLAIN_ROWS)):
                blocks.append(_Block(head, [rows]))
            else:
                blocks.append(_Block(head, self.body(_STATEMENT, "a row or '}'")))
        for block in blocks:  # only now, as a child may be declared before its parents
            with self.builder.at(block.head.start()):
                self.probability(block)
        return self.builder.network()

    def expect(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        """Move past the pattern, or name the slip that stands in its way."""
        if found := self.scanner.accept(pattern):
            return found
        if found := self.scanner.accept(_UNCLOSED):
            fault = "this comment is never closed; end it with */"
        elif pattern is _CLOSE and (found := self.scanner.accept(_UNENDED)):
            fault = _NO_SEMICOLON
        else:
            return self.scanner.expect(pattern, what)
        raise self.scanner.locate(ModelError(fault), found.start())

    def body(self, pattern: re.Pattern[str], what: str) -> list[re.Match[str]]:
        """Read the statements up to a closing brace, passing over properties."""
        statements = []
        while True:
            if statement := self.scanner.accept(pattern):
                statements.append(statement)
            elif not self.scanner.accept(_PROPERTY):
                self.expect(_CLOSE, what)
                return statements

    def variable(self, head: re.Match[str]) -> None:
        name = head[1].strip().strip('"')
        types = self.body(_TYPE, f"'type discrete [N] {{...}}' or '}}' for {name}")
        with self.builder.at(head.start()):
            if len(types) != 1:
                raise ModelError(f"{name} needs exactly one 'type discrete' line; mend it")
            states = _names(types[0][2], count := int(types[0][1]))
            if len(states) != count:
                raise ModelError(
                    f"{name} should have {count} states but lists {len(states)}; mend it"
                )
            self.builder.declare(name, states, head.start())
        if _OBSERVED.search(self.scanner.text, head.end(), self.scanner.position):
            self.builder.warn(SAVED_FINDINGS, name)

    def probability(self, block: _Block) -> None:
        inside = block.head[1].strip().removeprefix("(").removesuffix(")")
        child, bar, rest = inside.partition("|")
        family = [child.strip(), *([name.strip() for name in rest.split(",")] if bar else [])]
        if not all(name in self.builder for name in family):  # bare names may hold spaces
            family = [word.strip('"') for word in _MEMBER.findall(inside)]
        draft = self.builder.define(family, block.head.start())
        if not block.statements and not family[1:]:
            return  # a root with no prior
        is_bulk = block.statements and block.statements[0].re is _PLAIN_ROWS
        draft.arguments["table"] = (self.bulk if is_bulk else self.table)(draft, block.statements)

    def bulk(self, draft: NodeDraft, statements: list[re.Match[str]]) -> Array:
        """Read all the rows as one grid of words."""
        *sizes, count = draft.shape
        spaced = statements[0][1].replace(",", " ").replace(")", " ) ").replace(";", " ; ")
        words, rows = spaced.replace("(", " ( ").split(), math.prod(sizes)
        width = len(sizes) + count + 3
        marks = ((0, "("), (len(sizes) + 1, ")"), (width - 1, ";"))
        if len(words) != rows * width or any(words[i::width] != [m] * rows for i, m in marks):
            raise ModelError("the rows are not a grid")
        places = [0] * rows
        for column, parent in enumerate(draft.arguments["parents"], 1):
            states = self.builder[parent].states
            if not states.keys() >= set(labels := words[column::width]):
                raise ModelError("a label is not spelled as its state")
            size = len(states)
            places = [place * size + states[x] for place, x in zip(places, labels, strict=True)]
        columns = (words[column::width] for column in range(width - 1 - count, width - 1))
        table = np.zeros((rows, count))  # a row that is missing then fails to sum to 1
        table[places] = self.builder.numbers([*itertools.chain(*columns)]).reshape(count, -1).T
        return table.reshape(draft.shape)

    def table(self, draft: NodeDraft, statements: list[re.Match[str]]) -> Array:
        table, rows, shape = np.empty(draft.shape), draft.row_places, draft.shape
        parents = {name: self.builder[name].states for name in draft.arguments["parents"]}
        wholes: set[str] = set()
        for statement in statements:
            kind, content = statement[1].lower(), statement[2]
            try:
                if kind == "(":
                    label, _, content = content.rpartition(")")
                    index = _row_index(label, parents)
                    if index in rows or "table" in wholes:
                        raise ModelError(f"the row ({label}) is given twice; keep one")
                    rows[index] = statement.start()
                    table[index] = self.numbers(content, shape[-1])
                elif wholes or (rows and kind == "table"):
                    raise ModelError("the same rows are given twice; keep one")
                elif kind == "default":
                    # Checked here, as the network never sees a default that no row needs.
                    written, table = table, np.empty(shape)
                    table[...] = self.numbers(content, shape[-1], checked=True)
                    for index in rows:
                        table[index] = written[index]
                else:  # the child is the slowest index
                    flat = self.numbers(content, table.size).reshape(-1, *shape[:-1])
                    table = np.moveaxis(flat, 0, -1)
            except Error as error:
                fault = ModelError(_NO_SEMICOLON) if _RUN_ON.search(statement[0]) else error
                fault.under(context=f"in the table of {draft.name}")
                raise self.scanner.locate(fault, statement.start()) from None
            wholes |= {kind} - {"("}
        if not wholes and len(rows) < math.prod(shape[:-1]):
            index = next(index for index in np.ndindex(*shape[:-1]) if index not in rows)
            missing = Parents({n: tuple(states) for n, states in parents.items()}).combination(
                index
            )
            advice = "add that row, or a 'default' row"
            if _FUNCTION.search(self.scanner.text):
                advice = "write out every row, as none is derived from a 'function' property"
            raise ModelError(
                f"in the table of {draft.name}, no row covers {missing or 'the node'}; {advice}"
            )
        return table

    def numbers(self, text: str, count: int, checked: bool = False) -> Array:
        words = text.replace(",", " ").split()
        if len(words) != count:
            raise ModelError(f"the row has {counted(len(words), 'number')}; it needs {count:,}")
        return self.builder.numbers(words, checked)


def _names(text: str, count: int) -> list[str]:
    """Split names at commas and spaces; or at commas alone, if that gives as many as expected."""
    if '"' not in text and len(names := text.split(",")) == count:
        return [name.strip() for name in names]
    return [word.strip('"') for word in _WORD.findall(text)]


def _row_index(label: str, parents: dict[str, Names]) -> tuple[int, ...]:
    names = _names(label, len(parents))
    if len(names) != len(parents):
        raise ModelError(f"the row {shown(label)} needs one state for each of its parents; mend it")
    return tuple(
        states[match(name, states, f"a state of {parent}", ModelError)]
        for name, (parent, states) in zip(names, parents.items(), strict=True)
    )


def dump_bif(network: Network) -> str:
    """Write a network as a BIF file, with a label on every row."""
    nodes = exportable_nodes(network, _BIF)
    lines, states = ["network unknown {", "}"], {}
    for node in nodes:
        states[node.name] = names = list(map(_word, node.states))
        lines += [f"variable {_word(node.name)} {{"]
        lines += [f"  type discrete [ {len(names)} ] {{ {', '.join(names)} }};", "}"]
    for node in nodes:
        given = f" | {', '.join(map(_word, node.parents))}" if node.parents else ""
        combinations = itertools.product(*[states[parent] for parent in node.parents])
        labels = [f"({', '.join(names)})" if names else "table" for names in combinations]
        lines.append(f"probability ( {_word(node.name)}{given} ) {{")
        lines += map("  {} {};".format, labels, row_texts(node.table, ", "))
        lines.append("}")
    return "\n".join(lines) + "\n"


def _word(name: str) -> str:
    if '"' in name or "\r" in name:
        raise ModelError(f"BIF cannot hold the name {shown(name)}; rename it, or write .yaml")
    return name if _BARE.fullmatch(name) else f'"{name}"'
