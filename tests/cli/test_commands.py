import collections
import json
import os
import pkgutil
import subprocess
import sys

import click
import pytest

import bayesnet_odds as bo
from bayesnet_odds.cli import commands, main
from tests.models import EXAMPLES, burglary

BURGLARY = EXAMPLES / "burglary.yaml"


@pytest.fixture
def explain(run):
    return lambda *words: json.loads(run("explain", *words, "--format", "json").stdout)


def test_the_table_and_json_are_those_of_the_library(run, explain):
    result = bo.decompose(burglary())
    assert run("explain", BURGLARY).stdout.startswith(f"{result}\n")
    assert explain(BURGLARY) == result.to_dict()


def test_explain_speaks_up_when_independence_is_off_by_a_factor_of_two(run):
    assert "overstates the evidence 2.5 times" in run("explain", BURGLARY).stdout
    assert "one by one" not in run("explain", BURGLARY, "--given", "MaryCalls=no").stdout


@pytest.mark.parametrize("command", ["diagnose", "shapley", "decisive", "rank"])
def test_each_analysis_has_every_format(run, tmp_path, command):
    result = getattr(bo, command)(burglary())
    assert json.loads(run(command, BURGLARY, "--format", "json").stdout) == result.to_dict()
    done = run(command, BURGLARY, "-o", tmp_path / "a.csv", "-o", tmp_path / "a.md")
    assert done.stdout == f"{result}\n"
    assert (tmp_path / "a.csv").read_text().startswith(",".join(result.columns()))
    assert "| JohnCalls = yes |" in (tmp_path / "a.md").read_text("utf-8")
    drawn = run(command, BURGLARY, "-o", tmp_path / "a.svg")
    assert drawn.exit_code == (0 if command in ("diagnose", "rank") else 2)


def test_the_strongest_order_and_a_ranking_by_options(run, explain):
    assert explain(BURGLARY, "--order", "Strongest")["steps"][0]["name"] == "MaryCalls"
    priors = ("--prior", "Alarm=yes=1", "--prior", "no=1")
    done = run("rank", BURGLARY, "--among", "Alarm", *priors, "--format", "json")
    assert json.loads(done.stdout)["hypotheses"][0]["posterior"] == pytest.approx(0.63 / 0.6305)


@pytest.mark.parametrize(
    ("words", "blamed"),
    [
        (("explain", "--order", "Mary"), "option --order"),
        (("query", "Alram"), "the nodes to query"),
        (("rank", "--among", "Alram"), "option --among"),
        (("explain", "--h1", "Alarm=yes", "--h1", "Burglary=yes"), "comes twice"),
    ],
)
def test_a_slip_in_an_option_is_not_laid_on_the_file(run, words, blamed):
    done = run(words[0], BURGLARY, *words[1:])
    assert (done.exit_code, blamed in done.stderr, "burglary" in done.stderr) == (2, True, False)


def test_a_model_with_a_slip_in_it_is_not_overwritten(run, file):
    path = file('{"nodes": {"A": {},}}', "model.json")
    assert run("explain", BURGLARY, "-o", path).exit_code == 2
    assert path.read_text() == '{"nodes": {"A": {},}}'


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_one_line():
    with open("/dev/full", "w") as full:  # noqa: PTH123
        command = [sys.executable, "-m", "bayesnet_odds", "explain", BURGLARY]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def test_options_add_to_the_case_or_override_it(explain):
    found = explain(
        *(BURGLARY, "-e", "earthquake=no", "-e", "MaryCalls=no", "--given", "JohnCalls=yes"),
        *("--order", "Earthquake", "--prior-odds", "1:9", "--scale", "enfsi", "--memory", "1G"),
    )
    case = bo.Case(
        burglary().network,
        "Burglary=yes",
        evidence={"Earthquake": "no", "MaryCalls": "no"},
        given={"JohnCalls": "yes"},
        prior_odds=1 / 9,
        scale="enfsi",
        title=burglary().title,
    )
    assert found == bo.decompose(case).to_dict()


@pytest.mark.parametrize(("odds", "prior"), [("1:1", pytest.approx(0.002)), ("unknown", None)])
def test_a_new_h1_drops_h2_and_numeric_odds(file, explain, odds, prior):
    path = file(BURGLARY.read_text() + f"h2: Alarm=no\nprior_odds: {odds}\n")
    found = explain(path, "--h1", "Earthquake=yes")
    assert (found["h2"], found["prior"]) == ("Earthquake=no", prior)


def test_a_step_name_may_hold_a_comma(file, explain):
    path = file(BURGLARY.read_text() + "groups: {'Mary, next door': [MaryCalls]}\n")
    assert explain(path, "--order", "Mary, next door,JohnCalls")["steps"][0]["name"][:4] == "Mary"


def test_outputs_go_by_extension(run, tmp_path):
    starts = {
        "a.svg": "<?xml",
        "a.dot": "digraph",
        "a.json": "{",
        "a.csv": "name,",
        "a.md": "### Is",
    }
    done = run("explain", BURGLARY, *[w for name in starts for w in ("-o", tmp_path / name)])
    assert done.stderr.count("Wrote") == len(starts)
    assert all((tmp_path / name).read_text("utf-8").startswith(s) for name, s in starts.items())


