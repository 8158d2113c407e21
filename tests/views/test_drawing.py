import math
import re
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest

import bayesnet_odds as bo
from tests.models import EXAMPLES, HOSTILE, burglary, hidden_chain, hostile, star
from tests.oracle import possible_puzzles
from tests.shared import SHARED, needs_shared

SVG = "{http://www.w3.org/2000/svg}"


def words(picture):
    return [text.text for text in ElementTree.fromstring(picture._repr_svg_()).iter(f"{SVG}text")]


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.svg", b"<?xml"), ("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF"), ("a.dot", b"digraph")],
)
def test_each_format_is_written(tmp_path, name, start):
    bo.draw(bo.decompose(burglary()), tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_the_picture_carries_the_result():
    shown = words(bo.draw(bo.decompose(burglary())))
    assert {"Is there a burglar?", "×16.5", "×24.0", "P(H1) 0.1% → 28.4%", "76.1%"} <= set(shown)
    assert "397 times more probable" in " ".join(shown)


def test_bars_share_one_scale_of_weights():
    dot = bo.draw(bo.decompose(star([(0.5, 0.005), (0.05, 0.5)]))).dot
    bars = re.findall(r'width="(\d+)" height="9" fixedsize="true" bgcolor="#(0072B2|C85200)"', dot)
    assert bars == [("56", "0072B2"), ("28", "C85200")]


def test_groups_given_nodes_and_exclusions_are_marked():
    case = bo.read_case(EXAMPLES / "break_in.yaml").replace(given={"Customer": "yes"})
    shown = words(bo.draw(bo.decompose(case.observe("Breaker", "other"))))
    assert {"Glass fragments", "given: yes", "rules out H1"} <= set(shown)


def test_a_long_case_is_folded_and_its_factors_still_multiply_to_the_total():
    result = bo.decompose(star([(0.5, 0.5 - i / 200) for i in range(1, 61)]))
    shown = words(bo.draw(result))
    assert "50 other steps" in shown
    assert "This shows 11 of the 61 nodes" in " ".join(shown)
    factors = [float(word[1:].replace(",", "")) for word in shown if word.startswith("×")]
    assert math.log10(math.prod(factors)) == pytest.approx(result.weight, abs=0.02)
    assert "other steps" not in bo.draw(result, whole=True).dot


@pytest.mark.parametrize("name", HOSTILE)
def test_users_text_stays_text(name):
    assert words(bo.draw(bo.decompose(hostile(name)))).count(name) >= 3


def test_an_entity_is_not_decoded():
    assert "&lt;" in [w.replace("\u2060", "") for w in words(bo.draw(hostile("&lt;").network))]


def test_random_cases_render_from_several_threads():
    results = [bo.decompose(puzzle.case()) for puzzle in possible_puzzles(40)]
    with ThreadPoolExecutor(2) as pool:
        for result, shown in zip(results, pool.map(words, map(bo.draw, results)), strict=True):
            assert set(result.case.network) <= set(shown)


def test_networks_and_posteriors_are_drawn_too():
    assert "yes or no" in words(bo.draw(burglary().network))
    assert "28.4%" in words(bo.draw(bo.query(burglary())))


def test_a_diagnosis_links_the_pair_and_marks_the_node_they_share():
    picture = bo.draw(bo.diagnose(burglary()))
    assert {"redundant", "÷2.48", "alone: ×59.4"} <= set(words(picture))
    (marked,) = [line for line in picture.dot.splitlines() if "penwidth=3.5" in line]
    assert ">Alarm<" in marked


def test_a_ranking_is_drawn():
    assert "#2 yes: 28.4%" in words(bo.draw(bo.rank(burglary())))


def test_a_missing_system_library_says_what_to_install(tmp_path, monkeypatch):
    (tmp_path / "pygraphviz.py").write_text("raise ImportError('libX11.so.6: not found')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(bo.Error, match=r"libX11.*apt-get install"):
        bo.draw(burglary().network, tmp_path / "a.svg")


@needs_shared
@pytest.mark.parametrize("name", ["alarm", "hepar2", "munin", "pigs", "diabetes"])
def test_real_networks_stay_small_and_show_their_strongest_finding(name):
    result = bo.decompose(bo.read_case(SHARED / "cases" / "suite" / f"{name}.yaml"))
    picture = bo.draw(result)
    assert picture._repr_svg_().count('class="node"') <= 30
    assert max(result.steps, key=lambda step: abs(step.weight)).name in words(picture)


@pytest.mark.parametrize("make", [hidden_chain, lambda count: star([(0.6, 0.3)] * count)])
def test_ten_thousand_findings_print_and_draw_as_a_summary(make):
    result = bo.decompose(make(10_000))
    assert len(str(result).splitlines()) < 70
    assert "other steps" in " ".join(words(bo.draw(result)))
    assert bo.waterfall(result).height < 11
    assert len(bo.report(result).html) < 2 * 10**6
