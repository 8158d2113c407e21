"""The report as a file, and in a real browser."""

import html
import itertools
import math
import random
import re

import pytest

import bayesnet_odds as bo
from bayesnet_odds.analyses.report import report_analyses
from bayesnet_odds.model.scales import strength
from bayesnet_odds.views import formatting
from tests.models import EXAMPLES, HOSTILE, burglary, every_kind, hostile, star
from tests.oracle import possible_puzzles
from tests.views.reading import row, same_as_written
from tests.views.test_bands import NUDGES, SCALES


def test_switching_off_moving_and_the_prior_match_a_fresh_decomposition(visit):
    case = bo.read_case(EXAMPLES / "chest_pain.yaml")
    page = visit(case)
    row(page, 1).locator("input").uncheck()
    row(page, 4).drag_to(row(page, 0))
    row(page, 3).locator("input").focus()
    page.keyboard.press("ArrowUp")
    changed = case.without("Tender").reorder(["Creatinine", "Spreads", "Troponin"])
    same_as_written(page, changed)
    drawn = page.locator("#network [data-part^=weight] text").all_text_contents()
    assert f"×{bo.decompose(changed).steps[2].bayes_factor:.2f} favours H1" in drawn
    assert page.get_by_text("without the reader's changes").first.is_visible()
    page.locator("#prior").fill("-2")
    same_as_written(page, changed.replace(prior_odds=0.01))
    page.locator("#reset").click()
    same_as_written(page, case)
    assert page.locator("#reset").is_disabled()


def test_random_cases_and_edge_cases_replay_exactly(visit):
    rng = random.Random(0)
    puzzles = [p.case() for p in possible_puzzles(14, tiny=0.05) if len(p.steps) > 1]
    edges = [star([(0.9, 1e-270), (0.8, 1e-270), (0, 0.5)], prior=p) for p in (0.3, 0, None)]
    for case in [*puzzles, *edges, every_kind(), bo.read_case(EXAMPLES / "break_in.yaml")]:
        page, names = visit(case), list(case.steps)
        row(page, 1).locator('[data-move="-1"]').click()
        same_as_written(page, case.reorder(names[1]))
        off = rng.randrange(len(names))
        row(page, off).locator("input").uncheck()
        same_as_written(page, case.reorder(names[1]).without(names[off]))


@pytest.mark.parametrize(("scale", "bounds"), [scale[:2] for scale in SCALES])
def test_the_script_keeps_a_factor_in_its_band_as_python_does(visit, scale, bounds):
    case = star([(0.9, 0.1)], scale=scale)
    weights = [math.log10(1 + (bound - 1) * (1 + nudge)) for bound in bounds for nudge in NUDGES]
    script = "(weights) => weights.map((w) => [factor(-w), times(w), strength(w)])"
    assert visit(case).evaluate(script, weights) == [
        [
            formatting.factor(-w, case.scale),
            formatting.times(w, case.scale),
            strength(w, case.scale),
        ]
        for w in weights
    ]


def test_a_long_case_offers_orders_and_single_removals(visit):
    case = star([(0.5, 0.5 - i / 50) for i in range(1, 19)])
    page = visit(case)
    page.locator("#order").select_option(label="Strongest first")
    same_as_written(page, bo.decompose(case, order="strongest").case)
    page.locator("#order").select_option(label="As written")
    row(page, 3).locator("input").uncheck()
    same_as_written(page, case.without("E3"))


def test_pointing_lights_a_finding_everywhere_and_the_network_zooms(visit):
    page = visit(burglary())
    page.locator("#network .step-1").hover()
    assert ["MaryCalls" in text for text in page.locator(".lit").all_text_contents()] == [True] * 3
    width = page.locator("#drawing svg").bounding_box()["width"]
    page.locator("#zoom-in").click()
    assert page.locator("#drawing svg").bounding_box()["width"] == pytest.approx(1.3 * width, abs=1)


@pytest.mark.parametrize("name", [*HOSTILE, "</textarea></script><!-- {{7*7}}", "W" * 200])
def test_users_text_stays_text_and_fits_a_phone(visit, name):
    page = visit(hostile(name), viewport={"width": 360, "height": 700})
    row(page, 0).locator("input").uncheck()
    assert page.locator("main h1").text_content() == name
    assert row(page, 0).locator("bdi").text_content() == f"{name} = {name}"
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize(
    "case", [every_kind(), hostile("</textarea> &amp; \\")], ids=["kinds", "text"]
)
def test_the_case_can_be_copied_out(case, file):
    copied = re.search(r"(?s)<textarea[^>]*>(.*?)</textarea>", bo.report(case).html)[1]
    assert bo.read_case(file(html.unescape(copied))) == case


