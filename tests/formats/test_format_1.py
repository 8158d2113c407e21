"""Files that release 0.1.0 wrote, kept as they were in ``format_1``, still open whole."""

import json
from pathlib import Path

import pytest

import bayesnet_odds as bo
from tests.models import every_kind

FOLDER = Path(__file__).parent / "format_1"


@pytest.mark.parametrize("extension", ["yaml", "json"])
@pytest.mark.parametrize("name", ["every_kind", "odd_names", "fitted"])
def test_nothing_is_lost(tmp_path, name, extension):
    bo.write_case(bo.read_case(FOLDER / f"{name}.{extension}"), tmp_path / "a.json")
    again, stored = (
        path.read_text("utf-8") for path in (tmp_path / "a.json", FOLDER / f"{name}.json")
    )
    assert json.loads(again, parse_float=str, parse_int=str) == json.loads(
        stored, parse_float=str, parse_int=str
    )


def test_they_mean_what_they_meant():
    assert bo.read_case(FOLDER / "every_kind.yaml") == every_kind()
    factor = 1 * (0.75 / 0.2) * (0.25 / 0.8) ** 2 * (0.4375 / 0.3)
    found = bo.decompose(bo.read_case(FOLDER / "odd_names.yaml"))
    assert found.bayes_factor == pytest.approx(factor)


@pytest.mark.parametrize("extension", ["bif", "net", "xdsl"])
def test_other_tools_formats(extension):
    ours, theirs = (bo.read_network(FOLDER / f"odd_names.{e}").nodes for e in ("yaml", extension))
    assert [(n.states, n.table.tolist()) for n in theirs] == [
        (n.states, n.table.tolist()) for n in ours
    ]
