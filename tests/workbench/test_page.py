"""The workbench in a real browser, by pointer, by touch and by keyboard."""

import contextlib
import io
import json
import signal
import zipfile

import pytest

import bayesnet_odds as bo
from bayesnet_odds.views import formatting
from tests.models import EXAMPLES, HOSTILE, hidden_chain, hostile

PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}


class Tab:
    """A page, each of whose actions waits for the whole answer."""

    def __init__(self, page):
        self.page = page
        self.settle()

    def settle(self):
        self.page.wait_for_selector("#page[aria-busy=false]")

    def state(self, node, state):
        return self.page.locator(f'[data-do=toggle][data-node="{node}"][data-state="{state}"]')

    def card(self, node):
        return self.page.locator(f'.card[data-key="{node}"]')

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def click(self, target):
        if isinstance(target, str):
            target = self.page.get_by_role("button", name=target, exact=True).first
        target.click()
        self.settle()

    def type(self, label, text):
        self.field(label).fill(text)
        self.field(label).press("Enter")
        self.settle()

    def choose(self, label, value):
        self.field(label).select_option(value)
        self.settle()

    def drag(self, source, target):
        source.hover()
        self.page.mouse.down()
        box = target.bounding_box()
        self.page.mouse.move(box["x"] + 40, box["y"] + 12, steps=4)
        self.page.mouse.up()
        self.settle()

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def tab_to(self, selector):
        """Reach a control with the Tab key alone."""
        for _ in range(120):
            if self.page.evaluate("s => document.activeElement.matches(s)", selector):
                return
            self.page.keyboard.press("Tab")
        pytest.fail(f"{selector} cannot be reached")

    def enter(self, selector, text):
        self.tab_to(selector)
        self.page.keyboard.press("Control+a")
        self.page.keyboard.type(text)
        self.keys("Enter")

    def text(self, selector):
        return self.page.locator(selector).inner_text()

    def factors(self):
        return self.page.locator("li[data-step] .factor").all_inner_texts()

    def passes_axe(self):
        from axe_playwright_python.sync_playwright import Axe

        found = Axe().run(self.page).response["violations"]
        assert [(v["id"], v["nodes"][0]["html"]) for v in found] == []


@pytest.fixture
def visit(browser):
    """Open a server's page. The test fails on a script error, a dialog or an outside request."""
    pages, faults = [], []

    def open_(server, **options):
        pages.append(
            page := browser.new_page(**{"viewport": {"width": 1366, "height": 768}} | options)
        )
        page.set_default_timeout(15_000)
        homes = server.home, f"blob:{server.home}"
        page.on("pageerror", lambda fault: faults.append(str(fault)))
        page.on("dialog", lambda fault: faults.append(str(fault)))
        page.on("console", lambda m: "Security Policy" in m.text and faults.append(m.text))
        page.on("request", lambda r: r.url.startswith(homes) or faults.append(r.url))
        page.on("response", lambda r: r.status < 500 or faults.append(r.url))
        page.goto(server.address)
        return Tab(page)

    yield open_
    for page in pages:
        page.close()
    assert not faults


def printed_factors(run, path):
    steps = json.loads(run("explain", path, "--format", "json").stdout)["steps"]
    return [formatting.factor(step["weight"]) for step in steps]


def test_a_model_is_built_from_nothing_by_mouse_and_found_again(serve, visit, run):
    tab = visit(server := serve("new.yaml"))
    tab.passes_axe()
    for name in ("Flu", "Fever", "Cough"):
        tab.type("New node", name)
    for name, chances in (("Fever", ("90%", "10%")), ("Cough", ("60%", "30%"))):
        tab.drag(tab.card("Flu").locator(".heading"), tab.card(name))
        assert "not filled in" in tab.card(name).inner_text()
        tab.type("yes if Flu=yes", chances[0])
        tab.type("yes if Flu=no", chances[1])
    tab.choose("H1", "Flu=yes")
    tab.click(tab.state("Fever", "yes"))
    tab.click(tab.state("Cough", "no"))
    assert (tab.factors(), tab.text("#total")) == (["×9.00", "÷1.75"], "×5.14")  # 9 × 4/7
    assert "83.7%" in tab.state("Flu", "yes").inner_text()  # 36/43
    tab.passes_axe()

    tab.type("yes if Flu=no", "80%")
    assert tab.text("#total") == "×18.0"
    tab.click("Undo")
    assert (tab.text("#total"), tab.field("yes if Flu=no").input_value()) == ("×5.14", "30%")
    tab.click("Redo")
    tab.click("Save")
    assert printed_factors(run, server.path) == tab.factors() == ["×9.00", "×2.00"]

    tab.type("Name", "Wheeze")  # and never saved
    tab.page.reload()
    tab.settle()
    assert tab.field("Name").input_value() == "Wheeze"
    server.kill()
    tab.page.wait_for_selector("#offline")
    again = visit(serve("new.yaml"))
    assert (again.text("#total"), again.card("Wheeze").count()) == ("×18.0", 1)
    assert "Recovered" in again.text(".state")
    assert "Wheeze" not in server.path.read_text()


