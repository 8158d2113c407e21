"""No command replaces what it read, and a run that goes wrong says so and leaves files whole."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

import bayesnet_odds as bo
from bayesnet_odds.cli import cluster
from tests.models import EXAMPLES, burglary, grid

BURGLARY, CAR = EXAMPLES / "burglary.yaml", EXAMPLES / "car.yaml"
PROGRAM = [sys.executable, "-m", "bayesnet_odds"]


@pytest.mark.parametrize(
    "words",
    [("fit", "top.yaml", "a.csv", "-o"), ("convert", "top.yaml"), ("ask", "top.yaml", "-o")],
)
@pytest.mark.parametrize("output", ["net.yaml", "case.yaml", "top.yaml", "link.yaml"])
def test_no_file_that_was_read_is_replaced(run, file, tmp_path, monkeypatch, words, output):
    monkeypatch.chdir(tmp_path)
    bo.write_network(burglary().network, "net.yaml")
    file("network: net.yaml")
    file("network: case.yaml\nh1: Burglary=yes", "top.yaml")
    file("Burglary\nyes\n", "a.csv")
    os.link("net.yaml", "link.yaml")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert run(*words, output).exit_code == 2
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_scores_are_not_written_among_their_data(run, tmp_path):
    assert "inside" in run("score", BURGLARY, tmp_path, "-o", tmp_path / "a.parquet").stderr


def test_saved_answers_are_resumed_and_never_wiped(run, tmp_path):
    monday = tmp_path / "monday.yaml"
    run("ask", CAR, "-o", monday, typed="no\n")
    again = run("ask", CAR, "-o", monday, typed="yes\n")
    assert (again.exit_code, f"ask {monday} -o {monday}" in again.stderr) == (2, True)
    assert "exists" in run("ask", CAR, typed=f"save {monday}\n").stdout
    assert run("ask", monday, "-o", monday, typed="dim\n").exit_code == 0
    assert list(bo.read_case(monday).evidence.values()) == ["no", "dim"]


def test_files_are_written_though_nobody_reads_the_table(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*PROGRAM, "explain", BURGLARY, "-o", tmp_path / "a.json"]
    assert subprocess.run(command, stdout=writer, stderr=writer).returncode == 0
    os.close(writer)
    assert round(json.loads((tmp_path / "a.json").read_text())["bayes_factor"]) == 397


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals and named pipes")
def test_a_terminated_run_leaves_no_part_file(file, tmp_path):
    os.mkfifo(tmp_path / "a.csv")  # on which the command waits, with its output open
    output = file("good", "b.csv")
    with subprocess.Popen([*PROGRAM, "score", BURGLARY, tmp_path / "a.csv", "-o", output]) as job:
        while job.poll() is None and not list(tmp_path.glob(".*.part")):
            time.sleep(0.02)
        job.terminate()
    assert job.returncode == 128 + signal.SIGTERM
    assert (output.read_text(), len(list(tmp_path.iterdir()))) == ("good", 2)


@pytest.mark.parametrize("command", ["explain", "query", "rank", "diagnose", "sensitivity"])
def test_advice_past_the_budget_names_only_options_of_the_command(run, tmp_path, command):
    bo.write_case(grid(30), tmp_path / "a.json")
    done = run(command, tmp_path / "a.json", "--memory", "1M")
    assert (done.exit_code, "--memory" in done.stderr) == (2, True)
    assert ("--samples" in done.stderr) == (command in ("explain", "query"))


def test_advice_on_a_noisy_node_that_is_too_large_to_convert(run, tmp_path, monkeypatch):
    causes = {f"C{i}=yes": 0.5 for i in range(30)}
    roots = [bo.Node(f"C{i}", table=0.1) for i in range(30)]
    noisy = bo.Node("E", parents=[root.name for root in roots], noisy_or=causes)
    bo.write_network(bo.Network([*roots, noisy]), tmp_path / "a.yaml")
    assert (
        "keep it as a noisy node" in run("convert", tmp_path / "a.yaml", tmp_path / "a.bif").stderr
    )

    def exhausted(*_):
        raise MemoryError

    monkeypatch.setattr(bo, "write_case", exhausted)
    done = run("convert", BURGLARY, tmp_path / "a.bif")
    assert ("ran out of memory" in done.stderr, "--memory" in done.stderr) == (True, False)


@pytest.mark.parametrize("option", ["--h1", "--h2"])
def test_odds_go_with_their_hypotheses(run, file, option):
    text = (
        "nodes: {H: {states: [a, b, c], table: [0.5, 0.25, 0.25]}}\nh1: H=a\nh2: H=b\nprior_odds: 9"
    )
    case = bo.read_case(file(text))
    done = run("explain", file(text), option, "H=c", "--format", "json")
    assert json.loads(done.stdout)["prior_odds"] == pytest.approx(2 if option == "--h2" else 1 / 3)
    assert "prior odds are for other hypotheses" in done.stderr
    assert case.replace(**{option[2:]: "H=c"}).prior_odds is None
    assert case.replace(h1="H=a", h2="H=b").prior_odds == 9


def test_a_cluster_with_no_worker_is_one_line(run, file, tmp_path, monkeypatch):
    from dask.distributed import LocalCluster

    monkeypatch.setattr(cluster, "PATIENCE", 2)
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as idle:
        options = ("-o", tmp_path / "b.csv", "--scheduler", idle.scheduler_address)
        done = run("score", BURGLARY, file("Alarm\nyes\n", "a.csv"), *options)
    assert (done.exit_code, done.stderr.count("\n"), "no worker" in done.stderr) == (2, 1, True)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"bayesnet_odds": None}, "lacks bayesnet-odds"),
        ({"dask": "1"}, "has dask 1; install dask 2"),
    ],
)
def test_a_worker_with_other_packages_is_named(change, words):
    ours = {"packages": {"bayesnet_odds": "1", "dask": "2", "distributed": "2"}}
    workers = {"a": ours, "b": {"packages": ours["packages"] | change}}
    with pytest.raises(bo.Error, match=f"the worker b {words}"):
        cluster._require_same_versions({"client": ours, "scheduler": ours, "workers": workers})
