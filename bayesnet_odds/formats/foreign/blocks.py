"""The grammar that HUGIN and Netica share: ``head { key = value; head { ... } }``."""

import re
from typing import NamedTuple

from bayesnet_odds.errors import ModelError
from bayesnet_odds.formats.foreign.scanner import Scanner
from bayesnet_odds.formats.safe_io import MOST_DEPTH, too_deep

STRING = r'"(?:[^"\\]++|\\[\s\S])*+"'
_FIELD = re.compile(
    rf'([^\s=;{{}}()"]++)\s*+=((?:[^;{{}}"=]++|{STRING}|(?<=[<>!=])=|=(?==))*+)([;{{])\s*+'
)
_HEAD = re.compile(rf'((?:[^{{}};=()"]++|\([^(){{}}]*+\)|{STRING})++)\{{')
_CLOSE = re.compile(r"\}\s*+;?")
_WORD = re.compile(rf'{STRING}|[^\s(),"]+')
_ESCAPE = re.compile(r"\\(\n[ \t]*|.)")
_VITAL = {"data", "probs", "functable", "states", "parents", "levels", "experience", "numcases"}


class Block(NamedTuple):
    """`fields` maps each key, in lower case, to its value as written and its position."""

    head: str
    position: int
    fields: dict[str, tuple[str, int]]
    blocks: list["Block"]

    def words(self, key: str) -> list[str]:
        """Return the names and strings of a field, if there is one."""
        return words(self.fields[key][0]) if key in self.fields else []

    def text(self, key: str) -> str:
        return "".join(self.words(key)) if key in self.fields else ""


def words(text: str) -> list[str]:
    return [
        word
        if word[0] != '"'
        else _ESCAPE.sub(_unescaped, word[1:-1])
        if "\\" in word
        else word[1:-1]
        for word in _WORD.findall(text)
    ]


def _unescaped(escape: re.Match[str]) -> str:
    return {"n": "\n", "t": "\t", "r": ""}.get(escape[1], escape[1].strip())


def read_blocks(scanner: Scanner, head: str = "", position: int = 0, depth: int = 0) -> Block:
    """Read up to the closing brace or, at the top, to the end of the file."""
    if depth > MOST_DEPTH:
        raise scanner.locate(too_deep(), position)
    block = Block(head.strip(), position, {}, [])
    while depth or not scanner.finished:
        # Fields are most of a file, so their pattern takes the space after them in the same match.
        if depth and (found := _FIELD.match(scanner.text, scanner.position)):
            scanner.position = found.end()
            if found[3] == "{":  # a value with fields of its own, such as a font
                read_blocks(scanner, found[2], found.start(), depth + 1)
            elif (key := found[1].lower()) in block.fields and key in _VITAL:
                raise scanner.locate(ModelError(f"{found[1]} comes twice; keep one"), found.start())
            else:
                block.fields[key] = found[2], found.start()
        elif depth and scanner.accept(_CLOSE):
            break
        else:
            found = scanner.expect(_HEAD, "'key = value;' or '}'" if depth else "a name and '{'")
            block.blocks.append(read_blocks(scanner, found[1], found.start(), depth + 1))
    return block
