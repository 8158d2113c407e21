"""The report under a reader's hand: a real pointer, a finger, a keyboard and a printer."""

import base64
import functools
import io
import math
import re
import unicodedata

import pytest

import bayesnet_odds as bo
from bayesnet_odds.views.tables.decision import decision_sentence
from tests.models import EXAMPLES, ROOT, illness, star
from tests.shared import SHARED, needs_shared
from tests.views.reading import centre, order_on, printed, row, same_as_written, type_prior

DESK = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}


@functools.cache
def case_of(name):
    if name == "exclusion":
        return bo.read_case(ROOT / "tests" / "cases" / "edge" / "exclusion.yaml")
    if name in ("alarm", "hepar2"):
        return bo.read_case(SHARED / "cases" / "suite" / f"{name}.yaml")
    if name == "long":  # three large steps, then 13 small, a large, and 8 more small
        sizes = [3, 4, 5, *[1.001] * 13, 6, *[1.002] * 8]
        return star([(0.5, 0.5 / size) for size in sizes])
    return bo.read_case(EXAMPLES / f"{name}.yaml")


@functools.cache
def report_on(name):
    return bo.report(case_of(name))


def notes_on(page):
    return " ".join(page.locator("header .note, #waterfall .note").all_inner_texts())


@pytest.mark.parametrize("steps", [1, 12])
def test_a_dragged_finding_lands_where_it_is_dropped(visit, steps):
    page = visit(report_on("shared_source"), **DESK)
    start, end = centre(row(page, 2).locator("bdi")), centre(row(page, 0).locator("bdi"))
    assert start[1] < 800
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=steps)
    page.mouse.up()
    assert order_on(page) == ["Radio = yes", "Herald = yes", "Courier = yes"]
    assert centre(row(page, 2))[1] == pytest.approx(end[1], abs=1)
    assert page.locator("#falls .off").count() == 0


@pytest.mark.parametrize(
    ("name", "width"), [("break_in", 1280), ("exclusion", 1280), ("exclusion", 700)]
)
def test_a_second_click_on_the_same_spot_undoes_the_first(visit, name, width):
    page = visit(report_on(name), viewport={"width": width, "height": 1000})
    for step in range(3):
        spot = centre(box := row(page, step).locator("input"))
        for off in (1, 0):
            page.mouse.click(*spot)
            assert centre(box) == pytest.approx(spot, abs=1)
            assert (page.locator("#falls .off").count(), box.is_checked()) == (off, not off)
    assert page.locator("#reset").is_disabled()


def test_a_finger_switches_drags_and_types(visit):
    page, case = visit(report_on("chest_pain"), **PHONE), case_of("chest_pain")
    names = list(case.steps)
    row(page, 1).evaluate("row => row.scrollIntoView({block: 'center'})")
    spot = centre(row(page, 1).locator("input"))
    for off in (1, 0, 1):
        page.touchscreen.tap(*spot)
        assert row(page, 1).locator("input").is_checked() != off
    (x, start), (_, end) = centre(row(page, 2).locator(".movers")), centre(row(page, 0))
    finger = page.context.new_cdp_session(page)
    for kind, y in (("Start", start), ("Move", start - 30), ("Move", end), ("End", None)):
        points = [] if y is None else [{"x": x, "y": y}]
        finger.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    page.wait_for_selector(".dragged", state="detached")
    row(page, 4).locator('[data-move="-1"]').tap()
    type_prior(page, "1:3")
    order = [names[i] for i in (2, 0, 1, 4, 3)]
    same_as_written(page, case.reorder(order).without(names[1]).replace(prior_odds="1:3"))


def test_a_fold_opens_where_it_is_and_switches_nothing_off(visit):
    page = visit(report_on("long"), **DESK)
    fold = page.get_by_text("13 steps together").first
    fold.scroll_into_view_if_needed()
    spot, total = centre(fold), page.locator("#total").inner_text()
    page.mouse.click(*spot)
    assert [row(page, step).is_visible() for step in (3, 15, 17)] == [True, True, False]
    assert (page.locator("#total").inner_text(), page.locator(".off").count()) == (total, 0)
    assert row(page, 3).locator(".factor").inner_text() == "×1.00"
    row(page, 4).locator("input").uncheck()
    page.mouse.click(*centre(page.locator("#falls .fold button").first))
    assert page.locator("#falls .fold").first.inner_text().startswith("13 steps together, 1 off")
    assert not row(page, 3).is_visible()


