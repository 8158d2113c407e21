import doctest
import inspect
import re
import runpy
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import bayesnet_odds as bo
from tests.manual import PAGES, pictures, readers_folder, with_fresh_output
from tests.models import ROOT


@pytest.fixture(autouse=True)
def in_a_readers_folder():
    with readers_folder():
        yield


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_shows_what_the_product_does(page):
    text = page.read_text("utf-8")
    assert with_fresh_output(text) == text
    assert not doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r'(?:\]\(|src=")([\w./-]*)#?([\w-]*)', page.read_text("utf-8")):
        target = (page.parent / path if path else page).read_text("utf-8", "replace")
        headings = [re.sub(r"\W+", "-", h.lower()) for h in re.findall(r"(?m)^#+ (.*)", target)]
        assert not anchor or anchor in headings


def test_the_pictures_are_current():
    def words(svg):
        return sorted(re.findall(r">([^<]+)</text>", svg))

    for name, picture in pictures().items():
        saved = (ROOT / "docs" / "pictures" / f"{name}.svg").read_text("utf-8")
        assert words(saved) == words(picture.render("svg").decode())


def test_the_file_in_the_format_page():
    # Fever 0.9 / 0.3; cough the same under both; a strong or faint line 0.7 / 0.02.
    assert bo.decompose(bo.read_case("clinic.yaml")).bayes_factor == pytest.approx(3 * 35)


def test_the_example_script(capsys):
    runpy.run_path("examples/two_tests.py")
    alone = 0.95 / (0.02 * 0.9 + 0.98 * 0.005)
    assert f"factor of {alone:.1f}" in capsys.readouterr().out
    assert Path("two_tests.svg").exists()


def test_every_cell_of_the_notebook_shows_itself():
    notebook = nbformat.read("examples/tour.ipynb", 4)
    NotebookClient(notebook, resources={"metadata": {"path": "examples"}}).execute()
    outputs = [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]
    assert all({"text/html", "image/svg+xml"} & set(output.data) for (output,) in outputs)
    assert "41.5 times" in outputs[-1][0].data["text/html"]


@pytest.mark.parametrize("name", bo.__all__)
def test_the_reference_teaches_each_public_name(name):
    assert f" bayesnet_odds.{name}\n" in (ROOT / "docs" / "api.md").read_text("utf-8")
    value = getattr(bo, name)
    sections = re.findall(r"(\w+)\n *---", value.__doc__)
    if inspect.isfunction(value):
        assert {"Parameters", "Examples"} <= set(sections)
        assert "Returns" in sections or name.startswith("write")
    elif not issubclass(value, Exception):
        assert {"Attributes", "Examples"} & set(sections)
