"""The ways of wide networks, forced on small ones full of zeros and checked by the full joint."""

import itertools
import json
import math
import signal
import threading
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

import bayesnet_odds as bo
from bayesnet_odds.analyses.check import inference_cost
from bayesnet_odds.engine import (
    Cases,
    Prefixes,
    Subsets,
    derivatives,
    log_derivatives,
    log_joint,
    log_marginals,
    passes,
)
from bayesnet_odds.engine.contraction import matrices
from bayesnet_odds.engine.planning import plan, pruning, schedule, search
from bayesnet_odds.engine.planning.pruning import Pruned
from bayesnet_odds.engine.problem import Subproblem
from bayesnet_odds.engine.resources import threads
from bayesnet_odds.inference import wide_chain
from bayesnet_odds.inference.joint import chain, problem_of
from tests.models import grid, hidden_chain
from tests.oracle import Puzzle, close, log10, possible_puzzles, random_puzzle

LN10 = math.log(10)


def coarse_puzzle(seed, tiny=0.0):
    """A puzzle with many zeros, in which rows repeat so that parents and states stop mattering."""
    puzzle, rng = random_puzzle(seed, zeros=0.4, tiny=tiny), np.random.default_rng(seed)
    rows = {}
    for node, table in puzzle.rows.items():
        written = list(table.values())[: rng.choice([1, 2, 2, 27])]
        rows[node] = {key: written[rng.integers(len(written))] for key in table}
    findings = puzzle.given, puzzle.evidence, puzzle.groups
    return Puzzle(puzzle.states, puzzle.parents, rows, puzzle.h1, puzzle.h2, *findings)


def count_calls(monkeypatch, calls, owner, name):
    function = getattr(owner, name)

    def counted(*arguments, **options):
        calls[name] += 1
        return function(*arguments, **options)

    monkeypatch.setattr(owner, name, counted)


@pytest.fixture(params=["pruned", "searched", "sliced", "swept", "threaded"])
def way(request, monkeypatch, planned):
    """Force one way on every problem, and check afterwards that its code has run."""
    calls, name = Counter(), request.param

    def first_plan(subproblem, memory):
        if name == "swept":
            return plan.Plan(subproblem, sweep=True)
        return schedule.pruned_plan(subproblem, memory)

    monkeypatch.setattr(schedule, "first_plan", first_plan)
    monkeypatch.setattr(derivatives, "first_plan", first_plan)
    if name == "searched":

        def improved(first, memory):
            path = search._Network(first.subproblem).search(first.path, calls["search"] % 2)
            return plan.Plan(first.subproblem, path=path)

        monkeypatch.setattr(schedule, "improved", improved)
        monkeypatch.setattr(derivatives, "improved", improved)
    if name == "sliced":

        def sliced(run, whole):
            for _ in range(2):
                run = schedule._sliced_again(run, whole) or run
            return run

        monkeypatch.setattr(schedule, "_sliced_for_speed", sliced)
    if name in ("swept", "threaded"):
        for constant in ("LARGE", "BLOCK", "REUSED_SIZE", "_REUSES"):
            monkeypatch.setattr(matrices, constant, 1)
    if name == "threaded":
        monkeypatch.setattr(passes, "PARALLEL_SECONDS", -1)
        monkeypatch.setattr(threads, "cores", lambda: 3)
    owner, function = {
        "pruned": (Pruned, "potentials"),
        "searched": (search._Network, "search"),
        "sliced": (Pruned, "sliced"),
        "swept": (plan._Tree, "_swept"),
        "threaded": (matrices, "in_parallel"),
    }[name]
    count_calls(monkeypatch, calls, owner, function)
    yield calls
    assert calls[function] or "backward" in request.node.name


@pytest.mark.parametrize("tiny", [0, 0.3])
@pytest.mark.usefixtures("way")
def test_any_batch_matches_the_full_joint(tiny):
    for seed in range(40):
        puzzle = coarse_puzzle(seed, tiny)
        case, nodes = puzzle.case(), [*puzzle.given, *puzzle.evidence]
        problem = problem_of(case)
        problem.outputs = [problem.add_event(case.h1)]
        on = np.random.default_rng(seed).random((6, len(nodes))) < 0.8
        prefixes = np.tri(len(nodes) + 1, len(nodes), -1, dtype=bool)
        first_rows = list(range(1, len(nodes) + 1))
        for batch, rows in [
            (Subsets(on.T), on),
            (Cases(0, on.T.astype(np.intp), [0] * len(nodes), 0, 1), on),
            (Prefixes(first_rows, 0, len(prefixes)), prefixes),
            (Prefixes(first_rows, len(nodes), len(prefixes)), prefixes[-1:]),
        ]:
            expected = [
                log10(puzzle.mass(list(itertools.compress(nodes, row)), event))
                for row in rows
                for event in (puzzle.h1, {"not": puzzle.h1})
            ]
            assert (log_joint(problem, batch) / LN10).ravel().tolist() == close(expected)