def test_a_second_finding_off_in_a_long_case_is_refused_at_its_control(visit):
    page = visit(report_on("long"), **DESK)
    row(page, 0).locator("input").uncheck()
    (box := row(page, 16).locator("input")).scroll_into_view_if_needed()
    assert box.is_disabled()
    page.mouse.click(*centre(box))
    assert (box.is_checked(), row(page, 0).locator("input").is_checked()) == (True, False)
    assert "Tick “E0 = yes” again first" in page.locator("#refusal").inner_text()
    assert abs(centre(page.locator("#refusal"))[1] - centre(box)[1]) < 70
    page.locator("#order").select_option(label="Reversed")
    assert order_on(page)[0] == "E0 = yes"
    assert page.locator("#order option:checked").inner_text() == "As written"


def test_caveats_that_hold_stay_and_each_gap_has_its_reason(visit):
    page = visit(report_on("exclusion"))
    row(page, 0).locator("input").uncheck()
    assert row(page, 2).locator(".factor").inner_text() == "n/a"
    assert "DNA rules out H1, so later steps have no factor" in notes_on(page)
    row(page, 1).locator("input").uncheck()
    assert "rules out" not in notes_on(page)

    page = visit(report_on("shared_source"))
    page.locator("#prior").fill("0")
    assert "n/a" in page.locator("#ledger table").inner_text()
    for note in bo.decompose(case_of("shared_source").replace(prior_odds=1)).notes:
        assert note in notes_on(page)


def test_a_whisker_stays_while_it_holds_and_the_caption_follows(visit):
    page = visit(report_on("swabs"))

    def whiskered():
        rows = page.locator("main .row:has(.whisker:not([hidden])) .name").all_inner_texts()
        return [re.search("Handle|Blade|Print|All", name)[0] for name in rows]

    row(page, 1).locator('[data-move="-1"]').click()
    assert whiskered() == ["Print", "All"]
    assert "Whiskers are 90%" in notes_on(page)
    assert "rests on other findings has none" in notes_on(page)
    row(page, 0).locator("input").uncheck()
    assert whiskered() == []
    assert "Whiskers" not in notes_on(page)
    page.locator("#reset").click()
    assert whiskered() == ["Handle", "Blade", "Print", "All"]


def test_the_prior_is_typed_and_restored_by_itself(visit):
    page, case = visit(report_on("burglary")), case_of("burglary").without("JohnCalls")
    row(page, 0).locator("input").uncheck()
    for typed, odds in (("10%", "1:9"), (" 1 : 60,000,000", "1:60000000")):
        type_prior(page, typed)
        same_as_written(page, case.replace(prior_odds=odds))
    for typed in ("0.1", "0%", "120%", "1:1e40", "1,5:1", "-1:-3", ":3", "soon"):
        type_prior(page, typed)
        assert page.locator("#refusal").inner_text().startswith("Type odds")
        assert page.locator("#prior-text").input_value() == " 1 : 60,000,000"
    page.locator("#restore").click()
    same_as_written(page, case)
    page = visit(report_on("shared_source"))
    type_prior(page, "10%")
    assert "H2 is not the opposite of H1" in page.locator("#refusal").inner_text()


def test_reset_is_the_first_tab_stop_and_each_finding_is_one(visit):
    page, stops = visit(report_on("chest_pain")), []
    for _ in range(9):
        page.keyboard.press("Tab")
        stops.append(page.evaluate("document.activeElement.id || document.activeElement.type"))
    assert stops == ["reset", "prior-text", "prior", "restore", *["checkbox"] * 5]


@pytest.mark.parametrize("name", ["break_in", "chest_pain", "machine", "activity"])
def test_the_copy_is_the_case_that_is_shown(visit, file, name):
    page, case = visit(report_on(name)), case_of(name)
    names = list(case.steps)
    row(page, 1).locator("input").uncheck()
    shown = case.without(names[1]).replace(statement=None)
    if page.locator(".movers").count():
        row(page, 2).locator('[data-move="-1"]').click()
        row(page, 0).locator('[data-move="1"]').click()
        shown = shown.reorder(names[2])
    if page.locator("#prior").count():
        type_prior(page, "12.5%")
        shown = shown.replace(prior_odds="1:7")
    assert bo.read_case(file(page.locator("#case").input_value())) == shown
    page.locator("#reset").click()
    assert bo.read_case(file(page.locator("#case").input_value())) == case


