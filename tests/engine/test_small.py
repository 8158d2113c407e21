"""Small buckets, tall stacks and kept plans, each checked against the full joint."""

import gc
import itertools
import math
import pickle
import sys
import weakref
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import bayesnet_odds as bo
from bayesnet_odds.engine import log_joint
from bayesnet_odds.engine.contraction import buckets, matrices, potential
from bayesnet_odds.engine.contraction.absorption import Absorbed
from bayesnet_odds.engine.planning import cache, plan, schedule
from bayesnet_odds.engine.planning.cache import PLANS
from bayesnet_odds.engine.planning.pruning import Pruned
from bayesnet_odds.engine.resources.allowance import Allowance
from bayesnet_odds.inference.joint import chain, problem_of
from tests.engine.test_wide import coarse_puzzle, count_calls
from tests.models import grid, hidden_chain, sampled
from tests.oracle import close, log10, random_puzzle


def chain_of(case):
    problem = problem_of(case)
    problem.outputs = [problem.add_event(case.h1)]
    return (log_joint(problem, chain(case)) / math.log(10)).ravel().tolist()


def chain_by_oracle(puzzle):
    steps, sides = list(puzzle.steps), (puzzle.h1, {"not": puzzle.h1})
    return [log10(puzzle.after(steps[:k], h)) for k in range(len(steps) + 1) for h in sides]


def with_every_state(puzzle):
    """Yield a case on one network, with its chain, for each state of the first two findings."""
    case, nodes = puzzle.case(), list(puzzle.evidence)[:2]
    for states in itertools.product(*[puzzle.states[node] for node in nodes]):
        puzzle.evidence.update(zip(nodes, states, strict=True))
        yield case.replace(evidence=puzzle.evidence), chain_by_oracle(puzzle)


@pytest.mark.parametrize("way", ["whole", "in parts", "partly", "split and sliced", "in pairs"])
@pytest.mark.usefixtures("absorbed")
def test_absorbed_chains_match_the_full_joint(monkeypatch, way):
    calls = Counter()
    if way == "in parts":
        monkeypatch.setattr(buckets, "_FEW_TERMS", 0)
    if way in ("partly", "split and sliced"):
        monkeypatch.setattr(buckets, "_LIMITS", (4, 9))
    if way == "split and sliced":
        monkeypatch.setattr(schedule, "is_costly", lambda plan, at=None: at in (None, 40))
        monkeypatch.setattr(
            schedule, "_sliced_for_speed", lambda run, of: schedule._sliced_again(run, of) or run
        )
    owner, function = {
        "whole": (Absorbed, "_with_variants"),
        "in parts": (buckets.Buckets, "_add_in_parts"),
        "partly": (plan._Tree, "_contract"),
        "split and sliced": (Absorbed, "sliced"),
        "in pairs": (Absorbed, "_by_contraction"),
    }[way]
    count_calls(monkeypatch, calls, owner, function)
    for seed in range(50):
        puzzle = random_puzzle(seed, tiny=0.3 if way == "in pairs" or seed % 5 == 0 else 0)
        assert chain_of(puzzle.case()) == close(chain_by_oracle(puzzle))
    assert calls[function]


def test_buckets_reach_past_the_letters_of_einsum():
    """A hidden chain has more variables than there are letters; the forward algorithm checks it."""
    rng, length = np.random.default_rng(0), 90
    moves, signs = rng.dirichlet([1, 1], size=(2, length, 2))
    nodes = [bo.Node("X0", table=0.3)]
    for k in range(length):
        nodes.append(bo.Node(f"X{k + 1}", parents=f"X{k}", table=moves[k]))
        nodes.append(bo.Node(f"Y{k}", parents=f"X{k + 1}", table=signs[k]))
    case = bo.Case(bo.Network(nodes), "X0=yes", evidence={f"Y{k}": "no" for k in range(length)})
    forward, expected = np.diag([0.3, 0.7]), [*np.log10([0.3, 0.7])]
    for move, sign in zip(moves, signs, strict=True):
        forward = forward @ move * sign[:, 1]
        expected += [*np.log10(forward.sum(axis=1))]
    assert chain_of(case) == close(expected)