@pytest.mark.usefixtures("way")
def test_backward_marginals_match_the_full_joint():
    for seed in range(60):
        puzzle = coarse_puzzle(seed, tiny=0.2 * (seed % 2))
        case, nodes = puzzle.case(), [*puzzle.given, *puzzle.evidence]
        problem, asked = problem_of(case), list(puzzle.states)[seed % 3 :: 1 + seed % 2]
        problem.outputs = [problem.add_event(case.h1)]
        found = log_marginals(problem, [case.network.names[node] for node in asked])
        for node, logs in zip(asked, found, strict=True):
            masses = [puzzle.mass(nodes, {node: [s]}, puzzle.h1) for s in puzzle.states[node]]
            assert (logs[:, 0] / LN10).tolist() == close(list(map(log10, masses)))


@pytest.mark.usefixtures("way")
def test_backward_derivatives_are_right_even_by_an_entry_that_is_zero():
    """The sum is linear in a table, so a derivative is the sum with a 1 at that entry alone."""
    by_zeros = 0
    for seed in range(90):
        puzzle = coarse_puzzle(seed)
        case, nodes = puzzle.case(), [*puzzle.given, *puzzle.evidence]
        problem, names = problem_of(case), case.network.names
        varied = list(puzzle.states)[seed % 2 :: 3]
        _, found = log_derivatives(problem, len(nodes), [names[node] for node in varied], None)
        for node in [node for node in varied if names[node] in found]:
            table, logs = puzzle.rows[node], found[names[node]]
            logs = np.broadcast_to(logs, problem.tables[names[node]].shape).reshape(len(table), -1)
            for (row, key), state in itertools.product(enumerate(table), range(logs.shape[1])):
                unit = {other: [Fraction(0)] * logs.shape[1] for other in table}
                unit[key][state] = Fraction(1)
                changed = Puzzle(puzzle.states, puzzle.parents, {**puzzle.rows, node: unit})
                changed.given, changed.evidence = puzzle.given, puzzle.evidence
                mass = changed.mass(nodes)
                assert logs[row, state] / LN10 == close(log10(mass))
                by_zeros += bool(mass and not table[key][state])
    assert by_zeros > 20


def all_on(case):
    problem = problem_of(case)
    problem.outputs = [problem.add_event(case.h1)]
    return Subproblem(problem, Prefixes([0] * len(problem.observations), 0, 1))


def test_pruning_merges_the_states_that_nothing_tells_apart(monkeypatch):
    """Of 30 alleles that are copied down a line, a finding tells only the first from the rest."""
    alleles = [f"a{i}" for i in range(30)]
    nodes = [bo.Node("G0", alleles, table=np.arange(1, 31) / 465)]
    nodes += [bo.Node(f"G{i}", alleles, parents=f"G{i - 1}", table=np.eye(30)) for i in (1, 2)]
    nodes += [bo.Node("Seen", parents="G2", table={"G2=a0": 0.9, "else": 0.1})]
    case = bo.Case(bo.Network(nodes), "G0=a0|a1", evidence={"Seen": "yes"})
    monkeypatch.setattr(pruning, "_MOST_HOLDERS", 0)  # or the line would just be contracted
    assert Pruned(all_on(case)).sizes[:3] == [3, 2, 2]


def logic_grid(side):
    """Each node is the AND of those above and to the left, and the last one is seen to be true."""
    nodes = []
    for i, j in np.ndindex(side, side):
        if i and j:
            parents = [f"{i - 1}_{j}", f"{i}_{j - 1}"]
            table = {f"{parents[0]}=yes, {parents[1]}=yes": 0.99, "else": 0}
            nodes.append(bo.Node(f"{i}_{j}", parents=parents, table=table))
        else:
            nodes.append(bo.Node(f"{i}_{j}", table=0.5))
    nodes += [bo.Node("H", table=0.3)]
    nodes += [bo.Node("E", parents=["H", "1_1"], table={"H=yes, 1_1=yes": 0.8, "else": 0.1})]
    return bo.Case(
        bo.Network(nodes), "H=yes", evidence={f"{side - 1}_{side - 1}": "yes", "E": "yes"}
    )


def test_logic_makes_a_wide_network_easy():
    case = logic_grid(40)
    result = bo.decompose(case)
    assert [step.bayes_factor for step in result.steps] == pytest.approx([1, 8])
    assert result.steps[0].log10_p_h1 == close(39**2 * math.log10(0.99) + 78 * math.log10(0.5))
    assert bo.query(case)["H"]["yes"] == pytest.approx(0.24 / 0.31)


def test_a_search_finds_a_cheaper_plan_with_the_same_answer(monkeypatch):
    first = plan.Plan(all_on(grid(16)))
    monkeypatch.setattr(search, "WORTHWHILE", 0)
    monkeypatch.setattr(search, "_MOST_SECONDS", 0.3)
    better = search.searched(first)
    assert better.seconds < first.seconds
    before, after = (passes.run_plans([schedule.SlicedPlan(p)]) for p in (first, better))
    np.testing.assert_allclose(after, before, rtol=1e-12)