def test_a_model_is_built_by_keyboard_alone(serve, visit, run):
    tab = visit(server := serve("new.yaml"))
    for name in ("Flu", "Fever"):
        tab.enter("[aria-label='New node']", name)
    tab.enter("[aria-label='New parent']", "Flu")
    tab.enter("[aria-label='yes if Flu=yes']", "90%")
    tab.enter("[aria-label='yes if Flu=no']", "10%")
    tab.keys("Escape")
    tab.tab_to("#h1")
    tab.keys("ArrowDown")
    tab.tab_to(".heading[data-node=Flu]")
    tab.keys("ArrowRight", "ArrowDown", "Space")
    assert tab.text("#total") == "×9.00"
    tab.keys("ArrowDown", "Enter")
    assert tab.text("#total") == "÷9.00"
    tab.keys("Control+z", "Control+s")
    assert printed_factors(run, server.path) == ["×9.00"]
    server.kill()
    assert visit(serve("new.yaml")).text("#total") == "×9.00"


def test_a_case_is_tried_while_the_cards_stay_still(serve, visit, run):
    tab = visit(server := serve("burglary.yaml"))
    places = "[...document.querySelectorAll('.card button')].map(b => b.getBoundingClientRect().y)"
    boxes = [tab.card(name).bounding_box() for name in ("Alarm", "MaryCalls")]
    before = tab.page.evaluate(places)
    assert tab.factors() == ["×16.5", "×24.0"]
    rows = tab.page.locator("li[data-step]")
    tab.drag(rows.nth(1).locator("bdi"), rows.nth(0))
    assert tab.factors() == ["×59.4", "×6.68"]
    rows.nth(0).hover()
    tab.click("Move down: MaryCalls = yes")
    tab.click(tab.card("JohnCalls").get_by_role("button", name="given"))
    assert (tab.text("#total"), tab.page.evaluate(places)) == ("×24.0", before)
    tab.click(tab.state("Earthquake", "yes"))
    tab.type("Prior", "10%")
    assert "from 10.0% to" in tab.text("#conclusion")
    assert [tab.card(name).bounding_box() for name in ("Alarm", "MaryCalls")] == boxes
    tab.click("Save")
    assert printed_factors(run, server.path) == tab.factors()
    tab.click(tab.state("Earthquake", "yes"))
    assert tab.factors() == ["×24.0"]


def test_every_panel_follows_the_findings(serve, visit):
    tab = visit(serve("embolism.yaml"))
    assert "ask next" in tab.card("CT").inner_text()
    tab.click(tab.state("DDimer", "negative"))
    assert "best action is “wait”" in tab.text("#action")
    tab.click(tab.state("CT", "positive"))
    for name, words in {
        "Ranking": "The most probable is",
        "Double counting": "gives the true factor",
        "Next": "Expected utility",
        "Trust": "matters most",
        "Model": "Actions",
    }.items():
        tab.click(name)
        assert words in tab.text("#panel")
        tab.passes_axe()


def test_a_refusal_stands_at_its_place_and_the_text_stays(serve, visit):
    tab = visit(serve("chest_pain.yaml"))
    tab.drag(tab.card("ECG").locator(".heading"), tab.card("Age"))
    assert "cycle" in tab.card("Age").locator(".refusal").inner_text()
    tab.click(tab.card("ECG").locator(".heading"))
    field = tab.page.locator("#editor .grid input").first
    field.fill("0.99")
    field.press("Enter")
    tab.settle()
    tab.click(tab.state("Age", "younger"))
    assert field.input_value() == "0.99"
    assert "sum to" in tab.text("#editor .grid form .refusal")
    tab.passes_axe()
    field.press("Escape")
    assert (field.input_value() != "0.99", tab.page.locator(".refusal").count()) == (True, 0)


def test_impossible_findings_are_named_and_taken_back(serve, visit, file):
    nodes = "{H: {table: 0.5}, A: {table: 0.5}, B: {parents: [A], equals: A}}"
    file(f"nodes: {nodes}\nh1: H=yes\nevidence: {{A: yes}}\n")
    tab = visit(serve("case.yaml"))
    tab.click(tab.state("B", "no"))
    assert "cannot be true together" in tab.text("#conclusion")
    assert ["impossible" in tab.card(name).inner_text() for name in "HAB"] == [False, True, True]
    tab.click("Take back: A")
    assert "100%" in tab.state("A", "no").inner_text()


