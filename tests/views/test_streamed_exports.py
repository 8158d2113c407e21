"""JSON and CSV of a sensitivity analysis are written as they go, and say what its entries do."""

import csv
import io
import json
import tracemalloc

import pytest

import bayesnet_odds as bo
from bayesnet_odds.analyses.sensitivity import entries
from bayesnet_odds.formats.native.json_text import dump_json
from bayesnet_odds.views.tables.export import export, export_parts
from tests.analyses.test_budget import wide
from tests.models import EXAMPLES, HOSTILE, every_kind, hostile
from tests.oracle import possible_puzzles


def cases():
    yield every_kind()
    yield bo.read_case(EXAMPLES / "swabs.yaml")
    yield bo.read_case(EXAMPLES / "coin.yaml")
    yield from map(hostile, [*HOSTILE, "100%s", "=1+1"])
    yield from (puzzle.case() for puzzle in possible_puzzles(30))
    reading = bo.Node("X", parents="H", measurement="exponential(1 if H else 2)")
    yield bo.Case(bo.Network([bo.Node("H"), reading]), "H=yes", evidence={"X": 0.3})


def test_json_is_what_the_encoder_writes(monkeypatch):
    monkeypatch.setattr(entries, "_ROWS_AT_ONCE", 7)
    texts = []
    for case in cases():
        result = bo.sensitivity(case).with_intervals(draws=20)
        texts.append(export(result, "json"))
        assert texts[-1] == dump_json(result.to_dict())
    for awkward in ('"entries": []', '"condition": {}', '"high": "inf"', '"state": null'):
        assert any(awkward in text for text in texts)


def test_a_long_csv_has_every_entry_in_order():
    result = bo.sensitivity(wide(10))
    parts = list(export_parts(result, "csv"))
    rows = csv.DictReader(io.StringIO("".join(parts)))
    assert len(parts) > 1
    for row, entry in zip(rows, result.entries, strict=True):
        condition = [f"{node}={state}" for node, (state,) in entry.condition.items()]
        assert (row["node"], row["condition"]) == (entry.node, entry.row or ", ".join(condition))
        numbers = [float(row[key]) for key in ("value", "low", "high")]
        assert numbers == [entry.value, entry.low, entry.high]


@pytest.mark.parametrize("style", ["json", "csv"])
def test_memory_does_not_grow_with_the_text(monkeypatch, style):
    monkeypatch.setattr(entries, "_ROWS_AT_ONCE", 64)
    monkeypatch.setattr(entries, "_MOST_CONDITIONS", 64)
    monkeypatch.setattr("bayesnet_odds.views.tables.export._MOST_CACHED", 64)
    result = bo.sensitivity(wide(13)).with_intervals(draws=2)
    tracemalloc.start()
    try:
        length = sum(map(len, export_parts(result, style)))
        assert tracemalloc.get_traced_memory()[1] < length * 0.7
    finally:
        tracemalloc.stop()


def test_the_command_writes_more_entries_than_fit_in_memory(run, tmp_path, monkeypatch):
    case, path, output = wide(12), tmp_path / "case.json", tmp_path / "entries.json"
    with pytest.raises(bo.TooLargeError, match=r"4,114 entries at once.*iter_rows"):
        bo.sensitivity(case, memory=2**24).to_dict()
    bo.write_case(case, path)
    words = (
        "sensitivity",
        path,
        "--memory",
        "16MiB",
        "--draws",
        10,
        "--format",
        "json",
        "-o",
        output,
    )
    printed = run(*words).stdout
    assert printed == output.read_text()
    assert len(json.loads(printed)["entries"]) == 2**12 + 12 + 6
    monkeypatch.delattr("bayesnet_odds.cli.output.load_json")  # the old result is not parsed
    assert run(*words).exit_code == 0