def headings(case):
    return re.findall(r"<h2>(.*?)</h2>", bo.report(case).html.partition("</main>")[0])


def test_sections_with_nothing_to_say_are_left_out():
    assert {"Average against best fit", "What to check next"} <= set(
        headings(every_kind().without("Tip"))
    )
    assert "All the hypotheses" not in headings(burglary())
    assert "The ledger" not in headings(star([]))
    court = bo.report(bo.read_case(EXAMPLES / "break_in.yaml")).html
    assert "P(H1)" not in court.partition("<script")[0]


def test_what_would_take_too_long_is_left_out_and_named(monkeypatch):
    monkeypatch.setattr(report_analyses, "SECONDS", 1e-9)
    page = bo.report(burglary())
    assert "397 times" in page.html
    assert "Is anything counted twice?" not in page.html
    assert "to work out here: double counting," in page.html
    assert "bayesnet-odds diagnose" in page.notes[0]


def test_a_slow_model_prints_what_its_word_file_says(monkeypatch):
    monkeypatch.setattr(report_analyses, "SECONDS", 1e-9)
    case = bo.read_case(EXAMPLES / "activity.yaml")
    printed = bo.report(case).html.partition('<div id="statement">')[2]
    signed, printed = (
        re.findall(
            r"<(?:p|td|li)\b.*?</(?:p|td|li)>", re.sub(r"(?s)<figure>.*?</figure>", "", page)
        )
        for page in (bo.statement(case).html, printed.partition("</article>")[0])
    )
    assert printed == signed
    assert any("with a probability of 90%" in words for words in printed)


@pytest.mark.parametrize("count", [100, 400])
def test_many_findings_give_a_short_waterfall(count):
    page = bo.report(star([(0.5, 0.5 - i / 1000) for i in range(count)])).html
    assert len(re.findall(r'<li class="row[^>]*">', page.partition("</main>")[0])) in range(10, 21)
    assert len(page) < 10**6


def test_the_waterfall_runs_from_prior_to_posterior(run, tmp_path):
    run(
        "explain",
        EXAMPLES / "burglary.yaml",
        "--waterfall",
        tmp_path / "a.svg",
        "-o",
        tmp_path / "a.html",
    )
    words = re.findall(r">([^<]+)</text>", (tmp_path / "a.svg").read_text("utf-8"))
    assert "0.1% ×16.5 ×24.0 28.4%" in " ".join(words)
    assert "397 times" in (tmp_path / "a.html").read_text("utf-8")
    falls = bo.waterfall(bo.decompose(burglary())).paint.args[0].bars
    ends = itertools.chain(falls[0].bar, falls[1].bar, falls[1].ghost)
    assert [round(10**end) for end in ends] == [1, 17, 17, 397, 17, 982]


def test_whiskers_are_the_intervals():
    ranges = bo.uncertainty(bo.read_case(EXAMPLES / "swabs.yaml"))
    layout = bo.waterfall(ranges.decomposition).paint.args[0]
    assert layout.whisker == (ranges.low, ranges.high)
    assert layout.bars[1].whisker[1] == pytest.approx(math.log10(0.8 * 22) + ranges.steps[1].high)


@pytest.mark.parametrize("name", HOSTILE)
def test_users_text_stays_text_in_a_chart(name):
    svg = bo.waterfall(bo.decompose(hostile(name)))._repr_svg_()
    assert name in map(html.unescape, re.findall(r">([^<]+)</text>", svg))


def test_a_fold_follows_the_steps_inside_it(visit):
    case = bo.read_case(EXAMPLES / "machine.yaml")
    page = visit(case)
    row(page, 4).locator("input").uncheck()
    changed = bo.decompose(case.without("Day5.Loud"))
    same_as_written(page, changed.case)
    folded = sum(step.weight for step in changed.steps[2:-1])
    drawn = page.locator("#network .fold [data-part=weight-rest] text").text_content()
    assert drawn == f"{formatting.factor(folded)} favours H1"