def test_an_edit_to_a_template_reaches_every_instance_and_changes_one_line(serve, visit, run):
    tab = visit(server := serve("activity.yaml"))
    before = tab.factors()
    tab.click(tab.card("Sleeve.Found").locator(".heading"))
    assert " to " in tab.page.locator("#editor .swing").first.inner_text()
    tab.type("yes if else", "5%")
    tab.click("Save")
    assert all(old != new for old, new in zip(before[:2], tab.factors(), strict=False))
    assert printed_factors(run, server.path) == tab.factors()
    original = (EXAMPLES / "activity.yaml").read_text()
    assert server.path.read_text() == original.replace("else: 1/1000", "else: 5%")


def test_nobodys_change_is_overwritten_in_silence(serve, visit):
    first, second = visit(server := serve("burglary.yaml")), visit(server)
    text = server.path.read_text()
    server.path.write_text(text.replace("Is there a burglar?", "From an editor"))
    for tab in (first, second):
        tab.page.wait_for_selector("h1:text('From an editor')")
        tab.click("Model")

    first.field("Title").fill("First")
    second.type("Title", "Second")
    assert first.page.wait_for_selector(".clash").inner_text().endswith("Second")
    assert first.field("Title").input_value() == "First"

    server.path.write_text(text)
    second.page.wait_for_selector("text=Keep mine")
    second.click("Save")
    assert server.path.read_text() == text
    second.click("Keep mine")
    second.click("Save")
    assert "title: Second" in server.path.read_text()


def test_another_tools_file_is_saved_under_a_new_name_and_downloads_work(serve, visit, tmp_path):
    bo.write_network(bo.read_network(EXAMPLES / "burglary.yaml"), tmp_path / "alarm.bif")
    original = (tmp_path / "alarm.bif").read_bytes()
    tab = visit(serve("alarm.bif"))
    tab.choose("H1", "Burglary=yes")
    tab.click(tab.state("JohnCalls", "yes"))
    tab.click("Save")
    assert bo.read_case(tmp_path / "alarm.yaml").evidence == {"JohnCalls": "yes"}
    assert (tmp_path / "alarm.bif").read_bytes() == original
    tab.page.click("#downloads summary")
    for name in ("report.html", "statement.docx", "network.svg", "waterfall.svg"):
        with tab.page.expect_download() as download:
            tab.page.click(f"#downloads [data-name='{name}']")
        data = download.value.path().read_bytes()
        if name.endswith("docx"):
            data = zipfile.ZipFile(io.BytesIO(data)).read("word/document.xml")
        assert (download.value.suggested_filename, b"16.5" in data) == (name, True)


def test_a_consultation_on_a_phone_asks_as_the_terminal_does(serve, visit, run):
    tab = visit(server := serve("car.yaml", "--read-only"), **PHONE)
    tab.page.tap("text=Consult")
    tab.page.wait_for_selector("#question")
    asked = []
    for _ in range(3):
        tab.settle()
        asked.append(tab.text("#question"))
        tab.page.locator(".offers button").first.tap()
    tab.settle()
    lines = run("ask", server.path, typed="1\n1\n1\n").stdout.splitlines()
    assert [line.partition("  [")[0] for line in lines if "  [1]" in line][:3] == asked
    tab.click("Back")
    assert tab.text("#question") == asked[2]
    assert tab.page.evaluate("document.documentElement.scrollWidth") == 360
    tab.passes_axe()
    assert visit(server).factors() == []  # the answers were this tab's own


def test_the_workbench_fits_a_phone(serve, visit):
    tab = visit(serve("chest_pain.yaml"), **PHONE)
    tab.state("Troponin", "normal").tap()
    tab.settle()
    assert tab.state("Troponin", "normal").get_attribute("aria-pressed") == "true"
    assert tab.page.locator("#total").bounding_box()["y"] >= 0
    assert tab.page.evaluate("document.documentElement.scrollWidth") == 360
    tab.passes_axe()


def test_a_large_network_opens_on_its_case_and_finds_the_rest(serve, visit, tmp_path):
    bo.write_case(case := hidden_chain(60), tmp_path / "long.yaml")
    tab = visit(serve("long.yaml"))
    shown = tab.page.locator(".card").count()
    assert f"shows {shown} of {len(case.network)} nodes" in tab.text(".hint")
    hidden = next(name for name in case.network if not tab.card(name).count())
    tab.type("Find a node", hidden.lower())
    assert (tab.card(hidden).count(), tab.text("#editor-title")) == (1, hidden)
    tab.click("Show every step")
    assert tab.factors() == [formatting.factor(s.weight) for s in bo.decompose(case).steps]


