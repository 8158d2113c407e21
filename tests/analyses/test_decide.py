"""Decisions and the value of a test, against the full joint in exact fractions."""

import itertools
import json
import math
import random
from fractions import Fraction

import pytest

import bayesnet_odds as bo
from bayesnet_odds.engine.integrals import unknowns
from bayesnet_odds.views.charts.waterfall import WaterfallLayout
from tests.models import EXAMPLES, HOSTILE, every_kind, illness
from tests.oracle import close, holds, likelihood, log10, possible_puzzles


def embolism(**changes):
    return bo.read_case(EXAMPLES / "embolism.yaml").replace(**changes)


class Gamble:
    """A puzzle with random actions, each on up to two of its nodes."""

    def __init__(self, puzzle, rng):
        self.puzzle, self.tables, self.actions = puzzle, {}, {}
        for name in "wxyz"[: rng.randint(2, 4)]:
            nodes = rng.sample(list(puzzle.states), rng.choice([0, 1, 1, 2, 2]))
            cells = itertools.product(*map(puzzle.states.get, nodes))
            table = {cell: rng.randint(-50, 50) for cell in cells}
            self.tables[name] = nodes, table
            rows = {", ".join(map("{}={}".format, nodes, c)): u for c, u in table.items()}
            self.actions[name] = rows.get("", rows)

    def totals(self, *events):
        """P(the findings, the events), and that times each action's expected utility."""
        findings = {**self.puzzle.given, **self.puzzle.evidence}
        worlds = [
            (world, mass * math.prod(likelihood(f, world[n]) for n, f in findings.items()))
            for world, mass in self.puzzle.worlds
            if all(holds(event, world) for event in events)
        ]
        return sum(mass for _, mass in worlds), {
            name: sum(mass * table[tuple(map(world.get, nodes))] for world, mass in worlds)
            for name, (nodes, table) in self.tables.items()
        }

    def at_odds(self, odds, *events):
        """The same in proportion, if the prior odds were these."""
        sides = self.puzzle.h1, self.puzzle.rival
        shares = [
            share / self.puzzle.after([], h) for share, h in zip((odds, 1), sides, strict=True)
        ]
        (first, top), (second, bottom) = (self.totals(h, *events) for h in sides)
        mixed = {name: shares[0] * top[name] + shares[1] * bottom[name] for name in top}
        return shares[0] * first + shares[1] * second, mixed


def gambles(count, is_opposite=False):
    rng = random.Random(count)
    puzzles = possible_puzzles(count, most_nodes=6)
    return [Gamble(p, rng) for p in puzzles if not (is_opposite and p.h2)]


def best_of(totals):
    return {name for name in totals if totals[name] == max(totals.values())}


def test_utilities_match_the_full_joint():
    for gamble in gambles(120):
        mass, totals = gamble.totals()
        case = gamble.puzzle.case(actions=gamble.actions)
        for found in (bo.decide(case), bo.decide(case.replace(h1=None))):
            assert {a.name: a.utility for a in found.actions} == close(
                {name: float(total / mass) for name, total in totals.items()}
            )
            assert set(found.best) == best_of(totals)
            assert all(a.utility >= b.utility - 1e-9 for a, b in itertools.pairwise(found.actions))


def test_the_switch_is_the_nearest_weight_at_which_another_action_is_best():
    switched = 0
    for gamble in gambles(300, is_opposite=True):
        puzzle = gamble.puzzle
        found = bo.decide(puzzle.case(actions=gamble.actions))
        (first, top), (second, bottom) = (gamble.totals(h) for h in (puzzle.h1, puzzle.rival))
        factors = {Fraction(1)} | {
            (bottom[b] - bottom[a]) / (top[a] - top[b])
            for a in top
            for b in top
            if top[a] != top[b]
        }
        weights = [
            log10(factor)
            for factor in factors
            if factor > 0 and len(best_of({a: factor * top[a] + bottom[a] for a in top})) > 1
        ]
        assert [found.switch_weight] == close([min(weights, key=abs, default=None)])
        switched += bool(found.switch_weight)
        for action in found.actions:
            sides = [
                float(t[action.name] / m) if m else None
                for m, t in ((first, top), (second, bottom))
            ]
            assert [action.utility_h1, action.utility_h2] == close(sides)
    assert switched > 20


def test_each_action_is_best_within_its_range_of_prior_odds_and_nowhere_else():
    for gamble in gambles(50, is_opposite=True):
        case = gamble.puzzle.case(actions=gamble.actions, prior_odds="unknown")
        ranges = {a.name: a.prior_odds for a in bo.decide(case).actions if a.prior_odds}
        edges = [edge for span in ranges.values() for edge in span if 0 < edge < math.inf]
        for odds in [
            1e-9,
            0.37,
            1e9,
            *[edge * shift for edge in edges for shift in (0.999, 1.001)],
        ]:
            mass, totals = gamble.at_odds(Fraction(odds))
            assert {n for n, (low, high) in ranges.items() if low < odds < high} == best_of(totals)
        found = bo.decide(case.replace(prior_odds=odds))
        assert found.actions[0].utility == close(float(max(totals.values()) / mass))


