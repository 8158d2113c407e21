"""The format of the UAI inference competitions: a list of numbers, with no names.

After the word BAYES come the number of variables, the states of each, the number of tables, the
scope of each table with the child last, and then each table with the child as its fastest index.
"""

import itertools
import math
import re

from bayesnet_odds.errors import ModelError
from bayesnet_odds.formats.foreign.builder import NetworkBuilder, NodeDraft
from bayesnet_odds.model.names import shown
from bayesnet_odds.model.network import Network

_COMMENT = re.compile(r"#[^\n]*")
_WORD = re.compile(r"\S+")


def parse_uai(text: str) -> Network:
    """Build a network from the text of a UAI file, with nodes x0, x1, ... and states 0, 1, ..."""
    return _Reader(_COMMENT.sub("", text)).network()


class _Reader:
    """Reads word by word. A place is the number of a word."""

    def __init__(self, text: str) -> None:
        self.text, self.words, self.place = text, text.split(), 0
        self.builder = NetworkBuilder(text, self.line_of)
        self.states = 0  # of all the variables so far

    def line_of(self, place: int) -> int:
        word = next(itertools.islice(_WORD.finditer(self.text), place, None), None)
        return 1 + self.text.count("\n", 0, word.start() if word else len(self.text.rstrip()))

    def network(self) -> Network:
        self.kind()
        count = self.number("the number of variables")
        for variable in range(count):
            self.variable(f"x{variable}")
        with self.builder.at(self.place):
            if (tables := self.number("the number of tables")) != count:
                raise ModelError(
                    f"there are {tables:,} tables for {count:,} variables; give each one"
                )
        for draft in [self.scope() for _ in range(count)]:
            self.table(draft)
        with self.builder.at(self.place):
            if self.place < len(self.words):
                raise ModelError(
                    f"{shown(self.words[self.place])} follows the last table; remove it"
                )
        return self.builder.network()

    def kind(self) -> None:
        with self.builder.at(self.place):
            (word,) = self.take(1, "the word BAYES")
            if word.upper() == "MARKOV":
                raise ModelError(
                    "this is a MARKOV network, which has no arrows; only a BAYES file can be read"
                )
            if word.upper() != "BAYES":
                raise ModelError(f"the file starts with {shown(word)}; it must start with BAYES")

    def variable(self, name: str) -> None:
        place = self.place
        with self.builder.at(place):
            size = self.number(f"the number of states of {name}")
            self.states += size
            if self.states > len(self.words):  # each state needs a number in a table
                raise ModelError(
                    f"the file is too short for {name} to have {size:,} states; mend it"
                )
            self.builder.declare(name, list(map(str, range(size))), place)

    def scope(self) -> NodeDraft:
        place = self.place
        with self.builder.at(place):
            size = self.number("the number of variables in a table")
            if not size:
                raise ModelError("this table is over no variables; remove it")
            *parents, child = [f"x{self.number('a variable of a table')}" for _ in range(size)]
            for name in (*parents, child):
                if name not in self.builder:
                    last = len(self.builder) - 1
                    raise ModelError(f"there is no variable {name[1:]}; number them 0 to {last}")
            return self.builder.define([child, *parents], place)

    def table(self, draft: NodeDraft) -> None:
        draft.table_place = self.place
        with self.builder.at(self.place):
            size, need = (
                self.number(f"the size of the table of {draft.name}"),
                math.prod(draft.shape),
            )
            if size != need:
                raise ModelError(
                    f"the table of {draft.name} has {size:,} numbers; it needs {need:,}"
                )
            words = self.take(size, f"the rest of the table of {draft.name}")
            draft.arguments["table"] = self.builder.table(draft, words)

    def number(self, what: str) -> int:
        with self.builder.at(self.place):
            (word,) = self.take(1, what)
            if not (word.isascii() and word.isdigit() and len(word) < 19):
                raise ModelError(f"{shown(word)} should be {what}; write a whole number")
        return int(word)

    def take(self, count: int, what: str) -> list[str]:
        words = self.words[self.place : self.place + count]
        if len(words) < count:
            raise ModelError(f"the file ends before {what}; get a whole copy of it")
        self.place += count
        return words
