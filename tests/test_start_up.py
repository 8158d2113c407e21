"""A program loads only what it uses, so that it starts quickly."""

import subprocess
import sys

import pytest

from tests.models import ROOT

SLOW_LIBRARIES = {
    *("asyncio", "charset_normalizer", "docx", "jinja2", "matplotlib", "networkx", "pandas"),
    *("pgmpy", "pyarrow", "scipy", "sklearn", "starlette"),
}


def loaded_by(program):
    program += "\nimport sys; print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    return set(done.stderr.split())


def loaded_by_command(line):
    return loaded_by(
        f"from bayesnet_odds.cli import main; main({line.split()}, standalone_mode=False)"
    )


def inside(folder, modules):
    prefix = f"bayesnet_odds.{folder}."
    return {name.removeprefix(prefix).split(".")[0] for name in modules if name.startswith(prefix)}


def test_explain_loads_only_what_it_uses():
    modules = loaded_by_command("explain examples/burglary.yaml -e MaryCalls=?")
    assert not SLOW_LIBRARIES & modules
    assert inside("analyses", modules) == {"decompose", "decomposition", "report", "result"}
    assert inside("cli.commands", modules) == {"explain"}
    assert not inside("formats", modules) & {"foreign", "tabular"}
    assert not inside("views", modules) & {"charts", "network", "report", "statement"}


@pytest.mark.parametrize("command", ["query", "shapley", "decisive", "rank", "next"])
def test_a_command_loads_no_slow_library_and_not_every_view(command):
    modules = loaded_by_command(f"{command} examples/chest_pain.yaml")
    assert not SLOW_LIBRARIES & modules
    assert not inside("analyses", modules) & {"audit", "fit", "learn"}


def test_normal_measurements_need_no_scipy():
    assert not SLOW_LIBRARIES & loaded_by_command("next examples/car.yaml")
    linked = """import bayesnet_odds as bo
x = bo.Node("X", parents="H", measurement={"H=yes": "normal(1, 1)", "else": "normal(0, 1)"})
y = bo.Node("Y", parents="X", measurement="normal(2 * X, 1)")
case = bo.Case(bo.Network([bo.Node("H", table=0.5), x, y]), "H=yes", evidence={"Y": 1})
bo.sensitivity(case), bo.simulate(case, 10)"""
    assert not {"networkx", "scipy"} & loaded_by(linked)


def test_the_package_alone_loads_nothing_and_still_lists_its_names():
    assert "numpy" not in loaded_by("import bayesnet_odds as bo; assert 'learn' in dir(bo)")


@pytest.mark.parametrize(
    "check",
    [
        "'Burglary' in str(case.network['Alarm'])",
        "'<img' in case.network._repr_html_()",
        "'Burglary' in bo.draw(bo.query(case)).dot",
    ],
)
def test_a_view_is_found_when_it_is_first_used(check):
    start = "import bayesnet_odds as bo; case = bo.read_case('examples/burglary.yaml')"
    assert "bayesnet_odds.views" in loaded_by(f"{start}; assert {check}")
