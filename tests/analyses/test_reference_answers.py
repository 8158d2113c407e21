"""Real networks and published examples, against answers from other engines."""

import json
import tracemalloc

import pytest

import bayesnet_odds as bo
from tests.shared import OWN_ANSWERS, each_shared, needs_shared, reference_case

NAMES = [*OWN_ANSWERS, *each_shared("cases")]


def check(found, answer):
    def weight(value):
        return None if value is None else float(value)

    assert weight(found["weight"]) == pytest.approx(weight(answer["weight"]), abs=1e-9)
    assert found.get("name") == answer.get("name")
    for key in answer.keys() & {"prior", "posterior", "p_h1", "p_h2"}:
        assert found[key] == (answer[key] and pytest.approx(answer[key], rel=1e-9, abs=0)), key
    for step, wanted in zip(found.get("steps", ()), answer.get("steps", ()), strict=True):
        check(step, wanted)


@pytest.mark.parametrize("name", NAMES)
def test_through_python(name):
    path, answer = reference_case(name)
    case = bo.read_case(path)
    if "error" in answer:
        with pytest.raises(getattr(bo, answer["error"])) as caught:
            bo.decompose(case)
        assert caught.value.findings == answer["findings"]
        return
    result = bo.decompose(case)
    keys = ("name", "p_h1", "p_h2", "weight")
    steps = [{key: getattr(step, key) for key in keys} for step in result.steps]
    check(
        {key: getattr(result, key) for key in answer if key != "best_fit_weight"}
        | {"steps": steps},
        answer,
    )
    if len(case.h1.conditions) == 1 and answer["posterior"] is not None:
        ((node, states),) = case.h1.conditions.items()
        posteriors = bo.query(case)[node]
        assert sum(map(posteriors.get, states)) == pytest.approx(answer["posterior"], rel=1e-9)


@pytest.mark.parametrize("name", NAMES)
def test_through_the_command_line(name, run):
    path, answer = reference_case(name)
    done = run("explain", path, "--format", "json")
    if "error" in answer:
        assert done.exit_code == 2
        assert all(node in done.stderr for node in answer["findings"])
    else:
        check(json.loads(done.stdout), answer)


@needs_shared
@pytest.mark.parametrize(
    ("name", "memory"),
    [("munin1", 2**31), ("link", 2**31), ("munin1", 2**26), ("link", 2**20)],
)
def test_wide_cases_stay_within_the_budget(name, memory):
    path, answer = reference_case(f"wide/{name}.yaml")
    case = bo.read_case(path)
    tracemalloc.start()
    try:
        result = bo.decompose(case, memory=memory)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < memory + 2**24  # the plans themselves are Python objects
    check(result.to_dict(), answer)
