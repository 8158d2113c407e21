"""Tables of cases, against `decompose` row by row."""

import csv
import json
import math
import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import bayesnet_odds as bo
from bayesnet_odds.cli.commands import score as command
from bayesnet_odds.formats.tabular import header
from tests.models import EXAMPLES, burglary, every_kind, sampled, star
from tests.oracle import close, possible_puzzles

BURGLARY = EXAMPLES / "burglary.yaml"


def check_rows(case, data, **options):
    """Return how many rows were impossible."""
    found, problems = bo.score(case, data, **options), 0
    assert found[list(data)].equals(data)
    found = found.astype(object).where(found.notna(), None)
    for row in found.to_dict("records"):
        cells = {node: row[node] for node in data if row[node] is not None}
        given = {node: f for node, f in case.given.items() if node not in data}
        given |= {node: cell for node, cell in cells.items() if node in case.given}
        evidence = {node: cell for node, cell in cells.items() if f"weight_{node}" in row}
        try:
            result = bo.decompose(case.replace(evidence=evidence, given=given, groups=None))
        except bo.Error:
            assert row["problem"]
            assert row["weight"] is None
            problems += 1
            continue
        assert row["problem"] is None
        assert [row["weight"], row["posterior"]] == close([result.weight, result.posterior])
        weights = {step.name: step.weight for step in result.steps}
        weighed = [node for node in data if f"weight_{node}" in row]
        assert [row[f"weight_{n}"] for n in weighed] == close([weights.get(n, 0) for n in weighed])
    return problems


@pytest.mark.parametrize(
    ("tiny", "odds", "memory"), [(0, None, None), (0.3, "1:3", None), (0, None, 4000)]
)
@pytest.mark.usefixtures("either_way")
def test_each_row_equals_its_decomposition(tiny, odds, memory):
    rng, problems = random.Random(0), 0
    for puzzle in possible_puzzles(40, tiny=tiny):
        case = puzzle.case(prior_odds=odds)
        if set(puzzle.states) <= {*case.given, *case.h1.conditions, *case.h2.conditions}:
            continue
        cells = {
            n: [*s, None, "|".join(s[:2])]
            for n, s in rng.sample([*puzzle.states.items()], len(puzzle.states))
        }
        data = pd.DataFrame({node: rng.choices(choices, k=12) for node, choices in cells.items()})
        problems += check_rows(case, data, memory=memory)
    assert problems


def test_every_kind_of_node_and_a_missing_prior():
    data = {"Level": [1.5, None, -70.0], "Tip": ["yes", "yes", None], "Count": [11, 0, 20]}
    assert not check_rows(every_kind(), pd.DataFrame(data))
    nodes = [bo.Node(n.name) if n.name == "Earthquake" else n for n in burglary().network.nodes]
    case = burglary().replace(network=bo.Network(nodes), given={"Earthquake": "no"})
    assert check_rows(case, pd.DataFrame({"MaryCalls": "yes", "Earthquake": ["yes", None]})) == 1


def test_the_answer_is_never_weighed_and_a_bad_cell_spoils_only_its_row():
    data = pd.DataFrame({"burglary": "yes", "JohnCalls": [True, "yse", ""]}, index=[7, 7, 3])
    found = bo.score(burglary(), data)
    assert list(found) == [*data, "weight", "posterior", "weight_JohnCalls", "problem"]
    assert list(found.index) == [7, 7, 3]
    assert (round(10 ** found["weight"].iloc[0], 1), found["weight"].iloc[2]) == (16.5, 0)
    assert "'yse' is not a state of JohnCalls" in found["problem"].iloc[1]


@pytest.mark.parametrize(
    ("text", "words"),
    [("id\n1", "no column"), ("Burglary\nyes", "no column")],
)
def test_a_table_that_will_not_do_is_refused(run, file, tmp_path, text, words):
    done = run("score", BURGLARY, file(text, "a.csv"), "-o", tmp_path / "b.csv")
    assert (done.exit_code, "a.csv" in done.stderr, words in done.stderr) == (2, True, True)
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]