def test_a_result_never_overwrites_a_model(run, tmp_path):
    bo.write_case(burglary(), path := tmp_path / "case.json")
    assert run("explain", path, "-o", path).exit_code == 2
    assert bo.read_case(path) == burglary()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["-e", "Alram=yes"], "option -e: 'Alram' is not a node"),
        (["-e", "Alarm"], "NODE=STATE"),
        (["-e", "Alarm=yes", "-e", "Alarm=no"], "two findings"),
        (["-e", "Alarm=yes", "--given", "Alarm=yes"], "both given and weighed"),
        (["--h2", "Burglary=yes"], "h1 and h2 are both"),
        (["--given", "Burglary=no"], "probability 0"),
        (["--order", "MaryCall"], "did you mean 'MaryCalls'"),
        (["--prior-odds", "5%"], "percentage"),
        (["--memory", "lots"], "not a size"),
        (["--memory", "10"], "needs about"),
        (["-o", "a.jpg"], "use .html"),
        (["-o", "no/such/folder/a.md"], "cannot be written"),
    ],
)
def test_a_bad_option_exits_with_2(run, words, cause):
    done = run("explain", BURGLARY, *words)
    assert done.exit_code == 2
    assert cause in done.stderr


def test_a_missing_table_points_to_its_line(run, file):
    done = run("explain", file(BURGLARY.read_text().replace("{table: 0.002}", "{}")))
    assert "line 6: Earthquake has no table" in done.stderr


def test_a_warning_is_one_line(run, file):
    done = run("explain", file(BURGLARY.read_text().replace("0.002", "[0.002, 0.99]")))
    assert (done.exit_code, done.stderr[:27]) == (0, "Warning: rows of Earthquake")


def test_verify_agrees(run):
    done = run("explain", EXAMPLES / "break_in.yaml", "--verify")
    assert (done.exit_code, done.stderr[:12]) == (0, "pgmpy agrees")


@pytest.mark.parametrize(("reply", "status"), [(2.6, 1), ("it stopped", 0)])
def test_only_a_disagreement_exits_with_1(run, monkeypatch, reply, status):
    monkeypatch.setattr("bayesnet_odds.analyses.verify.verification._ask_pgmpy", lambda *_: reply)
    assert run("explain", BURGLARY, "--verify").exit_code == status


def test_query(run):
    done = run("query", BURGLARY, "burglary", "--format", "json")
    assert json.loads(done.stdout)["Burglary"]["yes"] == pytest.approx(0.284, abs=5e-4)
    assert "76.1%" in run("query", BURGLARY).stdout


def test_every_example_is_listed_and_printed(run):
    paths = [path for path in EXAMPLES.iterdir() if path.suffix in (".yaml", ".py", ".csv")]
    listed = [line.split()[0] for line in run("example").stdout.splitlines()]
    assert listed == sorted(path.stem for path in paths)
    assert all(run("example", path.stem).stdout == path.read_text("utf-8") for path in paths)
    assert "did you mean 'burglary'" in run("example", "burglar").stderr


def test_version_and_help(run):
    assert run("--version").stdout == f"bayesnet-odds {bo.__version__}\n"
    for command in ([], *([name] for name in main.commands)):
        assert "Example" in run(*command, "--help").stdout


def test_the_help_lists_every_command_once_with_its_whole_summary(run):
    lines = [line.split(maxsplit=1) for line in run("--help").stdout.splitlines()]
    modules = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    assert sorted(main.commands) == sorted(modules)
    for name, command in main.commands.items():
        assert lines.count([name, command.help.splitlines()[0]]) == 1


def test_an_option_has_one_help_text_in_every_command():
    texts = collections.defaultdict(set)
    for command in main.commands.values():
        for option in command.params:
            if isinstance(option, click.Option):
                texts[option.opts[-1]].add(option.help.partition("  [default")[0])
    assert [name for name in texts if len(texts[name]) > 1] == [
        "--output"
    ]  # each names its formats


def test_a_table_needs_no_slow_library_and_no_utf8_locale():
    command = [sys.executable, "-X", "importtime", "-m", "bayesnet_odds", "explain", BURGLARY]
    done = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert "×16.5" in done.stdout.decode()
    imported = {line.split()[-1] for line in done.stderr.decode().splitlines()}
    assert not imported & {"networkx", "pandas", "pgmpy", "scipy", "graphviz", "pygraphviz"}


def test_options_take_the_mappings_of_a_file(explain):
    found = explain(BURGLARY, "--h1", "{not: Burglary=no}", "-e", "MaryCalls={yes: 1, no: 0}")
    assert found["weight"] == pytest.approx(bo.decompose(burglary()).weight)


def test_a_label_leads_to_its_node(run):
    car = EXAMPLES / "car.yaml"
    assert "write its node, Tank" in run("explain", car, "--h1", "tank empty=yes").stderr
    assert "Tank empty (Tank)" in run("query", car, "Tank").stdout


def test_the_report_on_a_ranking_is_about_its_leader(run, tmp_path):
    run("rank", EXAMPLES / "car.yaml", "-e", "Warning=yes", "-o", tmp_path / "a.html")
    assert "under “Alternator failed: yes” than" in (tmp_path / "a.html").read_text("utf-8")


def test_a_misnamed_column_does_not_pass_unnoticed(run, file, tmp_path):
    data = file("Burglary,JohnCalls,Mary\nyes,yes,no\n", "a.csv")
    done = run("score", BURGLARY, data, "-o", tmp_path / "b.csv")
    assert "Weighing JohnCalls; no column for MaryCalls" in done.stderr
    done = run("fit", BURGLARY, data, "-o", tmp_path / "b.yaml")
    assert "Earthquake, Alarm, JohnCalls and MaryCalls" in done.stderr
