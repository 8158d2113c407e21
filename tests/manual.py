"""Run the manual's examples. ``python -m tests.manual`` rewrites their output and the pictures."""

import contextlib
import re
import shlex
import shutil
import tempfile
from pathlib import Path

from click.testing import CliRunner

import bayesnet_odds as bo
from bayesnet_odds.cli import main
from tests.models import EXAMPLES, ROOT, sampled
from tests.serving import Served

BROWSER = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FILE = re.compile(r"```yaml\n(# (\S+)\n.*?)```", re.DOTALL)
COMMAND = re.compile(r"(```console\n\$ bayesnet-odds ([^\n]*)\n).*?```", re.DOTALL)


@contextlib.contextmanager
def readers_folder():
    """Work in a folder with the examples, and each file that a page tells the reader to save."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.copytree(EXAMPLES, "examples")
        shutil.copy(EXAMPLES / "patients.csv", ".")
        for page in PAGES:
            for content, name in FILE.findall(page.read_text("utf-8")):
                Path(name).write_text(content, "utf-8")
        yield


def with_fresh_output(text):
    def rerun(block):
        done = CliRunner().invoke(main, shlex.split(block[2]), catch_exceptions=False)
        assert done.exit_code == 0, done.stderr
        return f"{block[1]}{done.stdout}```"

    return COMMAND.sub(rerun, text)


def pictures():
    def example(name):
        return bo.read_case(f"examples/{name}.yaml")

    source = example("shared_source")
    trial = example("trial")
    defence = trial.network.with_constants({"eye_accuracy": "30%", "lab_error": "1/50"})
    results = {
        "compare": bo.compare(trial, defence, names=("Prosecution", "Defence")),
        "audit": bo.audit(bo.read_case("naive.yaml"), "patients.csv"),
        "chest_pain": bo.decompose(example("chest_pain")),
        "instances": bo.decompose(example("machine")),
        "shared_source": bo.diagnose(source),
        "tornado": bo.sensitivity(example("swabs"), threshold=10),
        "widths": bo.occam(example("coin")),
        "validation": bo.validate(
            source, sampled(source.network, 20_000).drop(columns="Informant"), "Factory"
        ),
        "tests": bo.decompose(bo.read_case("tests.yaml")),
    }
    waterfall = bo.waterfall(bo.decompose(example("burglary")))
    tested = example("embolism").replace(evidence={"DDimer": "positive", "CT": "negative"})
    waterfalls = {"waterfall": waterfall, "threshold": bo.waterfall(bo.decompose(tested))}
    return {name: bo.draw(result) for name, result in results.items()} | waterfalls


def photograph_the_report(path):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER)
        page = browser.new_page(viewport={"width": 900, "height": 1280})
        page.set_content(bo.report(bo.read_case("examples/burglary.yaml")).html)
        box = page.locator("#network").bounding_box()
        clip = {"x": 0, "y": 0, "width": 900, "height": box["y"] + box["height"] + 20}
        page.screenshot(path=path, clip=clip, full_page=True)


def photograph_the_workbench(path):
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        Served(Path("examples/chest_pain.yaml").resolve()) as server,
    ):
        browser = playwright.chromium.launch(executable_path=BROWSER)
        page = browser.new_page(viewport={"width": 1366, "height": 768}, reduced_motion="reduce")
        page.goto(server.address)
        page.wait_for_selector("#page[aria-busy=false]")
        page.screenshot(path=path)


if __name__ == "__main__":
    with readers_folder():
        for page in PAGES:
            page.write_text(with_fresh_output(page.read_text("utf-8")), "utf-8")
        for name, picture in pictures().items():
            picture.save(ROOT / "docs" / "pictures" / f"{name}.svg")
        photograph_the_report(ROOT / "docs" / "pictures" / "report.png")
        photograph_the_workbench(ROOT / "docs" / "pictures" / "workbench.png")
