"""XML as a tree whose elements know their lines. No entity is expanded, and nothing is fetched."""

import re
from dataclasses import dataclass, field
from typing import Any

from bayesnet_odds.errors import Error, ModelError
from bayesnet_odds.formats.safe_io import MOST_DEPTH, too_deep

# Old files write it in capitals, or after blanks. The text is decoded already.
_DECLARATION = re.compile(r"\A\s*<\?xml\s[^>]*>", re.IGNORECASE)


@dataclass(slots=True)
class Element:
    """The tag and the attributes' names are in lower case, without any namespace.

    The root's `preamble` holds the comments before it, where some programs sign their files.
    """

    tag: str
    attributes: dict[str, str]
    line: int
    children: list["Element"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)
    preamble: str = ""

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def all(self, *tags: str) -> list["Element"]:
        return [child for child in self.children if child.tag in tags]

    def texts(self, *tags: str) -> list[str]:
        return [child.text for child in self.all(*tags)]

    def one(self, tag: str) -> str:
        """Return the text of the child with a tag, which may be absent but not repeated."""
        first, *others = self.all(tag) or [self]
        if others:
            raise ModelError(f"<{tag}> comes twice; keep one").at(None, others[0].line)
        return "" if first is self else first.text


class _Builder:
    def __init__(self) -> None:
        self.open = [Element("", {}, 0)]
        self.expat: Any = None
        self.comments: list[str] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if len(self.open) > MOST_DEPTH:
            raise too_deep().at(None, self.expat.CurrentLineNumber)
        named = {key.lower(): value for key, value in attributes.items()}
        element = Element(tag.rpartition("}")[2].lower(), named, self.expat.CurrentLineNumber)
        self.open[-1].children.append(element)
        self.open.append(element)

    def data(self, text: str) -> None:
        self.open[-1].pieces.append(text)

    def comment(self, text: str) -> None:
        if not self.open[0].children:
            self.comments.append(text)

    def end(self, tag: str) -> None:
        self.open.pop()


def read_tree(text: str) -> Element:
    """Return the root of an XML text."""
    from defusedxml import DefusedXmlException, ElementTree

    builder = _Builder()
    parser = ElementTree.DefusedXMLParser(target=builder)
    builder.expat = parser.parser
    fault: Error
    try:
        parser.feed(_DECLARATION.sub(lambda found: "\n" * found[0].count("\n"), text))
        parser.close()
    except DefusedXmlException:
        fault = ModelError("the file declares an entity, which is never expanded; write it out")
    except ElementTree.ParseError as error:
        cause = str(error).partition(":")[0]
        is_cut = cause in ("no element found", "unclosed token")
        advice = "it is empty or cut off, so get a whole copy" if is_cut else "mend it"
        fault = ModelError(f"the file is not XML here ({cause}); {advice}")
    else:
        root = builder.open[0].children[0]
        root.preamble = "\n".join(builder.comments)
        return root
    raise fault.at(None, builder.expat.CurrentLineNumber)
