"""Curves and intervals, against editing the network and computing again."""

import itertools
import math
import random
from pathlib import Path

import numpy as np
import pytest

import bayesnet_odds as bo
from tests.models import EXAMPLES, burglary, every_kind, star
from tests.oracle import close, possible_puzzles


def with_nodes(case, *nodes, **constants):
    changed = {node.name: node for node in nodes}
    nodes = [changed.get(node.name, node) for node in case.network.nodes]
    return case.replace(network=bo.Network(nodes, {**case.network.constants, **constants}))


def edited(case, entry, x):
    """The weight with one cell of a table at x, and the rest of its row in proportion."""
    node = case.network[entry.node]
    table, state = node.table.copy(), node.states.index(entry.state)
    row = table[tuple(case.network[p].states.index(entry.condition[p][0]) for p in node.parents)]
    row[state] = 0
    rest = row if row.any() else np.arange(len(row)) != state
    row[:] = (1 - x) * rest / rest.sum()
    row[state] = x
    return bo.decompose(with_nodes(case, node.replace(table=table))).weight


@pytest.mark.parametrize("tiny", [0, 0.3])
def test_curves_and_tipping_points_match_an_edited_network(tiny):
    rng, tipped = random.Random(0), 0
    for puzzle in possible_puzzles(70, tiny=tiny):
        case, threshold = puzzle.case(), rng.choice([1, 2, 0.5])
        entries = bo.sensitivity(case, threshold=threshold).entries
        counts = [(len(puzzle.rows[n]), len(states)) for n, states in puzzle.states.items()]
        assert len(entries) == sum(rows * (k if k > 2 else k - 1) for rows, k in counts)
        assert [e.swing for e in entries] == sorted((e.swing for e in entries), reverse=True)
        for entry in {*entries[:3], *rng.sample(entries, min(3, len(entries)))}:
            x = rng.uniform(0.01, 0.99)
            assert entry.weight_at(x) == close(edited(case, entry, x))
            grid = np.linspace(0.001, 0.999, 500)
            heights = entry.weights(grid) - math.log10(threshold)
            crossings = grid[1:][(heights[1:] * heights[:-1] < 0) & (np.abs(heights[1:]) > 1e-9)]
            if entry.tipping is not None and 1e-300 < entry.tipping < 1 - 1e-6:
                tipped += 1
                assert edited(case, entry, entry.tipping) == close(math.log10(threshold))
            for crossing in crossings:
                assert abs(entry.tipping - entry.value) <= abs(crossing - entry.value) + 0.003
    assert tipped > 20


def test_low_and_high_are_the_extremes_even_where_the_curve_turns():
    turns = 0
    for puzzle in possible_puzzles(120):
        for entry in bo.sensitivity(puzzle.case(), spread=20).entries[:6]:
            if not 0 < entry.value < 1:
                assert entry.span in ((0, 0.001), (0.999, 1))
                x = np.linspace(*entry.span, 2001)
            else:
                odds = entry.value / (1 - entry.value) * np.geomspace(1 / 20, 20, 2001)
                x = odds / (1 + odds)
            weights = entry.weights(x)
            assert [entry.low, entry.high] == pytest.approx([min(weights), max(weights)], abs=1e-5)
            turns += entry.high > max(weights[[0, -1]]) + 1e-4
    assert turns


def test_an_entry_is_a_number_as_it_was_written():
    case = burglary()
    entries = bo.sensitivity(case).entries
    assert (len(entries), entries[0].row, entries[0].value) == (10, "else", 0.001)
    rows = {"Burglary=yes": 0.94, "else": {"no": 0.9}}
    case = with_nodes(case, case.network["Alarm"].replace(table=rows))
    (entry,) = [entry for entry in bo.sensitivity(case).entries if entry.row]
    assert (entry.state, entry.condition["Earthquake"]) == ("no", ("yes", "no"))
    moved = case.network["Alarm"].replace(table=rows | {"else": {"no": 0.6}})
    assert entry.weight_at(0.6) == close(bo.decompose(with_nodes(case, moved)).weight)


def test_strengths_likelihoods_and_constants_are_entries():
    case = every_kind()
    found = {(e.node, *e.condition): e for e in bo.sensitivity(case, threshold=3000).entries}
    sign, tip = case.network["Sign"], case.network["Tip"]
    edits = {
        ("Sign", "Other"): lambda x: with_nodes(
            case, sign.replace(noisy_or={**sign.written, "Other=yes": x})
        ),
        ("Tip", "H"): lambda x: with_nodes(
            case, tip.replace(likelihood={**tip.written, "H=yes": x})
        ),
        ("slip",): lambda x: with_nodes(case, slip=x),
    }
    for key, edit in edits.items():
        entry = found[key]
        assert entry.weight_at(0.3) == close(bo.decompose(edit(0.3)).weight)
        ends = sorted(bo.decompose(edit(x)).weight for x in entry.span)
        assert [entry.low, entry.high] == close(ends)
        if key[0] != "Sign":
            assert bo.decompose(edit(entry.tipping)).weight == close(math.log10(3000))
    assert found["Tip", "H"].span == (2, 8)


def swabs(sample_size=None):
    """The example, with a plain 5% in place of its counts."""
    case = bo.read_case(EXAMPLES / "swabs.yaml")
    sized = [case.network[name].replace(sample_size=sample_size) for name in ("Handle", "Blade")]
    return with_nodes(case, *sized, transfer="5%")


