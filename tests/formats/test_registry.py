"""A format needs a reader, perhaps a writer, and one line in the registry."""

import pytest

import bayesnet_odds as bo
from bayesnet_odds.formats import registry


def parse_roots(text):
    return bo.Network([bo.Node(name, table=p) for name, p in map(str.split, text.splitlines())])


def dump_roots(network):
    return "".join(f"{node.name} {node.table[0]}\n" for node in network.nodes)


def test_a_registered_format_is_read_written_and_offered(monkeypatch, tmp_path):
    network, path = parse_roots("A 0.25\nB 0.5"), tmp_path / "a.ROOTS.gz"
    with pytest.raises(bo.Error, match="will not do"):
        bo.write_network(network, path)
    roots = registry.Format("Roots", (".roots",), parse_roots, dump_roots)
    monkeypatch.setattr(registry, "FORMATS", [*registry.FORMATS, roots])
    with pytest.warns(bo.LossWarning, match="not the case's h1"):
        bo.write_case(bo.Case(network, "A=yes"), path)
    assert bo.read_network(path) == network
    with pytest.raises(bo.Error, match=r"\.xdsl or \.roots"):
        bo.write_network(network, tmp_path / "a.dne")