@pytest.mark.parametrize("odds", [None, 0.25])
def test_the_value_of_a_test_matches_the_full_joint(odds):
    valuable = 0
    for gamble in gambles(150, is_opposite=bool(odds)):
        case = gamble.puzzle.case(actions=gamble.actions, prior_odds=odds)

        def totals(*events, gamble=gamble):
            return gamble.at_odds(Fraction(odds), *events) if odds else gamble.totals(*events)

        (mass, now), found = totals(), bo.next_evidence(case).candidates
        for candidate in found:
            after = [totals({candidate.node: [outcome.state]}) for outcome in candidate.outcomes]
            value = sum(max(each.values()) for _, each in after) - max(now.values())
            assert candidate.value == close(float(value / mass))
            assert (candidate.value == 0) == (value == 0)
            assert list(map(set, candidate.best_actions)) == [
                best_of(each) if chance else set() for chance, each in after
            ]
            valuable += value > 0
        assert all(a.value >= b.value - 1e-9 for a, b in itertools.pairwise(found))
    assert valuable > 10


def test_the_dear_test_is_worth_more_than_the_cheap_one():
    now, found = bo.decide(embolism()).actions[0], bo.next_evidence(embolism())
    assert now[:2] == ("treat", -3300)
    after = [(c.node, now.utility + c.value - c.cost) for c in found.candidates]
    assert after == [("CT", close(-2089.5)), ("DDimer", close(-2322.5))]
    assert found.to_frame()["value"].tolist() == close([1810.5, 997.5])
    assert bo.next_evidence(embolism(actions=None)).candidates[0].node == "DDimer"


def test_ties_are_ties():
    found = bo.decide(embolism(prior_odds="3:25"))
    assert (found.best, found.switch_weight) == (("treat", "wait"), 0)
    assert "“treat” and “wait” tie for best" in str(found)
    twins = {"a": "-0.1 - 0.2 * PE", "b": {"PE=yes": -0.3, "else": -0.1}, "c": -1}
    assert bo.decide(embolism(actions=twins, prior_odds="unknown")).best == ("a", "b")
    network = bo.Network([*embolism().network.nodes, embolism().network["CT"].replace(name="CT2")])
    assert "It ties with" in str(bo.next_evidence(embolism(network=network)))


def test_a_rare_disaster_costs_no_digits():
    network = bo.Network([bo.Node("Melt", table=1e-30)])
    actions = {"run": {"Melt=yes": -1e30, "else": 3}, "stop": 1.999999}
    found = bo.decide(bo.Case(network, "Melt=yes", actions=actions))
    assert [action.utility for action in found.actions] == close([2, 1.999999])
    assert "1.999999" in str(found)


def test_with_no_prior_only_what_is_determined_is_given():
    actions = {"rest": {"Illness=flu": -1, "else": -4}, "work": {"Illness=flu": -10, "else": 0}}
    case = bo.Case(
        illness(None), "Illness=flu", "Illness=cold", evidence={"Fever": "yes"}, actions=actions
    )
    found = bo.decide(case)
    assert (found.best, found.switch_weight, found.actions[0].utility) == ((), None, None)
    assert found.actions[0].prior_odds == close((0, 4 / 9 / 3))
    assert "assume that one of them is true" in found.notes[0]
    outlook = bo.next_evidence(case)
    assert (outlook.candidates[0].value, outlook.has_values) == (None, False)
    assert "so the ranking is by information" in outlook.notes[-1]
    with pytest.raises(bo.CaseError, match="Illness has no table"):
        bo.decide(case.replace(h1=None))
    with pytest.raises(bo.CaseError, match="can both be true"):
        bo.decide(case.replace(network=illness(), h2="Illness=flu|cold", prior_odds=2))


def test_an_exclusion_needs_no_prior_and_contradicts_a_prior_of_0():
    found = bo.decide(embolism(prior_odds="unknown").observe("PE", "no"))
    assert (found.best, found.actions[0][:4]) == (("wait",), ("wait", 0, None, 0))
    assert bo.decide(embolism(prior_odds=0)).switch_weight is None
    with pytest.raises(bo.CaseError, match="rules out all that the prior allows"):
        bo.decide(embolism(prior_odds=0).observe("PE", "yes"))


def test_every_kind_of_node_takes_part():
    case = every_kind().replace(actions={"a": "3 * H - 2 * Other", "b": 0})
    posteriors = bo.query(case)
    utility = 3 * posteriors["H"]["yes"] - 2 * posteriors["Other"]["yes"]
    assert {a.name: a.utility for a in bo.decide(case).actions} == close({"a": utility, "b": 0})