def test_rows_that_share_a_constant_move_together():
    entry = bo.sensitivity(swabs(), threshold=10).entries[0]
    rest = 0.8 * 0.4 * 0.4 / 0.999
    assert (entry.node, entry.tipping) == ("transfer", pytest.approx(math.sqrt(rest / 10)))
    assert entry.low == close(math.log10(rest / (2 / 21) ** 2))


def test_a_small_error_rate_undoes_an_exclusion():
    entry = bo.sensitivity(star([(0, 0.5), (0.9, 0.3)])).entries[0]
    assert (entry.low, entry.high) == (-math.inf, close(math.log10(0.001 / 0.5 * 3)))


@pytest.mark.parametrize("prior", [0, 1, None])
def test_the_prior_of_a_root_hypothesis_moves_nothing(prior):
    entries = bo.sensitivity(star([(0.9, 0.3)], prior=prior)).entries
    assert entries[0].weight_at(0.1) == close(math.log10(9))
    for entry in entries[2:]:
        assert [entry.weight_at(0), entry.low, entry.high] == close([math.log10(3)] * 3)
        assert entry.tipping is None


def test_intervals_match_a_plain_loop():
    case, rng = burglary(), np.random.default_rng(1)
    sizes = {"Alarm": 3000, "JohnCalls": 200}
    case = with_nodes(case, *[case.network[n].replace(sample_size=k) for n, k in sizes.items()])
    samples = []
    for extra in [0, 1] * 1000:
        nodes = [
            case.network[name].replace(
                table={
                    key: rng.beta(k * float(p) + extra, k * (1 - float(p)) + extra)
                    for key, p in case.network[name].written.items()
                }
            )
            for name, k in sizes.items()
        ]
        result = bo.decompose(with_nodes(case, *nodes))
        samples.append([result.weight, *(step.weight for step in result.steps)])
    found = bo.uncertainty(case, level="80%", draws=20_000)
    ends = itertools.chain(*[(part.low, part.high) for part in (found, *found.steps)])
    assert list(ends) == pytest.approx(np.quantile(samples, [0.1, 0.9], axis=0).T.ravel(), abs=0.02)
    assert found.covered == ["Alarm", "JohnCalls"]
    assert found == bo.uncertainty(case, level=0.8, draws=20_000)


def test_a_constant_is_drawn_once_for_all_its_rows():
    rng, extra = np.random.default_rng(0), np.arange(10**5) % 2
    a, b, transfer = (rng.beta(60 * p + extra, 60 * (1 - p) + extra) for p in (0.8, 0.4, 0.05))
    wanted = np.quantile(np.log10(a * b / transfer**2 * 0.4 / 0.999), [0.05, 0.95])
    found = bo.uncertainty(swabs(sample_size=60), draws=20_000)
    assert [found.low, found.high] == pytest.approx(wanted, abs=0.04)


def test_an_exclusion_stands_only_where_it_is_exact():
    case = star([(0.5, 1e-6), (0, 0.5), (0.5, 0.1)])
    counted = [node.replace(sample_size=5) for node in case.network.nodes]
    found = bo.uncertainty(with_nodes(case, *counted))
    assert (found.low, math.isfinite(found.high)) == (-math.inf, True)
    found = bo.uncertainty(with_nodes(case, *counted[:2], counted[3]))
    assert math.isfinite(found.steps[0].high)
    assert [found.high, found.steps[1].low, found.steps[2].low] == [-math.inf, -math.inf, None]


def test_with_no_sample_size_it_says_what_to_add():
    found = bo.uncertainty(burglary())
    assert (found.low, found.covered) == (None, [])
    assert "Add sample_size" in str(found).replace("\n ", "")


def test_the_charts_show_the_numbers(run, tmp_path):
    paths = [tmp_path / name for name in ("a.svg", "b.svg", "c.pdf")]
    done = run(
        "sensitivity",
        EXAMPLES / "swabs.yaml",
        "-o",
        paths[0],
        "--curve",
        paths[1],
        "--level",
        "0.5",
    )
    assert "50% interval" in done.stdout
    # At half the odds the mean is 1/43, and 0.128 / (m (22 m + 1) / 23) is 83.8.
    assert "×83.8<" in paths[0].read_text("utf-8")
    assert "now 0.0455<" in paths[1].read_text("utf-8")
    run("occam", EXAMPLES / "coin.yaml", "-o", paths[2])
    assert paths[2].read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(("value", "tipping"), [(0.45, 0.2), (0.55, 0.8)])
def test_a_constant_whose_curve_turns(value, tipping):
    """The factor is x (1 - x) / 0.16: it peaks at 1/2, and is 1 at 0.2 and at 0.8."""
    leaves = [bo.Node("A", parents="H", table={"H=yes": "x", "else": 0.4})]
    leaves.append(bo.Node("B", parents="H", table={"H=yes": {"no": "x"}, "else": 0.4}))
    network = bo.Network([bo.Node("H"), *leaves], {"x": value})
    entries = bo.sensitivity(bo.Case(network, "H=yes", evidence={"A": True, "B": True})).entries
    (entry,) = [entry for entry in entries if entry.state is None]
    assert (entry.high, entry.tipping) == close((math.log10(0.25 / 0.16), tipping))


def test_constants_move_nothing_where_there_are_no_findings():
    case = bo.read_case(Path(__file__).parents[2] / "examples/trial.yaml").replace(evidence={})
    assert {(entry.low, entry.high) for entry in bo.sensitivity(case).entries} == {(0, 0)}