@pytest.mark.parametrize("name", HOSTILE[:2])
def test_users_text_stays_text(serve, visit, tmp_path, name):
    bo.write_case(hostile(name), tmp_path / "odd.yaml")
    tab = visit(serve("odd.yaml"))
    tab.click(tab.page.locator(".heading").last)
    for panel in ("Ranking", "Trust", "Model", "Ledger"):
        tab.click(panel)
        assert tab.page.locator("#page :is(script, img, iframe)").count() == 0
    assert name in tab.text("#board")


def test_quick_hands_lose_nothing_while_the_server_is_slow(serve, visit, file):
    file("nodes: {Flu: {label: Influenza, table: 0.5}}\n")
    tab = visit(server := serve("case.yaml"))
    keyboard = tab.page.keyboard
    tab.page.evaluate("""() => {
        const send = fetch;
        window.fetch = async (...sent) => { await window.gate; return send(...sent); };
    }""")

    @contextlib.contextmanager
    def unanswered():
        tab.page.evaluate("void (window.gate = new Promise((open) => (window.answer = open)))")
        yield
        tab.page.evaluate("answer()")
        tab.settle()

    tab.click("Influenza")
    tab.field("yes").fill("0.25")
    with unanswered():
        tab.page.click("#save", force=True)  # which still looks as if there were nothing to save
    assert "table: 0.25" in server.path.read_text()

    tab.choose("Kind of the new node", "noisy_or")
    with unanswered():
        tab.field("New node").click()
        keyboard.type("Fever\nCough\nAch")
    keyboard.type("e\n")
    tab.settle()
    tab.type("New parent", "Influenza")
    tab.field("yes if Flu=yes").fill("")
    with unanswered():
        keyboard.type("0.9\n0.1\n")
        tab.field("Name").fill("Pain")
        tab.field("Note").click()
        keyboard.type("a gu")
    keyboard.type("ess")
    tab.keys("Tab", "Control+s")
    network = bo.read_network(server.path)
    assert [node.kind for node in network.nodes] == ["table", *["noisy_or"] * 3]
    assert (list(network)[1:], network["Pain"].note) == (["Fever", "Cough", "Pain"], "a guess")
    assert bo.query(bo.Case(network), ["Pain"])["Pain"]["yes"] == pytest.approx(1 - 0.9 * 0.775)

    tab.field("yes if leak").fill("7")
    tab.click("Influenza")
    assert "was not entered" in tab.text("#messages .refusal")


def test_unsaved_work_is_named_on_leaving_and_can_be_discarded(serve, visit, tmp_path, capfd):
    server = serve("burglary.yaml")
    server.act("clear_all")
    server.process.send_signal(signal.SIGINT)
    server.process.wait(30)
    (draft,) = tmp_path.glob(".*")
    assert f"Unsaved work is kept in {draft}" in capfd.readouterr().err
    tab = visit(serve("burglary.yaml"))
    tab.click(tab.page.get_by_text("Discard"))
    assert (tab.factors(), list(tmp_path.glob(".*"))) == (["×16.5", "×24.0"], [])
    tab.click("Undo")
    assert tab.factors() == []


def test_the_likeliest_fault_is_offered_and_a_broken_file_keeps_the_page(serve, visit):
    tab = visit(server := serve("car.yaml"))
    assert "Left out" in tab.text("#panel")
    assert "--among" not in tab.text("#panel")
    tab.click("Ledger")
    tab.click(tab.page.locator("#panel .offers button").first)
    tab.click("Save")
    case, text = bo.read_case(server.path), server.path.read_text()
    assert case.h1 == bo.rank(case).hypotheses[0].event
    server.path.write_text(f"{text}evidence: [\n")
    assert "line" in tab.page.wait_for_selector("text=the last model that loaded").inner_text()
    assert tab.page.locator(".card").count() == len(case.network)
    server.path.write_text(text)
    tab.page.wait_for_selector("#alerts p", state="detached")


def test_with_no_hypothesis_the_page_speaks_of_its_own_controls(serve, file):
    file("nodes: {Flu: {}, Fever: {parents: [Flu]}}\n")
    server = serve("case.yaml")
    pages = [server.act("tab", name=name)[1] for name in ("ranking", "next")]
    pages.append(json.loads(server.send("/consult/look", {}).data))
    for page in pages:
        assert "give some nodes the role “hypothesis”" in page["html"]
        assert "--among" not in page["html"]
