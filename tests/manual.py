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
from tests.models import EXAMPLES, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FILE = re.compile(r"```yaml\n(# (\S+)\n.*?)```", re.DOTALL)
COMMAND = re.compile(r"(```console\n\$ bayesnet-odds ([^\n]*)\n).*?```", re.DOTALL)


@contextlib.contextmanager
def readers_folder():
    """Work in a folder with the examples, and each file that a page tells the reader to save."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.copytree(EXAMPLES, "examples")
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
    return {
        "burglary": bo.decompose(bo.read_case("examples/burglary.yaml")),
        "chest_pain": bo.decompose(bo.read_case("examples/chest_pain.yaml")),
        "shared_source": bo.diagnose(bo.read_case("examples/shared_source.yaml")),
        "tornado": bo.sensitivity(bo.read_case("examples/swabs.yaml"), threshold=10),
        "widths": bo.occam(bo.read_case("examples/coin.yaml")),
        "tests": bo.decompose(bo.read_case("tests.yaml")),
    }


if __name__ == "__main__":
    with readers_folder():
        for page in PAGES:
            page.write_text(with_fresh_output(page.read_text("utf-8")), "utf-8")
        for name, result in pictures().items():
            bo.draw(result, ROOT / "docs" / "pictures" / f"{name}.svg")
