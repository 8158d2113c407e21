"""What a report says to its reader, and what it lets out of the model."""

import html
import math
import re

import pytest

import bayesnet_odds as bo
from tests.models import EXAMPLES, burglary, star
from tests.views.reading import row, same_as_written


def secretive():
    """A case with a secret in each place where a model can hold words or numbers."""
    constants = {
        "SECRET_rate": {"value": 0.271828, "label": "SECRET label", "note": "SECRET source"}
    }
    sign = {"SECRET_cause=yes": 0.8, "else": "SECRET_rate"}
    item = bo.Template("SECRET_part", [bo.Node("E", parents="SECRET_cause", table=sign)])
    nodes = [
        bo.Node("H", table=0.2, note="SECRET note"),
        bo.Node("SECRET_cause", parents="H", table={"H=yes": 0.73519, "else": 0.1}, sample_size=50),
        bo.Node("SECRET_test", parents="H", table={"H=yes": 0.9, "else": 0.1}),
        bo.Node("SECRET_root", table=0.4),
        bo.Node("F", parents=["H", "SECRET_root"], noisy_or={"H=yes": 0.5, "SECRET_root=yes": 0.5}),
        *[bo.Instance(name, item, note="SECRET use") for name in "AB"],
    ]
    evidence = {"*.E": "yes", "F": "yes"}
    return bo.Case(bo.Network(nodes, constants), "H=yes", evidence=evidence, prior_odds=1)


def test_the_author_is_told_what_the_page_holds_and_can_leave_it_out(run, visit, tmp_path):
    bo.write_case(secretive(), case := tmp_path / "case.yaml")
    told = run("explain", case, "-o", path := tmp_path / "a.html").stderr
    assert "a.html holds the whole model and its notes; --no-model leaves them out" in told
    assert all(secret in path.read_text("utf-8") for secret in ("SECRET source", "0.73519"))
    assert "holds" not in run("explain", case, "-o", path, "--no-model").stderr
    source = path.read_text("utf-8")
    assert not re.findall(r".{0,40}(?:SECRET|0\.735|0\.272|0\.2718|base64).{0,40}", source)
    assert "the factor depends on other priors in the network" in source
    page = visit(bo.Report(source))
    row(page, 0).locator("input").uncheck()
    same_as_written(page, secretive().without("A.E"))
    with pytest.raises(bo.CaseError, match="numbers of two models"):
        bo.report(bo.compare(burglary(), burglary()), model=False)


def defended(bystanders):
    """A stain has two explanations. The defence's runs through three unobserved nodes."""
    met = {"Party=yes, Friends=yes": 0.8, "else": 0.1}
    either = {"Guilty=yes": 0.9, "Guilty=no, Handshake=yes": 0.5, "else": 0.001}
    weak = [[0.6, 0.4], [0.5, 0.5]]
    nodes = [
        *[bo.Node(name, table=0.3) for name in ("Guilty", "Party", "Friends")],
        bo.Node("Handshake", parents=["Party", "Friends"], table=met),
        bo.Node("Stain", parents=["Guilty", "Handshake"], table=either),
        *[bo.Node(f"B{i}", parents="Guilty", table=weak) for i in range(bystanders)],
    ]
    return bo.Case(bo.Network(nodes), "Guilty=yes", evidence={"Stain": "yes"})


def drawn(page):
    return len(re.findall(r'<g class="node ', page))


def test_the_drawing_keeps_the_other_explanation_and_can_be_whole(run, tmp_path):
    assert drawn(bo.report(defended(18)).html) == 23
    page = bo.report(defended(30)).html
    assert drawn(page) == 5
    assert all(f">{name}</text>" in page for name in ("Handshake", "Party", "Friends"))
    bo.write_case(defended(30), case := tmp_path / "case.yaml")
    run("explain", case, "--whole", "-o", path := tmp_path / "a.html")
    assert drawn(path.read_text("utf-8")) == 35


def words_on(case):
    """Return what a reader sees on the screen, other than the file to copy."""
    main = bo.report(case).html.partition("<main>")[2].partition("</main>")[0]
    main = re.sub(r"(?s)<textarea.*</textarea>|<[^>]+>", " ", main)
    return " ".join(html.unescape(main).split())


def test_each_end_of_a_range_is_paired_with_its_own_factor():
    case = bo.read_case(EXAMPLES / "swabs.yaml")
    case = case.replace(
        network=case.network.with_constants({"transfer": {"value": "5%", "label": None}})
    )
    # 0.8 * 0.4 * 0.4 / 0.999, over the square of 1/39 and of 2/21
    assert (
        "“the constant transfer”. At 0.0256 the factor is ×195, and at 0.0952 the factor is ×14.1. "
        "The model uses that number for Handle and Blade."
    ) in words_on(case)


def test_the_coins_report_says_that_its_prior_can_reverse_the_result():
    trust = words_on(bo.read_case(EXAMPLES / "coin.yaml")).partition("How far can it be")[2]
    assert "the prior on Bias can tip it the other way" in trust
    assert "No number" not in trust


def test_the_top_names_the_strongest_finding_and_all_the_background():
    case = star([(0.5, 0.4)] * 32 + [(0.1, 0.183), (0.9, 9e-7), (0.5, 0.5)])
    given = {f"E{i}": "yes" for i in range(32)}
    words = words_on(case.without_findings(set(given)).replace(given=given))
    top = words.partition("Which findings did the work")[0]
    assert "strongest finding, in this order, is “E33 = yes”: ×1 million, which favours H1" in top
    assert all(f"{name} = yes" in top for name in given)
    assert "÷1.83 favours H2" in words


@pytest.mark.parametrize("name", ["activity", "break_in", "trial", "chest_pain"])
def test_a_reader_gets_no_advice_for_the_author(name):
    words = words_on(bo.read_case(EXAMPLES / f"{name}.yaml").replace(prior_odds=None))
    assert not re.findall(r"bayesnet-odds [a-z]+|--\w+|prior_odds|sample_size|JSON|Check it", words)
    assert "same for everyone" not in words


def test_a_slight_conflict_is_no_bad_fit():
    slight, grave = (star([(p, 1 - p), (1 - p, p)], prior=0.5) for p in (0.7, 0.95))
    assert bo.diagnose(slight).conflict == pytest.approx(math.log10(0.25 / 0.21))
    assert "badly" not in words_on(slight)
    assert "badly" in words_on(grave)
    assert not re.findall("Check it|bayesnet-odds example", words_on(grave))


def test_steps_that_a_sentence_calls_marked_are_marked():
    after = words_on(star([(0.6, 0.3)] * 7)).partition("the 7 steps marked")[2]
    assert "Sufficient Critical 1 E0 = yes yes" in after