def sourced(count):
    """A case with a source note on every table, and a statement."""
    case = star([(0.5 + i / 100, 0.25) for i in range(count)], statement={"author": "A. Ray"})
    nodes = [node.replace(note=f"Study of {node.name}.") for node in case.network.nodes]
    return case.replace(network=bo.Network(nodes))


@pytest.mark.parametrize("has_script", [True, False])
def test_the_authors_case_prints_as_the_statement(visit, has_script):
    from docx import Document

    case = sourced(14)
    sheets = printed(visit(case, java_script_enabled=has_script))
    assert f"Page 2 of {len(sheets)}" in sheets[1]
    text = re.sub(r"Page \d+ of \d+| ", "", "".join(sheets))
    document = Document(io.BytesIO(bo.statement(case).docx()))
    cells = [cell for table in document.tables for line in table.rows for cell in line.cells]
    for part in [*document.paragraphs, *cells]:
        assert "".join(unicodedata.normalize("NFKC", part.text).split()) in text
    assert all(f"Studyof{name}." in text for name in case.network)
    assert "Theledger" not in text


def test_each_printed_page_has_the_reference_as_text(visit):
    reference = '24/7 "</style>\\'
    page = visit(case_of("burglary").replace(statement={"reference": reference}))
    sheets = printed(page)
    assert "Propositions" in sheets[0]
    assert all(reference in text for text in sheets)


def test_a_changed_case_prints_its_changes_first_and_nothing_to_sign(visit):
    page = visit(case := sourced(14))
    type_prior(page, "10%")
    row(page, 2).locator("input").uncheck()
    sheets = printed(page)
    assert "Switched off: “E2 = yes”. Prior odds: 1:9, in place of 1:2.33." in sheets[0]
    assert "not the author's statement" in sheets[0]
    assert "A. Ray" not in (text := " ".join(sheets))
    assert all(f"Study of {name}." in text for name in case.network)
    assert "0.63" in text.partition("The result is only as good")[2]
    assert page.locator("#model details[open]").count() == 0  # as the reader had them


def actions_cases():
    embolism = bo.read_case(EXAMPLES / "embolism.yaml")
    tested = embolism.replace(evidence={"DDimer": "positive", "CT": "negative"})
    three = {"a": {"H=yes": -1, "else": -9}, "b": -3, "c": {"H=yes": -20, "else": 0}}
    lumped = {"rest": {"Illness=flu": -9, "Illness=cold": -4, "else": 0}, "treat": -3}
    signs = {"Fever": "yes", "Cough": "yes"}
    yield tested
    yield tested.replace(prior_odds="unknown")
    yield star([(0.9, 0.1), (0, 0.4), (0.2, 0.8)], actions=three)
    yield bo.Case(illness(), "Illness=flu", evidence=signs, actions=lumped)
    yield bo.Case(
        illness(), "Illness=flu", "Illness=cold", evidence=signs, actions=lumped, prior_odds=1
    )


@pytest.mark.parametrize("case", actions_cases(), ids=range(5))
def test_the_best_action_follows_the_readers_changes(visit, case):
    page = visit(case)
    assert page.locator("#action").inner_text() == decision_sentence(bo.decide(case))
    for step in (1, 0):
        row(page, step).locator("input").uncheck()
        shown = case.without_findings(set(list(case.steps)[step:2]))
        assert page.locator("#action").inner_text() == decision_sentence(bo.decide(shown))
    for odds in ("1:50", "1:2", "40:1") if case.prior_odds != "unknown" else ():
        type_prior(page, odds)
        decision = bo.decide(shown.replace(prior_odds=odds))
        assert page.locator("#action").inner_text() == decision_sentence(decision)


