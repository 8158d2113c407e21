import csv
import io
import math
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

import bayesnet_odds as bo
from bayesnet_odds.views import formatting
from bayesnet_odds.views.tables.export import EXPORTS, export
from bayesnet_odds.views.tables.sheet import sheet_of
from bayesnet_odds.views.tables.terminal import sheet_text
from tests.models import EXAMPLES, HOSTILE, burglary, hostile, star


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_the_ledger_shows_direction_by_sign_and_by_position():
    lines = str(bo.decompose(star([(0.8, 0.1), (0.1, 0.8), (0.5, 0.5), (0, 0.5), (0.5, 0.1)])))
    rows = [line for line in lines.splitlines() if "│" in line]
    assert len({row.index("│") for row in rows}) == 1
    assert "×8.00         │███████" in rows[0]
    assert "÷8.00  ███████│ " in rows[1]
    assert "×1         │ " in rows[2]
    assert "rules out H1  ◀██████│" in rows[3]
    assert "n/a" in rows[4]


def test_the_ledger_speaks_in_labels_and_about_the_evidence():
    text = str(bo.decompose(bo.read_case(EXAMPLES / "break_in.yaml").swap()))
    assert "H1  Who broke the window: someone else" in text
    assert "The evidence is 1,060 times more probable under H2 than under H1: strong." in text


def test_a_narrow_terminal_wraps_words_and_keeps_numbers():
    sheet = sheet_of(bo.decompose(bo.read_case(EXAMPLES / "chest_pain.yaml")))
    text = sheet_text(sheet, width=72)
    assert max(map(len, text.splitlines())) <= 72
    assert all(number in text for number in ("0.450", "÷3.31", "90.1%"))
    assert "\x1b[" not in text
    assert "\x1b[" in sheet_text(sheet, colour=True)


@pytest.mark.parametrize(
    ("write", "value", "text"),
    [
        (formatting.number, math.log10(9.996), "10.0"),
        (formatting.number, math.log10(999_600), "1.0e+6"),
        (formatting.number, math.log10(0.00012), "0.000120"),
        (formatting.times, math.log10(1.0004), "1.0004"),
        (formatting.chance, math.log10(0.9999), ">0.999"),
        (formatting.chance, -400, "1.0e-400"),
        (formatting.percent, math.log10(9999.1), ">99.99%"),
        (formatting.percent, math.log10(1 / 9999), "0.01%"),
        (formatting.odds, -2, "1:100"),
    ],
)
def test_numbers_at_their_boundaries(write, value, text):
    assert write(value) == text


@pytest.mark.parametrize("name", HOSTILE)
def test_users_text_stays_text(name):
    case = hostile(name)
    result = bo.decompose(case)
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render
    plain = bo.decompose(hostile("plain"))
    for write in (lambda r: r._repr_html_(), lambda r: markdown(export(r, "markdown"))):
        page = Page(write(result))
        assert page.tags == Page(write(plain)).tags
        assert page.text.count(name) == Page(write(plain)).text.count("plain")
    others = [analyse(case) for analyse in (bo.query, bo.diagnose, bo.shapley, bo.rank)]
    for value in (result, case, case.network, *others):
        assert name in str(value)
        assert name in Page(value._repr_html_()).text


def test_control_characters_never_reach_a_terminal():
    result = bo.decompose(hostile("a\x1b[2J\u202eb\nc"))
    for text in (str(result), *(export(result, style) for style in EXPORTS)):
        assert "\x1b" not in text
    assert "\u202e" not in str(result)


@pytest.mark.parametrize("name", ["=1+1", "+x", "-x", "@x", " =x"])
def test_csv_holds_no_formula(name):
    (row,) = csv.DictReader(io.StringIO(export(bo.decompose(hostile(name).swap()), "csv")))
    assert row["name"] == f"'{name}"
    assert float(row["weight"]) == pytest.approx(-math.log10(9))


def test_a_result_shows_its_table_at_a_prompt():
    result = bo.decompose(burglary())
    assert repr(result) == str(result)