@pytest.mark.usefixtures("planned")
def test_tall_stacks_match_the_full_joint(monkeypatch):
    calls = Counter()
    monkeypatch.setattr(potential, "_TALL", 1)
    monkeypatch.setattr(potential, "_WORTH_COPYING", 1)
    monkeypatch.setattr(matrices, "BLOCK", 16)
    count_calls(monkeypatch, calls, potential, "_tall_product")
    for seed in range(50):
        puzzle = random_puzzle(seed, tiny=0.3 if seed % 2 else 0)
        assert chain_of(puzzle.case()) == close(chain_by_oracle(puzzle))
    assert calls["_tall_product"]


@pytest.mark.parametrize("way", ["absorbed", "planned"])
def test_other_states_on_the_same_nodes_are_not_planned_again(monkeypatch, request, way):
    request.getfixturevalue(way)
    calls = Counter()
    count_calls(monkeypatch, calls, plan._Tree, "__init__")
    count_calls(monkeypatch, calls, buckets.Buckets, "__init__")
    for seed in range(15):
        counts = set()
        for case, expected in with_every_state(random_puzzle(seed)):
            assert chain_of(case) == close(expected)
            counts.add(calls.total())
        assert len(counts) == 1
    assert calls


@pytest.mark.usefixtures("planned")
def test_pruning_for_some_states_is_never_reused_for_others(monkeypatch):
    calls = Counter()
    monkeypatch.setattr(schedule, "first_plan", schedule.pruned_plan)
    count_calls(monkeypatch, calls, Pruned, "potentials")
    for seed in range(25):
        for case, expected in with_every_state(coarse_puzzle(seed)):
            assert chain_of(case) == close(expected)
    assert calls


@pytest.mark.parametrize("way", ["absorbed", "planned"])
def test_threads_share_a_cache_that_keeps_overflowing(monkeypatch, request, way):
    request.getfixturevalue(way)
    monkeypatch.setattr(cache, "MOST_WEIGHT", 40)
    monkeypatch.setattr(schedule, "first_plan", schedule.pruned_plan)
    pairs = [pair for seed in range(10) for pair in with_every_state(coarse_puzzle(seed))] * 3
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(chain_of, [case for case, _ in pairs]))
    finally:
        sys.setswitchinterval(interval)
    assert found == [close(expected) for _, expected in pairs]
    assert 0 < PLANS.weight == sum(weight for _, weight in PLANS._plans.values()) <= 40


def test_the_cache_drops_what_was_used_longest_ago(monkeypatch):
    monkeypatch.setattr(cache, "MOST_WEIGHT", 2)
    made = []
    for key, weight in [("a", 1), ("b", 1), ("a", 1), ("c", 1), ("huge", 3), ("a", 1), ("b", 1)]:
        PLANS.get(key, weight, lambda key=key: made.append(key))
    assert made == ["a", "b", "c", "huge", "b"]


def test_kept_plans_keep_no_network_alive_and_are_not_pickled():
    case = grid(8)
    assert b"bayesnet_odds.engine" not in pickle.dumps(bo.decompose(case))
    assert PLANS.weight
    network, table = weakref.ref(case.network), weakref.ref(case.network.variables[-1].table)
    del case
    gc.collect()
    assert network() is None
    assert table() is None


def test_a_repeat_has_the_same_digits_and_counts_the_same_against_an_allowance():
    case, runs = grid(8), []
    for _ in range(2):
        with (allowance := Allowance()).charged():
            runs.append((chain_of(case), allowance.spent))
    assert runs[0] == runs[1]


def test_further_rows_are_scored_with_the_same_plans(monkeypatch):
    case, calls = hidden_chain(12), Counter()
    count_calls(monkeypatch, calls, plan._Tree, "__init__")
    counts = []
    for seed in range(2):
        rows = sampled(case.network, 200, blanks=0.2, seed=seed)[list(case.evidence)]
        bo.score(case.replace(evidence=None), rows)
        counts.append(calls.total())
    assert counts[0] == counts[1] > 0
