"""The formats of network files. A new format is a module, and a line in `FORMATS`."""

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any, NamedTuple

from bayesnet_odds.errors import Error, ModelError
from bayesnet_odds.formats.native import json_text, yaml_text
from bayesnet_odds.formats.paths import PathLike, by_extension
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.network import Network


class Format(NamedTuple):
    """How to turn a file's text into a network, and back if there is a writer.

    A format that `holds_case` reads and writes a document of ours, in place of a network. An
    influence diagram is read as a case with actions.
    """

    name: str
    extensions: tuple[str, ...]
    read: Callable[[str], Any]
    write: Callable[[Any], str] | None = None
    holds_case: bool = False


def _foreign(module: str, function: str) -> Callable[[Any], Any]:
    """Stand in for a reader or a writer, whose module is imported only for a file that needs it."""
    return lambda value: getattr(import_module(f"{__package__}.foreign.{module}"), function)(value)


def _parse_xml(text: str) -> Network | Case:
    """Go by the root element, as both formats are found under either extension."""
    from bayesnet_odds.formats.foreign import genie, xmlbif
    from bayesnet_odds.formats.foreign.builder import NetworkBuilder
    from bayesnet_odds.formats.foreign.xml_tree import read_tree

    root = read_tree(text)
    if root.tag not in ("bif", "smile"):
        raise ModelError("this XML is neither XMLBIF nor GeNIe's; save the network as one of them")
    build = xmlbif.network_from if root.tag == "bif" else genie.network_from
    return build(root, NetworkBuilder(text, int))


FORMATS = [
    Format("YAML", (".yaml", ".yml"), yaml_text.load_yaml, yaml_text.dump_yaml, holds_case=True),
    Format("JSON", (".json",), json_text.load_json, json_text.dump_json, holds_case=True),
    Format("BIF", (".bif",), _foreign("bif", "parse_bif"), _foreign("bif", "dump_bif")),
    Format("HUGIN", (".net",), _foreign("hugin", "parse_net"), _foreign("hugin", "dump_net")),
    Format("HUGIN class", (".oobn",), _foreign("hugin", "parse_net")),
    Format("GeNIe", (".xdsl",), _parse_xml, _foreign("genie", "dump_xdsl")),
    Format("XMLBIF", (".xml", ".bifxml", ".xmlbif", ".xbif"), _parse_xml),
    Format("Netica", (".dne", ".dnet"), _foreign("netica", "parse_dne")),
    Format("UAI", (".uai",), _foreign("uai", "parse_uai")),
]


def readable_format(path: PathLike) -> Format:
    """Return the format that a path's extension names."""
    return _choose(path, FORMATS, ModelError)


def writable_format(path: PathLike, has_case: bool = False) -> Format:
    """Return the format in which to write a path, or refuse one that will not do."""
    return _choose(path, [f for f in FORMATS if f.write and (f.holds_case or not has_case)], Error)


def _choose(path: PathLike, formats: Iterable[Format], error: type[Error]) -> Format:
    return by_extension(path, {ending: f for f in formats for ending in f.extensions}, error)