def test_with_no_hypotheses_the_nodes_of_the_actions_stand_in():
    case = bo.Case(illness(), actions={"rest": -1, "work": {"Illness=flu": -10, "else": 0}})
    assert [c.node for c in bo.next_evidence(case).candidates] == ["Fever", "Cough"]
    assert bo.next_evidence(case, "Illness").candidates[0].value == close(0.05 * 9)


def test_noisy_nodes_and_templates_take_part():
    faults = [bo.Node(f"F{i}", table=0.02 * (i + 1), role="hypothesis") for i in range(8)]
    causes = {f"F{i}=yes": 0.9 - i / 10 for i in range(8)} | {"leak": 0.01}
    sign = bo.Node("Sign", parents=[fault.name for fault in faults], noisy_or=causes)
    network = bo.Network([*faults, bo.Instance("Day", bo.Template("Look", [sign]), times=4)])
    actions = {"fix": "9 * F6 - 2.4 - Day4.Sign / 2", "leave": {"F7=yes": -1, "else": 0}}
    case = bo.Case(network, evidence={"Day1.Sign": "yes", "Day2.Sign": "no"}, actions=actions)

    def best(case):
        p = {node: states["yes"] for node, states in bo.query(case).items()}
        return max(9 * p["F6"] - 2.4 - p["Day4.Sign"] / 2, -p["F7"])

    assert bo.decide(case).actions[0].utility == close(best(case))
    (found,) = bo.next_evidence(case, "Day3.Sign").candidates
    after = sum(o.probability * best(case.observe(found.node, o.state)) for o in found.outcomes)
    assert found.value == close(after - best(case))
    assert found.value > 0


def test_an_estimate_says_so_and_its_error_covers(monkeypatch):
    rows = {"previous.Worn=yes": 0.9, "previous.Worn=no, Bad=yes": 0.15, "else": 0.05}
    worn = bo.Node("Worn", parents=["previous.Worn", "Bad"], table=rows, sample_size=5)
    loud = bo.Node("Loud", parents="Worn", table={"Worn=yes": 0.7, "else": 0.2}, sample_size=5)
    days = bo.Instance("Day", bo.Template("Step", [worn, loud]), {"previous.Worn": "New"}, times=14)
    network = bo.Network([bo.Node("Bad", table=0.3), bo.Node("New", table=0.01), days])
    actions = {"stop": "-3 * Bad", "run": "-10 * Day14.Worn"}
    evidence = {f"Day{i}.Loud": i > 6 for i in range(1, 15)}
    case = bo.Case(network, "Bad=yes", evidence=evidence, actions=actions)
    exact, leaf = bo.decide(case), case.without("Day14.Loud")
    chance = bo.query(leaf, "Day14.Loud")["Day14.Loud"]["yes"]
    monkeypatch.setattr(unknowns, "MOST_SECONDS", 0)
    assert bo.query(leaf, "Day14.Loud")["Day14.Loud"]["yes"] == pytest.approx(chance, abs=0.01)
    found = bo.decide(case)
    assert (exact.standard_error, "By an estimate" in str(found)) == (0, True)
    for ours, true in zip(found.actions, exact.actions, strict=True):
        assert 0 < abs(ours.utility - true.utility) < 3 * found.standard_error < 1


@pytest.mark.parametrize("odds", [None, "3:25", "1:1000"])
def test_the_waterfall_marks_the_threshold(odds):
    result = bo.decompose(embolism(prior_odds=odds).observe("CT", "negative"))
    layout = WaterfallLayout(result, None, None, bo.decide(result))
    weight = math.log10(3000 / 25_000 / result.prior_odds)
    assert layout.threshold == (close(weight), "wait", "treat")
    assert layout.limits()[0] < weight < layout.limits()[1]


def test_the_names_of_actions_stay_text():
    case = embolism(actions={HOSTILE[0]: "-PE", "$y$": -0.5})
    picture = bo.waterfall(bo.decompose(case)).render("svg").decode()
    assert "$y$ ▶" in picture
    assert "<script" not in picture + bo.decide(case)._repr_html_()


def test_the_commands(run):
    path = EXAMPLES / "embolism.yaml"
    sentence = "“wait”; a further factor of 7.65 towards H1 would make it “treat”."
    for command in ("explain", "decide"):
        assert sentence in run(command, path, "-e", "DDimer=negative").output
    assert "“wait” below 1:8.33" in run("explain", path, "--prior-odds", "unknown").output
    assert json.loads(run("decide", path, "--format", "json").stdout)["best"] == ["treat"]
    assert "treat,-3300.0," in run("decide", path, "--format", "csv").stdout
    text = run("ask", path, typed="negative\n").output
    assert "The best action is “wait”" in text
    assert "No question that is left is worth its cost" in text
    refused = run("decide", EXAMPLES / "burglary.yaml")
    assert (refused.exit_code, "the case has no actions" in refused.output) == (2, True)
