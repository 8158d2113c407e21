"""Each format and view, checked on a `Mixture` or on a result."""

import contextlib
import csv
import io
import itertools
import json
import re
import warnings

from click.testing import CliRunner

import bayesnet_odds as bo
from bayesnet_odds.cli import main
from bayesnet_odds.editing.workspace import Workspace
from bayesnet_odds.views.tables.export import export
from bayesnet_odds.workbench import api
from bayesnet_odds.workbench.page import TABS
from bayesnet_odds.workbench.routes import Workbench
from bayesnet_odds.workbench.view import PageRequest, View
from tests.crossing.questions import near

NOT_A_NUMBER = re.compile(r"\bnan\b|\bNaN\b|np\.float|Undefined|\{\{| at 0x")


HYPOTHESIS_KEYS = ("h1", "h2", "prior_odds", "statement")
COMMANDS = (
    *("check", "explain", "explain --row rows.csv:2", "query", "rank", "next", "decide", "ask"),
    *("explanations", "explanations --all", "preassess Spare", "compare case.json"),
    *("simulate --rows 5 -o drawn.csv", "score rows.csv -o scored.csv", "score rows.csv --truth H"),
    *("fit rows.csv -o fitted.yaml", "audit rows.csv -o mended.yaml", "convert converted.yaml"),
)


def native(m, case):
    weight = bo.decompose(case).weight
    for name in ("copy.yaml", "copy.json"):
        bo.write_case(case, m.folder / name)
        again = bo.read_case(m.folder / name)
        assert bo.decompose(again).weight == near(weight)
        assert (again.actions, again.statement) == (case.actions, case.statement)
        assert again.network.unknowns.keys() == case.network.unknowns.keys()
    network = case.network
    for constants in (network.constants, {**network.constants}):
        rebuilt = bo.Network(network.nodes, constants)
        assert bo.decompose(case.replace(network=rebuilt)).weight == near(weight)


def foreign(m, case):
    """Another tool's file gives the same weight, or else the writer said what it lost."""
    weight = bo.decompose(case).weight
    for name in ("copy.bif", "copy.net", "copy.xdsl", "pgmpy"):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            if name == "pgmpy":
                again = bo.from_pgmpy(bo.to_pgmpy(case.network))
            else:
                bo.write_network(case.network, m.folder / name)
                again = bo.read_network(m.folder / name)
        said = " ".join(str(warning.message) for warning in caught)
        spelled = dict(zip(case.network, again, strict=True))
        if name == "pgmpy" or set(again) == set(case.network):
            spelled = {node: node for node in again}
        given, evidence = (
            {spelled[n]: f for n, f in p.items()} for p in (case.given, case.evidence)
        )
        found = bo.decompose(bo.Case(again, m.h1, m.h2, given=given, evidence=evidence)).weight
        assert found == near(weight) or (case.network.unknowns and "known exactly" in said)


def tables(result):
    """Show a result in each way that needs no picture."""
    for text in (str(result), result._repr_html_(), export(result, "markdown")):
        assert not NOT_A_NUMBER.search(text)
    assert json.loads(export(result, "json")) == json.loads(
        json.dumps(result.to_dict(), allow_nan=False)
    )
    header, *rows = csv.reader(io.StringIO(export(result, "csv")))
    assert (len(rows), len(header)) == result.to_frame().shape
    assert not NOT_A_NUMBER.search(str(rows))


def picture(result):
    assert not NOT_A_NUMBER.search(_words(bo.draw(result).render("svg").decode()))


def _words(html):
    return re.sub(r"(?s)<(script|style).*?</\1>|<[^>]*>", " ", html)


def report(m, case):
    """The report and the statement list every node and finding."""
    result = bo.decompose(case)
    statement = bo.statement(result)
    for html in (bo.report(result).html, statement.html, case.network._repr_html_()):
        assert not NOT_A_NUMBER.search(_words(html))
        for node in case.network.nodes:
            assert (node.label or node.name.split(".")[-1]) in _words(html)
    assert statement.docx().startswith(b"PK")
    assert not NOT_A_NUMBER.search(_words(bo.waterfall(result).render("svg").decode()))


def workbench(m, case):
    bench = Workbench(Workspace(m.folder / "case.json"), None)
    views = [View(tab) for tab in TABS] + [View("ledger", node) for node in case.network]
    pages = [bench.page("wait", PageRequest({}, view, None), []) for view in views]
    pages.append(bench.consult("look", PageRequest({}, View(), None), []))
    for page in pages:
        assert not NOT_A_NUMBER.search(_words(json.loads(page)["html"]))
    keys = {key: part for key, part in m.document.items() if key not in ("nodes", "templates")}
    answer = json.loads(api._answer("decompose", case, json.dumps(keys), None))
    assert float(answer["weight"]) == near(m.weight(m.evidence))


def commands(m, case):
    """Each command answers, or gives one line of error, with and without hypotheses."""
    m.rows(60).to_csv(m.folder / "rows.csv", index=False)
    document = {key: part for key, part in m.document.items() if key not in HYPOTHESIS_KEYS}
    (m.folder / "open.json").write_text(json.dumps(document))
    with contextlib.chdir(m.folder):
        for command, path in itertools.product(COMMANDS, ("case.json", "open.json")):
            name, *words = command.split()
            done = CliRunner().invoke(main, [name, path, *words], "skip\n", catch_exceptions=False)
            assert not NOT_A_NUMBER.search(done.output), command
            assert done.exit_code == 0 or done.stderr.splitlines()[-1].startswith("Error: "), (
                command
            )


def renaming(m, case):
    """Renaming any node in the workbench follows it into formulas, instances and the case."""
    bo.write_case(case, m.folder / "edited.yaml")
    workspace = Workspace(m.folder / "edited.yaml")
    for name in sorted(m.nodes.keys() & set(case.network)):
        workspace.edit("rename_node", node=name, name=f"new {name}")
        assert f"new {name}" in workspace.case.network
    workspace.save()
    assert bo.decompose(bo.read_case(m.folder / "edited.yaml")).weight == near(m.weight(m.evidence))
