"""A short run of each command, which CI repeats on the lowest versions of our dependencies."""

import shlex
import shutil

import pandas as pd
import pytest

from bayesnet_odds.cli import main
from tests.models import EXAMPLES

RUNS = {
    "explain burglary.yaml -o a.html -o a.png --waterfall b.svg --verify": "397 times",
    "explain burglary.yaml --samples 10000 --format json": '"h1": "Burglary=yes"',
    "query burglary.yaml Burglary -o a.svg": "28.4%",
    "diagnose burglary.yaml -o a.svg": "overstates the evidence 2.5 times",
    "shapley burglary.yaml": "397 times",
    "decisive burglary.yaml --threshold 30": "enough to have MaryCalls",
    "rank chest_pain.yaml -o a.svg": "The most probable is",
    "sensitivity swabs.yaml -o a.svg --curve b.svg": "90% interval",
    "compare trial.yaml --set lab_error=1/50 -o a.svg -o a.html": "8.49 times weaker",
    "compare trial.yaml defence.yaml": "from ×4,830 to ×401",
    "occam coin.yaml -o a.svg": "ratio of best fits is ×6.08",
    "next car.yaml": "Observe",
    "ask car.yaml -o monday.yaml": "Does the engine turn over?",
    "fit burglary.yaml nights.csv -o a.yaml": "Wrote a.yaml",
    "fit burglary.yaml nights.parquet -o a.yaml": "Wrote a.yaml",
    "score burglary.yaml nights.xlsx -o a.parquet --truth Burglary --plot a.svg": "Scored 3 rows",
    "validate burglary.yaml nights.xlsx -o a.svg": "Cllr",
    "score burglary.yaml nights -o a.csv": "Scored 3 rows",
    "check car.yaml": "No errors",
    "convert burglary.yaml a.xdsl": "Wrote a.xdsl",
    "simulate burglary.yaml --rows 5 -o a.parquet": "Drew 5 rows",
    "decide embolism.yaml": "The best action is “treat”",
    "explanations burglary.yaml Burglary Earthquake -o a.svg": "Burglary",
    "learn patients.csv --target pneumonia -o a.yaml": "Wrote a.yaml",
    "draw burglary.yaml -o a.svg": "Wrote a.svg",
    "preassess car.yaml Lights Volts --h1 Battery=yes -o a.svg": "misleading",
    "serve --help": "Open the workbench",
    "fit Burglary->JohnCalls nights.csv -o b.yaml": "Wrote b.yaml",
    "audit burglary.yaml nights.csv --h1 Earthquake=yes -o a.svg -o a.yaml": "Wrote a.yaml",
    "schema": '"nodes"',
    "example burglary": "JohnCalls",
}


@pytest.mark.parametrize(("line", "words"), RUNS.items())
def test_a_command_works(run, tmp_path, monkeypatch, line, words):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    nights = pd.DataFrame({"Burglary": ["yes", "no", "no"], "JohnCalls": ["yes", "no", None]})
    nights.assign(note="café").to_csv("nights.csv", sep=";", encoding="cp1252")
    nights.to_excel("nights.xlsx")
    nights.to_parquet("nights.parquet")
    nights.to_parquet("nights", partition_cols=["Burglary"])
    done = run(*shlex.split(line), typed="no\n")
    assert (done.exit_code, words in done.output) == (0, True), done.output
    assert "could not" not in done.output


def test_no_command_is_left_out():
    assert {line.split()[0] for line in RUNS} == set(main.commands)
