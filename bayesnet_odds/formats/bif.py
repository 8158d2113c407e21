"""Read the Bayesian Interchange Format, as bnlearn, JavaBayes, aGrUM and pgmpy write it."""

import math
import re
from dataclasses import dataclass, field

import numpy as np

from bayesnet_odds.formats.scanner import Scanner
from bayesnet_odds.model.errors import Error, ModelError
from bayesnet_odds.model.frozen import Array
from bayesnet_odds.model.names import Names, counted, match, shown
from bayesnet_odds.model.network import Network
from bayesnet_odds.model.node import Node
from bayesnet_odds.model.regions import Parents
from bayesnet_odds.model.rows import parse_entry
from bayesnet_odds.model.tables import count_entries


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
_TINY = re.compile(r"-\d{3}")


@dataclass
class _Variable:
    position: int
    states: Names
    parents: list[str] = field(default_factory=list)
    table: Array | None = None
    table_position: int = 0
    row_positions: dict[tuple[int, ...], int] = field(default_factory=dict)


@dataclass
class _Block:
    head: re.Match[str]
    statements: list[re.Match[str]]


def parse_bif(text: str) -> Network:
    """Build a network from the text of a BIF file."""
    return _Reader(text).network()


class _Reader:
    def __init__(self, text: str) -> None:
        self.scanner = Scanner(text, _COMMENT)
        self.variables: dict[str, _Variable] = {}
        self.entries = 0
        # float() would quietly turn a number below the range of a double into 0.
        self.is_plain = not _TINY.search(text) and "0" * 200 not in text

    def network(self) -> Network:
        blocks = []
        while not self.scanner.finished:
            kind = self.expect(_BLOCK, "'variable' or 'probability'")[1].lower()
            head = self.expect(_HEAD, "a name and '{'")
            if kind == "variable":
                self.variable(head)
            elif kind == "probability":
                blocks.append(_Block(head, self.body(_STATEMENT, "a row or '}'")))
            else:
                self.body(_PROPERTY, "a property or '}'")
        names = Names(self.variables)
        for block in blocks:  # only now, as a child may be declared before its parents
            try:
                self.probability(block, names)
            except Error as error:
                raise (
                    error if error.line else self.scanner.locate(error, block.head.start())
                ) from None
        try:
            return Network([self.node(name) for name in names])
        except Error as error:
            raise self.scanner.locate(error, self.position_of(error)) from None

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
        states = _names(types[0][2], int(types[0][1])) if types else []
        if name in self.variables:
            fault = "is declared twice; keep one"
        elif len(types) != 1:
            fault = "needs exactly one 'type discrete' line; mend it"
        elif len(states) != int(types[0][1]) or len(set(states)) != len(states):
            fault = (
                f"should have {types[0][1]} different states but lists {len(set(states))}; mend it"
            )
        else:
            self.variables[name] = _Variable(head.start(), Names(states))
            return
        raise self.scanner.locate(ModelError(f"the variable {name} {fault}"), head.start())

    def probability(self, block: _Block, names: Names) -> None:
        inside = block.head[1].strip().removeprefix("(").removesuffix(")")
        words = [word.strip('"') for word in _MEMBER.findall(inside)]
        child, bar, rest = inside.partition("|")
        if child.strip() in names:  # so that bare names may hold spaces
            listed = [name.strip() for name in rest.split(",")] if bar else []
            words = [child.strip(), *listed] if all(name in names for name in listed) else words
        name, *parents = [match(w, names, "a declared variable", ModelError) for w in words or [""]]
        variable = self.variables[name]
        if variable.table is not None:
            raise ModelError(f"{name} has two probability blocks; keep one")
        variable.parents, variable.table_position = parents, block.head.start()
        shape = [len(self.variables[member].states) for member in (*parents, name)]
        self.entries = count_entries(name, shape, self.entries)
        try:
            variable.table = self.table(variable, block.statements, shape)
        except Error as error:
            raise error.under(context=f"in the table of {name}") from None

    def table(
        self, variable: _Variable, statements: list[re.Match[str]], shape: list[int]
    ) -> Array:
        table = np.empty(shape)
        rows = variable.row_positions
        wholes: set[str] = set()
        parent_states = [self.variables[parent].states for parent in variable.parents]
        labelled = []
        for statement in statements:
            kind, content = statement[1].lower(), statement[2]
            try:
                if kind == "(":
                    label, _, content = content.rpartition(")")
                    index = _row_index(label, variable.parents, parent_states)
                    if index in rows or "table" in wholes:
                        raise ModelError(f"the row ({label}) is given twice; keep one")
                    rows[index] = statement.start()
                    labelled.append(self.numbers(content, shape[-1]))
                elif wholes or (rows and kind == "table"):
                    raise ModelError("the same rows are given twice; keep one")
                elif kind == "default":
                    # Checked here, as the network never sees a default that no row needs.
                    table[...] = self.numbers(content, shape[-1], checked=True)
                else:  # the child is the slowest index
                    flat = np.reshape(self.numbers(content, table.size), (shape[-1], *shape[:-1]))
                    table = np.moveaxis(flat, 0, -1)
            except Error as error:
                fault = ModelError(_NO_SEMICOLON) if _RUN_ON.search(statement[0]) else error
                raise self.scanner.locate(fault, statement.start()) from None
            wholes |= {kind} - {"("}
        if not wholes and len(rows) < math.prod(shape[:-1]):
            index = next(index for index in np.ndindex(*shape[:-1]) if index not in rows)
            parents = Parents(dict(zip(variable.parents, map(tuple, parent_states), strict=True)))
            advice = "add that row, or a 'default' row"
            if _FUNCTION.search(self.scanner.text):
                advice = "write out every row, as none is derived from a 'function' property"
            raise ModelError(f"no row covers {parents.combination(index) or 'the node'}; {advice}")
        if rows:
            table[tuple(np.array(list(rows), dtype=int).T)] = labelled
        return table

    def numbers(self, text: str, count: int, checked: bool = False) -> list[float]:
        words = text.replace(",", " ").split()
        if len(words) != count:
            raise ModelError(f"the row has {counted(len(words), 'number')}; it needs {count:,}")
        try:
            return list(map(float if self.is_plain and not checked else parse_entry, words))
        except ValueError:
            return list(map(parse_entry, words))

    def node(self, name: str) -> Node:
        variable = self.variables[name]
        if variable.table is None:
            raise ModelError(f"{name} has no probability block; add one", "nodes", name)
        return Node(name, list(variable.states), parents=variable.parents, table=variable.table)

    def position_of(self, error: Error) -> int:
        """Find the text that an error from the model is about."""
        _, name, key, *index = (*error.keys, None, None, None)[: max(3, len(error.keys))]
        if name not in self.variables:
            return 0
        variable = self.variables[str(name)]
        if key not in ("table", "parents"):
            return variable.position
        rows: dict[object, int] = dict(variable.row_positions.items())
        return rows.get(tuple(index), variable.table_position)


def _names(text: str, count: int) -> list[str]:
    """Split names at commas and spaces; or at commas alone, if that gives as many as expected."""
    if '"' not in text and len(names := text.split(",")) == count:
        return [name.strip() for name in names]
    return [word.strip('"') for word in _WORD.findall(text)]


def _row_index(label: str, parents: list[str], states: list[Names]) -> tuple[int, ...]:
    names = _names(label, len(parents))
    if len(names) != len(parents):
        raise ModelError(f"the row {shown(label)} needs one state for each of its parents; mend it")
    try:
        return tuple(map(Names.__getitem__, states, names))
    except KeyError:
        return tuple(
            known[match(name, known, f"a state of {parent}", ModelError)]
            for name, parent, known in zip(names, parents, states, strict=True)
        )