def test_the_threshold_is_where_the_action_changes(visit):
    page = visit(next(actions_cases()))
    type_prior(page, "1:3")
    mark = page.locator("main .threshold bdi")
    assert mark.all_inner_texts() == ["wait", "treat"]
    # Treating is as good as waiting at odds of 3,000 to 25,000.
    box = mark.first.bounding_box()
    ticks = page.locator(".tick:visible").all()[:2]
    (a, left), (b, right) = [(float(t.get_attribute("data-at")), centre(t)[0]) for t in ticks]
    expected = left + (right - left) * (math.log10(3 / 25) - a) / (b - a)
    assert box["x"] + box["width"] == pytest.approx(expected, abs=2)
    assert "dashed line" in notes_on(page)


def test_an_action_that_the_page_cannot_work_out_is_not_guessed(visit):
    actions = {"rest": {"Illness=flu": -9, "else": 0}, "treat": -3}
    page = visit(
        bo.Case(
            illness(), "Illness=flu", "Illness=cold", evidence={"Fever": "yes"}, actions=actions
        )
    )
    row(page, 0).locator("input").uncheck()
    assert "has not been worked out" in page.locator("#action").inner_text()


CUT_OR_TINY = """() => {
  for (const part of document.querySelectorAll("details")) part.open = true;
  const isShown = (element) => element.checkVisibility();
  const cut = [...document.querySelectorAll("main :is(.scroll, #drawing)")].filter(isShown)
    .filter((box) => box.scrollWidth > box.clientWidth + 1);
  const tiny = [...document.querySelectorAll("main :is(td, li, p, small, bdi, .tick)")]
    .filter(isShown).filter((element) => parseFloat(getComputedStyle(element).fontSize) < 10.5);
  return [...cut, ...tiny].map((element) => element.textContent.slice(0, 60));
}"""


LARGE = [pytest.param(name, marks=needs_shared) for name in ("alarm", "hepar2")]


@pytest.mark.parametrize("name", ["chest_pain", *LARGE])
def test_nothing_is_cut_or_tiny_on_a_phone(visit, name):
    page = visit(report_on(name), **PHONE)
    assert page.evaluate(CUT_OR_TINY) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert (
        page.locator("#outline li").count()
        == page.locator("#drawing .node:not(.step-rest)").count()
    )
    page.locator("#show-drawing").tap()
    assert page.locator("#drawing .hypothesis text").first.bounding_box()["height"] > 12
    assert 0 < centre(page.locator("#drawing .hypothesis"))[0] < 360


@pytest.mark.parametrize(
    ("name", "screen"), [("chest_pain", DESK), ("long", PHONE), ("embolism", DESK)]
)
def test_axe_finds_nothing(visit, name, screen):
    from axe_playwright_python.sync_playwright import Axe

    case = case_of(name)
    page = visit(report_on(name) if case.steps else case.observe("CT", "negative"), **screen)
    row(page, 0).locator("input").uncheck()
    violations = Axe().run(page).response["violations"]
    assert [(v["id"], v["nodes"][0]["html"]) for v in violations] == []


def test_firefox_drags_undoes_types_and_prints(firefox, tmp_path):
    from pypdf import PdfReader
    from selenium.webdriver import ActionChains, Keys

    def find(selector):
        return firefox.find_element("css selector", selector)

    def first_sheet():
        return PdfReader(io.BytesIO(base64.b64decode(firefox.print_page()))).pages[0].extract_text()

    report_on("shared_source").save(tmp_path / "a.html")
    firefox.get((tmp_path / "a.html").as_uri())
    assert "proposition" in first_sheet()
    radio, herald = (find(f'#falls [data-step="{step}"] bdi') for step in (2, 0))
    ActionChains(firefox, duration=50).drag_and_drop(radio, herald).perform()
    assert [find(f"#falls li:nth-child({n}) bdi").text[0] for n in (1, 2, 3)] == list("RHC")
    ActionChains(firefox, duration=50).click(find('#falls [data-step="1"] input')).perform()
    assert find("#total").text == "×157"  # 8 for the radio, and 0.722 / 0.0367 for the Herald
    ActionChains(firefox, duration=50).click().perform()
    assert find("#total").text == "×213"
    find("#prior-text").send_keys(Keys.BACKSPACE * 4, "1:9", Keys.ENTER)
    assert "from 1:9 to 23.6:1" in find("#movement").text
    assert "Prior odds: 1:9" in " ".join(first_sheet().split())
