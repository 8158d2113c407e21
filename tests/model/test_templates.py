"""Templates, against the same models written out node by node."""

import random

import numpy as np
import pandas as pd
import pytest

import bayesnet_odds as bo

STATES = ["a", "b", "c"]


def random_row(rng):
    row = [rng.random() + 0.05 for _ in STATES]
    return [number / sum(row) for number in row]


@pytest.mark.parametrize("seed", range(8))
def test_nested_and_repeated_instances_are_the_nodes_written_out(seed):
    rng = random.Random(seed)
    days, gains = rng.randint(1, 4), {"Left arm": round(rng.random(), 3), "Right": 0.4}
    start, stay, move = (random_row(rng) for _ in range(3))
    noise, leak = rng.random() / 2, rng.random()
    array = np.array([[random_row(rng) for _ in range(2)] for _ in STATES])

    def sensor(name, state, gain):
        rows = {f"{state}=a": gain, f"{state}=b": f"{gain} * noise", "else": noise}
        return bo.Node(name, parents=state, table=rows)

    def day(at, before):
        rows = {f"{before}=a|b, H=yes": stay, "else": dict(zip(STATES, move, strict=True))}
        causes = {f"{at}Right.On=yes": 0.7, "leak": leak}
        return [
            bo.Node(f"{at}State", STATES, parents=[before, "H"], table=rows),
            bo.Node(f"{at}Echo", STATES, parents=[f"{at}State", "H"], table=array),
            bo.Node(f"{at}Alarm", parents=f"{at}Right.On", noisy_or=causes),
            bo.Node(f"{at}Lab", parents=f"{at}Alarm", likelihood={f"{at}Alarm=yes": 3, "else": 1}),
            bo.Node(
                f"{at}Both",
                parents=[f"{at}Left arm.On", f"{at}Right.On"],
                equals=f"`{at}Left arm.On` and {at}Right.On",
            ),
            bo.Node(f"{at}Heat", parents=f"{at}Both", measurement=f"normal(2 * {at}Both, noise)"),
        ]

    roots = [bo.Node("H", table=0.3), bo.Node("Start", STATES, table=start)]
    inner = bo.Template("Sensor", [sensor("On", "Input", "gain")], {"gain": 0.4})
    arms = [
        bo.Instance("Left arm", inner, {"Input": "State", "gain": gains["Left arm"]}),
        bo.Instance("Right", inner, {"Input": "Echo"}),
    ]
    step = bo.Template("Step", [*day("", "previous.State"), *arms])
    run = bo.Instance("Day", step, {"previous.State": "Start"}, times=days)
    short, long = bo.Network([*roots, run], {"noise": noise + 0.1}), list(roots)
    for i in range(1, days + 1):
        long += day(f"Day{i}.", f"Day{i - 1}.State" if i > 1 else "Start")
        long.append(sensor(f"Day{i}.Left arm.On", f"Day{i}.State", gains["Left arm"]))
        long.append(sensor(f"Day{i}.Right.On", f"Day{i}.Echo", gains["Right"]))
    plain = bo.Network(long, {"noise": noise + 0.1})
    assert list(short) == list(plain)
    for ours, theirs in zip(short.variables, plain.variables, strict=True):
        assert ours.family == theirs.family
        assert ours.table == pytest.approx(theirs.table, rel=1e-12)
    found = {"Lab": "yes", "Heat": 1.2}
    evidence = {f"Day{i + 1}.{name}": found[name] for name in found for i in range(days)}
    weight = bo.decompose(bo.Case(plain, "H=yes", evidence=evidence)).weight
    for network in (short, bo.Network(short.nodes, short.constants)):
        case = bo.Case(network, "H=yes", evidence={f"*.{name}": found[name] for name in found})
        assert list(case.evidence.items()) == list(evidence.items())
        assert bo.decompose(case).weight == pytest.approx(weight, abs=1e-12)


def swabs(table=None, names=("A", "B", "C"), **arguments):
    found = bo.Node("Found", parents="H", table=table, **arguments)
    swab = bo.Template("Swab", [found])
    return [bo.Node("H", table=0.5), *[bo.Instance(name, swab) for name in names]]