def test_a_sweep_carries_shuffled_findings_through_large_matrices(monkeypatch):
    rng, states, length = np.random.default_rng(0), [str(i) for i in range(70)], 80
    step, seen = rng.dirichlet([0.2] * 70, 70), rng.dirichlet([1, 1], 70)
    nodes = [bo.Node("X0", states, table=step[0])]
    nodes += [bo.Node(f"X{i}", states, parents=f"X{i - 1}", table=step) for i in range(1, length)]
    nodes += [bo.Node(f"E{i}", parents=f"X{i}", table=seen) for i in range(length)]
    order = rng.permutation(length)
    case = bo.Case(bo.Network(nodes), evidence={f"E{i}": "yes" for i in order})
    calls = Counter()
    count_calls(monkeypatch, calls, matrices, "_grouped_matmul")
    swept = plan.Plan(Subproblem(problem_of(case), chain(case)), sweep=True)
    found = passes.run_plans([schedule.SlicedPlan(swept)])
    beliefs = np.tile(step[0], (length + 1, 1))
    for place in order.argsort():
        beliefs[place + 1 :] *= seen[:, 0]
        beliefs = beliefs @ step
    np.testing.assert_allclose(found, np.log(beliefs.sum(axis=1)), atol=1e-10)
    assert calls["_grouped_matmul"] > length / 2


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_ctrl_c_stops_the_threads(monkeypatch):
    monkeypatch.setattr(threads, "cores", lambda: 2)
    before, done, main = threading.active_count(), [], threading.get_ident()

    def work(task):
        if task == 10:
            signal.pthread_kill(main, signal.SIGINT)
        done.append(threading.Event().wait(0.005))

    with pytest.raises(KeyboardInterrupt), threads.all_cores():
        threads.in_parallel(work, range(1000))
    assert len(done) < 1000
    assert threading.active_count() == before
    with threads.all_cores():
        assert len(threads.shares(10)) == 2


def refuse_rows(monkeypatch, wide):
    """Make some rows of every chain too large for the budget."""
    joint = wide_chain.joint

    def refusing(case, batch, memory):
        if any(batch.start <= row < batch.stop for row in wide):
            raise bo.TooLargeError("too wide")
        return joint(case, batch, memory)

    monkeypatch.setattr(wide_chain, "joint", refusing)


def test_a_joined_step_is_exact_and_the_others_keep_their_own(monkeypatch):
    checked = 0
    for puzzle in possible_puzzles(150, zeros=0.3):
        steps = list(puzzle.steps)
        if len(steps) < 3:
            continue
        wide = range(1 + checked % 2, len(steps) - (checked % 3 == 0)) or range(1, 2)
        with monkeypatch.context() as patch:
            refuse_rows(patch, wide)
            result = bo.decompose(puzzle.case())
        name = f"{steps[wide.start - 1]} to {steps[wide.stop - 1]}"
        assert result.joined == name
        assert list(result.case.steps) == [*steps[: wide.start - 1], name, *steps[wide.stop :]]
        assert any(f"from {name} are weighed as one step" in note for note in result.notes)
        ends = [row for row in range(1, len(steps) + 1) if row not in wide]
        expected = [puzzle.weight(steps[:row]) for row in ends]
        assert [step.total_weight for step in result.steps] == close(expected)
        checked += 1
    assert checked > 30


def test_a_joined_step_takes_no_name_that_is_in_use(monkeypatch):
    refuse_rows(monkeypatch, [2])
    result = bo.decompose(hidden_chain(5).replace(groups={"E1 to E2": ["E4"]}))
    assert list(result.case.steps) == ["E0", "E1 to E2, joined", "E3", "E1 to E2"]


def test_explain_joins_a_wide_middle_unless_every_step_is_asked_for(run, tmp_path):
    """A hint about the corner depends on the whole grid, until the corner itself is seen."""
    hint = bo.Node("Hint", parents="29_29", table={"29_29=yes": 0.6, "else": 0.2})
    network = bo.Network([*logic_grid(30).network.nodes, hint])
    case = bo.Case(network, "H=yes", evidence={"E": "yes", "Hint": "yes", "29_29": "yes"})
    bo.write_case(case, path := tmp_path / "case.json")
    found = json.loads(run("explain", path, "--memory", "16M", "--format", "json").stdout)
    assert [step["name"] for step in found["steps"]] == ["E", "Hint to 29_29"]
    first = (0.1 + 0.7 * 0.99 / 4) / 0.1
    assert [step["bayes_factor"] for step in found["steps"]] == pytest.approx([first, 8 / first])
    assert "2 findings from Hint to 29_29 are weighed as one step" in found["notes"][0]
    assert "some steps may be joined" in inference_cost(case, 2**24)
    refusal = run("explain", path, "--memory", "16M", "--every-step")
    assert refusal.exit_code
    assert "budget is 16 MiB" in refusal.output
