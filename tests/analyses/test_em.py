"""Blanks and hidden nodes. A maximum is checked against sums and searches of the test's own."""

import itertools
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special

import bayesnet_odds as bo
from bayesnet_odds.analyses.fit import em, expectation
from tests.models import every_kind, grid, illness, sampled, star
from tests.shared import SHARED, needs_shared

pytestmark = pytest.mark.filterwarnings("ignore::bayesnet_odds.FewObservationsWarning")
RATES = [(0.9, 0.1), (0.8, 0.05), (0.7, 0.2), (0.85, 0.3)]


def told(*arguments, **options):
    """Return the fitted network, its notes, and its doubts."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        network = bo.fit(*arguments, **options)
    kinds = (bo.DataWarning, bo.FitWarning)
    return network, *["\n".join(str(w.message) for w in caught if w.category is k) for k in kinds]


def enumerated(network, tables, data):
    """Return the log-likelihood of a categorical frame, from the full joint table."""
    operands = [x for pair in zip(tables, network.families, strict=True) for x in pair]
    joint = np.einsum(*operands, range(len(network)))
    codes = [data[n].cat.codes if n in data else np.full(len(data), -1) for n in network]
    rows, counts = np.unique(np.transpose(codes), axis=0, return_counts=True)
    sums = [joint[tuple(slice(None) if c < 0 else c for c in row)].sum() for row in rows]
    return counts @ np.log(sums)


def diamond(seed):
    rng, sizes = np.random.default_rng(seed), {"A": 2, "B": 3, "C": 2, "D": 2}
    parents = {"A": "", "B": "A", "C": "A", "D": "CB"}
    return bo.Network(
        bo.Node(
            name,
            range(size),
            parents=list(parents[name]),
            table=rng.dirichlet([2] * size, [sizes[p] for p in parents[name]]),
        )
        for name, size in sizes.items()
    )


@pytest.mark.parametrize("pseudo_count", [0, 1])
def test_em_reaches_the_maximum_that_a_direct_search_finds(pseudo_count):
    truth = diamond(0)
    data = sampled(truth, 400, blanks=0.3)
    shapes = [node.table.shape for node in truth.nodes]
    ends = np.cumsum([np.prod(shape) for shape in shapes])

    def tables(logits):
        pairs = zip(np.split(logits, ends[:-1]), shapes, strict=True)
        return [special.softmax(part.reshape(shape), axis=-1) for part, shape in pairs]

    def depth(logits):
        prior = sum(np.log(table).sum() for table in tables(logits))
        return -enumerated(truth, tables(logits), data) - pseudo_count * prior

    best = optimize.minimize(depth, np.zeros(ends[-1]), options={"gtol": 1e-4})
    fitted, notes, doubts = told(truth, data, pseudo_count)
    for node, table in zip(fitted.nodes, tables(best.x), strict=True):
        assert node.table == pytest.approx(table, abs=1e-3)
    exact = enumerated(truth, [node.table for node in fitted.nodes], data)
    assert f"EM converged at a log-likelihood of {exact:,.3f} after" in notes
    assert not doubts


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("memory", [2**28, 2**11])
def test_log_likelihood_is_that_of_the_full_joint_table(seed, memory, monkeypatch):
    monkeypatch.setattr(expectation, "_MEMORY", memory)
    network = diamond(seed)
    data = sampled(network, 100, blanks=0.3, seed=seed).drop(columns="ABCD"[seed])
    exact = enumerated(network, [node.table for node in network.nodes], data)
    assert bo.log_likelihood(network, data) == pytest.approx(exact, rel=1e-12)


def test_log_likelihood_does_not_underflow():
    network = star([(1e-200, 0.5)] * 3 + [(0.5, 1e-200)] * 3).network
    data = pd.DataFrame({f"E{i}": ["yes"] for i in range(6)})
    assert bo.log_likelihood(network, data) == pytest.approx(3 * np.log(0.5e-200))


def test_log_likelihood_integrates_parameters_and_refuses_what_has_no_probability():
    network = every_kind().network
    findings = [{"Sign": "yes", "Level": 1.5, "Count": 11}, {"H": "no", "Count": 3}]
    exact = sum(bo.query(bo.Case(network, evidence=each)).log10_evidence for each in findings)
    found = bo.log_likelihood(network, pd.DataFrame(findings))
    assert found == pytest.approx(exact * np.log(10), rel=1e-6)
    with pytest.raises(bo.CaseError, match="only a ratio is known for Tip"):
        bo.log_likelihood(network, pd.DataFrame({"Tip": ["yes"]}))
    with pytest.raises(bo.CaseError, match="no table for H"):
        bo.log_likelihood(star(RATES, None).network, pd.DataFrame({"E0": ["yes"]}))
    with pytest.warns(bo.DataWarning, match="probability 0 to row 1"):
        assert bo.log_likelihood(star(RATES, 0).network, pd.DataFrame({"H": [0, 1]})) == -np.inf


def test_blanks_that_depend_on_another_column_bias_nothing():
    """The illness is written down for every fever, and for a tenth of the others."""
    data = sampled(illness(), 20_000)
    data.loc[(data["Fever"] == "no") & (data.index % 10 > 0), "Illness"] = None
    assert bo.fit(illness(), data)["Illness"].table == pytest.approx([0.05, 0.15, 0.8], abs=0.015)


def test_blanks_at_the_leaves_need_no_em():
    data = sampled(illness(), 300)
    data.loc[::3, "Fever"] = None
    network, notes, _ = told(illness(), data)
    counts = pd.crosstab(data["Illness"], data["Fever"]).to_numpy() + 1
    assert network["Fever"].table == pytest.approx(counts / counts.sum(axis=1, keepdims=True))
    assert not notes


@needs_shared
@pytest.mark.parametrize(
    ("name", "arrows", "options", "published"),
    [
        ("carcinoma", "H -> A, B, C, D, E, F, G", ["--hidden", "H"], -317.2568),
        ("carcinoma", "H -> A, B, C, D, E, F, G", ["--hidden", "H=a,b,c"], -293.705),
        ("dentistry", "H -> V1, V2, V3, V4, V5", ["--hidden=H", "--weights=freq"], -7465.385),
    ],
)
def test_published_latent_classes(run, tmp_path, name, arrows, options, published):
    data, out = SHARED / f"data/{name}.csv", tmp_path / "out.yaml"
    done = run("fit", arrows, data, *options, "--pseudo-count", "0", "-o", out)
    assert f"Note: EM converged at a log-likelihood of {published:,.3f}" in done.stderr
    assert "identify" not in done.stderr
    weights = "freq" if name == "dentistry" else None
    found = bo.log_likelihood(bo.read_network(out), data, weights=weights)
    assert found == pytest.approx(published, abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("guess", [(0.6, 0.4), (0.4, 0.6)])
def test_a_hidden_node_keeps_the_meaning_of_its_states(guess, seed):
    data = sampled(star(RATES, 0.2).network, 3000).drop(columns="H")
    fitted = bo.fit(star([guess] * 4, 0.5).network, data, hidden="H", seed=seed)
    order = slice(None, None, 1 if guess[0] > guess[1] else -1)
    assert fitted["H"].table[order] == pytest.approx([0.2, 0.8], abs=0.03)
    assert fitted["E0"].table[order, 0] == pytest.approx(RATES[0], abs=0.04)


@pytest.mark.parametrize("states", [("yes", "no"), ("no", "yes")])
@pytest.mark.parametrize("words", [("yes", "no"), (1, 0)])
def test_with_no_tables_yes_goes_with_yes(states, words):
    data = sampled(star(RATES, 0.2).network, 2000).drop(columns="H")
    data = data.apply(lambda column: column.cat.rename_categories(words)).astype(object)
    fitted = bo.fit("H -> E0, E1, E2, E3", data, hidden={"H": states})
    assert fitted["H"].table[states.index("yes")] == pytest.approx(0.2, abs=0.04)


def test_three_hidden_states_keep_their_order_and_a_seed_repeats():
    def network(rows):
        leaves = [bo.Node(f"E{i}", ["a", "b", "c"], parents="H", table=rows) for i in range(4)]
        return bo.Network([bo.Node("H", ["x", "y", "z"], table=[0.2, 0.3, 0.5]), *leaves])

    data = sampled(network(np.eye(3) * 0.7 + 0.1), 3000)
    for order in map(list, itertools.permutations(range(3))):
        start = network((np.eye(3) * 0.1 + 0.3)[order])
        fitted, notes, _ = told(start, data, hidden=["H"], seed=1)
        assert fitted["H"].table == pytest.approx(np.array([0.2, 0.3, 0.5])[order], abs=0.04)
    assert "Not learning from H" in notes
    assert fitted == bo.fit(start, data, hidden=["H"], seed=1)


@pytest.mark.parametrize(
    ("raters", "states", "words"),
    [(2, 2, "5 numbers.*only 3"), (3, 2, None), (4, 3, "14 numbers.*only 13"), (5, 3, None)],
)
def test_what_the_columns_can_identify(raters, states, words):
    """Goodman (1974): four yes/no raters have 15 degrees of freedom, and fix only 13 of 14."""
    data = sampled(star([*RATES, (0.6, 0.1)]).network, 500).iloc[:, 1 : 1 + raters]
    *_, doubts = told([("H", name) for name in data], data, hidden={"H": range(states)})
    assert re.search(f"cannot identify H: {words}", doubts) if words else "cannot" not in doubts


def test_two_raters_in_two_populations_are_identified():
    """Hui and Walter (1980)."""
    parts = [sampled(star(RATES[:2], p).network, 3000).assign(Place=p) for p in (0.1, 0.6)]
    data = pd.concat(parts).drop(columns="H")
    network, _, doubts = told("Place -> H -> E0, E1", data, hidden="H")
    assert network["H"].table[:, 0] == pytest.approx([0.1, 0.6], abs=0.03)
    assert not doubts


def test_raters_who_are_never_compared_or_agree_only_by_chance_identify_nothing():
    data = sampled(star(RATES).network, 2000).drop(columns="H")
    apart = data.mask(data.index.to_numpy()[:, None] % 2 == [0, 0, 1, 1])
    assert "cannot identify H" in told("H -> E0, E1, E2, E3", apart, hidden="H")[2]
    data = sampled(star([(0.3, 0.3)] * 4).network, 2000).drop(columns="H")
    assert "hardly identify H" in told("H -> E0, E1, E2, E3", data, hidden="H")[2]


def test_the_sample_size_behind_a_hidden_node_is_that_of_its_spread(monkeypatch):
    """Over many tables, estimates vary as they would in a complete sample of the stated size."""
    monkeypatch.setattr("bayesnet_odds.analyses.fit.search.STARTS", 1)
    truth = star([(0.8, 0.2)] * 3).network
    tables = (sampled(truth, 2000, seed=seed).drop(columns="H") for seed in range(40))
    fits = [bo.fit(truth, data, hidden="H")["H"] for data in tables]
    size = np.median([node.sample_size for node in fits])
    assert size < 1000
    assert np.std([node.table[0] for node in fits]) == pytest.approx((0.21 / size) ** 0.5, rel=0.3)


def test_a_chain_of_hidden_instances_is_learned_as_one():
    def chain(stay, sign):
        worn = bo.Node(
            "Worn", parents="previous.Worn", table={"previous.Worn=yes": stay, "else": 0.2}
        )
        noise = bo.Node("Noise", parents="Worn", table={"Worn=yes": sign, "else": 1 - sign})
        day = bo.Instance(
            "Day", bo.Template("Step", [worn, noise]), {"previous.Worn": "New"}, times=6
        )
        return bo.Network([bo.Node("New", table=0), day])

    data = sampled(chain(0.9, 0.85), 1000).filter(like="Noise").assign(New="no")
    fitted = bo.fit(chain(0.5, 0.6), data, hidden="*.Worn")
    assert fitted["Day4.Worn"].table[:, 0] == pytest.approx([0.9, 0.2], abs=0.04)
    assert fitted["Day2.Noise"].table[:, 0] == pytest.approx([0.85, 0.15], abs=0.04)


def test_em_says_when_it_has_not_converged(monkeypatch):
    monkeypatch.setattr(em, "MOST_ITERATIONS", 3)
    _, notes, doubts = told(diamond(0), sampled(diamond(0), 200, blanks=0.6))
    assert "EM did not converge" in doubts
    assert "converged" not in notes


def test_a_network_too_wide_for_em_is_counted_or_refused(monkeypatch):
    monkeypatch.setattr(expectation, "MOST_SECONDS", 0.5)
    network = grid(16).network
    data = sampled(network, 300, blanks=0.2)
    fitted, _, doubts = told(network, data)
    assert "too wide for EM" in doubts
    yes, no = data["0_0"].value_counts(sort=False)
    assert fitted["0_0"].table[0] == pytest.approx((yes + 1) / (yes + no + 2))
    with pytest.raises(bo.TooLargeError):
        bo.fit(network, data, hidden="3_3")


def test_a_row_that_the_kept_nodes_rule_out_is_named():
    nodes = [bo.Node("A"), bo.Node("B", parents="A"), bo.Node("C", parents="B", equals="B")]
    data = pd.DataFrame([(None, "yes", "yes"), ("no", "no", "yes")], columns=list("ABC"))
    with pytest.raises(bo.CaseError, match=r"in row 1, no numbers .* make this row possible"):
        bo.fit(nodes, data)


@pytest.mark.parametrize(
    ("hidden", "words"),
    [("Ilness", "did you mean 'Illness'"), ("Fever", "no column depends on Fever")],
)
def test_bad_hidden_nodes(hidden, words):
    with pytest.raises(bo.CaseError, match=words):
        bo.fit(illness(), sampled(illness(), 20), hidden=hidden)


def test_a_hidden_node_that_teaches_nothing_is_left_alone():
    nodes = [bo.Node("H", table="1 - 0.7"), bo.Node("E", parents="H", table="0.1 + 0.5 * H")]
    nodes.append(bo.Node("F", parents="E", noisy_or={"E=yes": 0.5}))
    fitted = bo.fit(nodes, pd.DataFrame({"E": [True] * 2, "F": True}), hidden="H")
    assert fitted["F"].table[0, 0] == pytest.approx(3 / 4)


def test_log_likelihood_integrates_a_counted_constant_or_says_that_it_cannot(monkeypatch):
    nodes = [bo.Node(name, table="rate") for name in "AB"]
    network = bo.Network(nodes, {"rate": {"counts": {"yes": 0, "no": 2}}})
    data = pd.DataFrame({"A": ["yes"], "B": ["yes"]})
    assert bo.log_likelihood(network, data) == pytest.approx(np.log(1 / 4 * 2 / 5))
    monkeypatch.setattr("bayesnet_odds.analyses.fit.likelihood._MOST_SECONDS", 0)
    with pytest.warns(bo.DataWarning, match="stand at their means: rate"):
        assert bo.log_likelihood(network, data) == pytest.approx(np.log(1 / 16))