def test_a_name_is_looked_up_from_the_inside_outwards():
    inner = bo.Template("Inner", [bo.Node(n.upper(), table=n) for n in "pqrs"], {"q": 0.2, "p": 0})
    outer = bo.Template("Outer", [bo.Instance("In", inner, {"p": "s / 4"})])
    nodes = [bo.Instance("Out", outer, {"r": 0.3}), bo.Instance("Other", outer, {"s": 0.8})]
    network = bo.Network(nodes, {"p": 0.9, "q": 0.9, "r": 0.9, "s": 0.4})
    firsts = [node.table[0] for node in network.nodes]
    assert firsts == pytest.approx([0.1, 0.2, 0.3, 0.4, 0.2, 0.2, 0.9, 0.8])
    assert [place.path for place in network.instances["Out.In.P"]] == ["Out", "Out.In"]


def test_a_number_written_once_is_one_constant_and_one_table():
    network = bo.Network(swabs({"H=yes": 0.8, "else": "1/22"}, sample_size=22))
    assert list(network.constants) == ["Swab.Found[H=yes]", "Swab.Found[else]"]
    assert network.unknowns["Swab.Found[else]"].parameters == pytest.approx((1, 21))
    assert network["A.Found"].table is network["C.Found"].table
    changed = network.with_constants({"Swab.Found[H=yes]": 0.6})
    assert [changed[f"{name}.Found"].table[0, 0] for name in "ABC"] == [0.6] * 3
    assert changed.instances == network.instances


def test_sensitivity_has_one_entry_for_a_number_written_once():
    network = bo.Network(swabs({"H=yes": 0.8, "else": 0.1}))
    entries = bo.sensitivity(bo.Case(network, "H=yes", evidence={"*.Found": "yes"})).entries
    assert [entry.node for entry in entries] == ["Swab.Found[else]", "Swab.Found[H=yes]", "H"]
    assert entries[0].weight_at(0.4) == pytest.approx(3 * np.log10(2))


def test_an_exact_name_wins_over_a_wildcard():
    case = bo.Case(
        bo.Network(swabs({"else": 0.5}, "ABCD")),
        evidence={"*.Found": "yes", "B.Found": "no"},
        given={"C.Found": "no"},
        groups={"Rest": ["*.Found"], "Last": ["D.Found"]},
    )
    assert list(case.evidence.items()) == [
        ("A.Found", "yes"),
        ("B.Found", "no"),
        ("D.Found", "yes"),
    ]
    assert case.steps == {"Rest": ("A.Found", "B.Found"), "Last": ("D.Found",)}
    with pytest.raises(bo.CaseError, match="matches no node"):
        case.replace(evidence={"*.Lost": "yes"}, groups=None)


def test_fit_pools_the_instances_and_keeps_the_template():
    data = pd.DataFrame(
        {
            "H": ["yes"] * 10 + ["no"] * 10,
            "A.Found": ["yes"] * 9 + ["no"] * 11,
            "B.Found": ["yes"] * 5 + ["no"] * 13 + ["yes"] * 2,
        }
    )
    network = bo.fit(swabs(), data)
    for name in "ABC":
        assert network[f"{name}.Found"].table[:, 0] == pytest.approx([15 / 22, 3 / 22])
    assert network.unknowns["Swab.Found[H=no]"].parameters == pytest.approx((3, 19))
    assert len(network.instances) == 3


def test_fit_leaves_formulas_and_instances_that_differ():
    item = bo.Template("Item", [bo.Node("X", table="p"), bo.Node("Y", table="p / 2")])
    nodes = [bo.Node("H"), bo.Instance("A", item, {"p": 0.2}), bo.Instance("B", item, {"p": 0.6})]
    data = pd.DataFrame({name: ["yes"] * 10 for name in ("H", "A.X", "B.X", "A.Y", "B.Y")})
    with pytest.warns(bo.DataWarning) as caught:
        network = bo.fit(nodes, data)
    assert any("table: A.X, A.Y, B.X and B.Y" in str(warning.message) for warning in caught)
    assert [node.table[0] for node in network.nodes[1:]] == [0.2, 0.1, 0.6, 0.3]