def test_files_stream_through_whole_and_inert(run, file, tmp_path, monkeypatch):
    monkeypatch.setattr(header, "CHUNK_CELLS", 6)
    text = "Nights\r\n\r\nid;@x;JohnCalls\r\n007;=1+1;YES\r\nNA;-5;no\r\n\r\n3;-x;maybe\r\n4;;\r\n"
    done = run("score", BURGLARY, file(text, "a.csv"), "-o", tmp_path / "b.parquet")
    assert "4 rows" in done.stderr
    assert "1 could not be weighed" in done.stderr
    pd.read_parquet(tmp_path / "b.parquet").iloc[:, :3].to_parquet(tmp_path / "c.parquet")
    run("score", BURGLARY, tmp_path / "c.parquet", "-o", tmp_path / "d.csv")
    headings, *rows = csv.reader((tmp_path / "d.csv").read_text("utf-8").splitlines())
    assert [row[:2] for row in (headings, *rows)] == [
        ["id", "'@x"],
        ["007", "'=1+1"],
        ["NA", "-5"],
        ["3", "'-x"],
        ["4", ""],
    ]
    wanted = bo.decompose(burglary()).steps[0].weight
    assert [float(rows[0][3]), rows[2][3], rows[3][3]] == [close(wanted), "", "0"]
    assert len(bo.score(burglary(), file("JohnCalls\n", "e.csv"))) == 0


def test_an_interrupted_run_leaves_the_old_output(run, file, monkeypatch):
    monkeypatch.setattr(header, "CHUNK_CELLS", 1)
    work = command._work

    def interrupted(*arguments):
        if arguments[-1].data.index[0] > 2:
            raise KeyboardInterrupt
        return work(*arguments)

    monkeypatch.setattr(command, "_work", interrupted)
    out = file("good", "b.csv")
    assert run("score", BURGLARY, file("Alarm\nyes\nno\n", "a.csv"), "-o", out).exit_code == 130
    assert (out.read_text(), len(list(out.parent.iterdir()))) == ("good", 2)


def test_validation_matches_its_definitions(run, tmp_path):
    case = bo.read_case(EXAMPLES / "shared_source.yaml")
    data = sampled(case.network, 3000, blanks=0.1).drop(columns="Informant")
    weights = bo.score(case, data)["weight"].to_numpy(float)
    naive = sum(bo.score(case, data[[node]])["weight"].to_numpy(float) for node in case.evidence)
    found = bo.validate(case, data, "factory")
    for quality, w in ((found.network, weights), (found.independence, naive)):
        h1, h2 = w[data["Factory"] == "closing"], w[data["Factory"] == "staying"]
        cllr = (np.log2(1 + 10**-h1).mean() + np.log2(1 + 10**h2).mean()) / 2
        assert list(quality[:3]) == close([cllr, (h1 < -1e-9).mean(), (h2 > 1e-9).mean()])
    assert found.network.cllr < found.independence.cllr
    said, seen, counts = found.calibration(0)
    assert np.average(np.abs(said - seen), weights=counts) < 0.02
    data.to_csv(tmp_path / "a.csv", index=False)
    options = ("--truth", "Factory", "--format", "json", "--plot", tmp_path / "a.svg")
    done = run("score", EXAMPLES / "shared_source.yaml", tmp_path / "a.csv", *options)
    assert json.loads(done.stdout) == found.to_dict()
    assert "Tippett" in (tmp_path / "a.svg").read_text("utf-8")


def test_a_truth_column_may_say_h1_or_0_and_an_exclusion_of_the_truth_costs_all():
    data = pd.DataFrame({"E0": ["yes", "no"], "answer": ["H1", 0]})
    assert bo.validate(star([(0, 0.5)]), data, "answer").network.cllr == math.inf
    with pytest.raises(bo.CaseError, match="no row is a case of H2"):
        bo.validate(star([(0.9, 0.5)]), data[:1], "answer")


def test_a_dask_frame_stays_lazy_and_survives_a_killed_worker():
    import dask.dataframe as dd
    from dask.distributed import Client, as_completed, futures_of

    data = sampled(burglary().network, 40_000, blanks=0.2)
    lazy = bo.score(burglary(), dd.from_pandas(data, npartitions=40))
    assert isinstance(lazy, dd.DataFrame)
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        running = lazy.persist()
        next(as_completed(futures_of(running)))
        next(iter(client.cluster.workers.values())).process.process._process.kill()
        pd.testing.assert_frame_equal(running.compute(), bo.score(burglary(), data))


def test_workers_write_the_same_file(run, tmp_path):
    sampled(burglary().network, 250_000, blanks=0.2).to_csv(tmp_path / "a.csv")
    run("score", BURGLARY, tmp_path / "a.csv", "-o", tmp_path / "here.csv")
    words = ["score", BURGLARY, "a.csv", "-o", "there.csv", "--workers", "2"]
    program = [sys.executable, "-m", "bayesnet_odds", *words]
    done = subprocess.run(program, cwd=tmp_path, capture_output=True, text=True)
    assert done.stderr.splitlines()[1:] == ["Scored 250,000 rows into there.csv"]
    assert (tmp_path / "there.csv").read_bytes() == (tmp_path / "here.csv").read_bytes()
