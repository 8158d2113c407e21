"""Instances in drawings, and short forms in the report."""

import html
import re

import pytest

import bayesnet_odds as bo
from bayesnet_odds.views import formatting
from tests.models import EXAMPLES, HOSTILE, ROOT
from tests.views.test_drawing import words


def example(name):
    return bo.read_case(EXAMPLES / f"{name}.yaml")


def days(count, loud=()):
    template = example("machine").network.template
    *own, run = template.nodes
    network = bo.Network([*own, bo.Instance("Day", run.template, run.with_, times=count)])
    evidence = {f"Day{day}.Loud": day in loud for day in range(1, count + 1)}
    return bo.Case(network, "Batch=bad", evidence=evidence)


def boxes(picture):
    return picture.render("svg").decode().count('class="cluster instance"')


def test_a_few_instances_are_each_a_box():
    result = bo.decompose(example("activity"))
    picture = bo.draw(result)
    assert boxes(picture) == 3
    assert {"Collar", "Sleeve", "Belt", "His DNA is found"} <= set(words(picture))
    assert "His DNA is found (Belt): no" in str(result)


def test_a_long_run_keeps_its_ends_and_its_strongest_step():
    case = days(300, loud=[120])
    result = bo.decompose(case)
    shown = words(bo.draw(result))
    assert {"Day 1", "Day 2 to Day 119", "Day 120", "Day 121 to Day 299", "Day 300"} <= set(shown)
    rest = result.weight - sum(result.steps[day - 1].weight for day in (1, 120, 300))
    assert formatting.factor(rest) in shown
    assert "Folded into one box: Day 2 to Day 119 (118 like parts" in " ".join(shown)


def test_nested_instances_and_their_fold():
    case = bo.read_case(ROOT / "tests" / "cases" / "language" / "paternity.yaml")
    picture = bo.draw(bo.decompose(case))
    assert boxes(picture) == 4  # one marker, and the three adults in it
    assert {"15 more of the same form", "15 other steps"} <= set(words(picture))


@pytest.mark.parametrize("analyse", [lambda case: case.network, bo.query, bo.rank, bo.diagnose])
def test_every_drawing_folds_unless_it_is_whole(analyse):
    subject = analyse(example("machine"))
    assert boxes(bo.draw(subject)) < boxes(bo.draw(subject, whole=True)) == 14


def test_a_group_across_instances_keeps_its_frame():
    case = example("machine").replace(groups={"First days": ["Day1.Loud", "Day7.Loud"]})
    shown = " ".join(words(bo.draw(bo.decompose(case))))
    assert "First days" in shown
    assert "Pump is loud (Day 1)" in shown


def test_the_report_shows_a_shared_table_once_and_in_a_reader_s_words():
    def model(case):
        page = bo.report(case).html
        return html.unescape(re.search(r'(?s)<section id="model">.*?</section>', page)[0])

    shown = model(example("activity"))
    assert "Counts (yes: 15; no: 5)" in shown
    assert "An invented study of 20 staged grabs." in shown
    assert "Chance that a swab picks DNA up (Belt)" in shown
    assert "The same holds, in its own part of the model, for “His DNA is found (Sleeve)”" in shown
    assert not re.findall(r"Man\.Passed|TH01\.", model(example("paternity")))
    assert "0.001</bdi><br><small>Chance of a false match at the lab" in model(example("trial"))


def test_the_labels_of_instances_stay_text():
    item = bo.Template("Item", [bo.Node("E", parents="H", table={"H=yes": 0.9, "else": 0.1})])
    items = [bo.Instance(f"I{i}", item, label=HOSTILE[0], note=HOSTILE[0]) for i in range(25)]
    network = bo.Network([bo.Node("H", table=0.5), *items])
    page = bo.report(bo.Case(network, "H=yes", evidence={"*.E": "yes"})).html
    assert page.count("<script") == bo.report(days(25)).html.count("<script")
