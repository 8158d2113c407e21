"""The JSON API gives what the command line gives, and keeps nothing between requests."""

import itertools
import json

import jsonschema
import pytest
from openapi_spec_validator import validate

from bayesnet_odds.workbench.api import QUESTIONS, openapi

ACTIONS = {"call": {"Burglary=yes": -1, "else": -10}, "wait": {"Burglary=yes": -100, "else": 0}}


@pytest.mark.parametrize(
    ("question", "keys", "words"),
    [
        ("decompose", {}, "explain"),
        ("decompose", {"evidence": {"JohnCalls": "no"}}, "explain -e JohnCalls=no -e MaryCalls=?"),
        ("decompose", {"given": {"JohnCalls": True}}, "explain --given JohnCalls=yes"),
        (
            "decompose",
            {"H1": "Alarm=yes", "prior_odds": 0.5},
            "explain --h1 Alarm=yes --prior-odds .5",
        ),
        ("decompose", {"order": ["MaryCalls"]}, "explain --order MaryCalls"),
        ("query", {"nodes": ["Alarm"]}, "query Alarm"),
        ("diagnose", {}, "diagnose"),
        ("shapley", {"seed": 3}, "shapley --seed 3"),
        ("decisive", {"threshold": 30}, "decisive --threshold 30"),
        ("rank", {"among": "Alarm"}, "rank --among Alarm"),
        ("next_evidence", {"candidates": ["Alarm"]}, "next Alarm"),
        ("explanations", {"top": 1}, "explanations --top 1"),
        ("preassess", {"tests": ["Earthquake"]}, "preassess Earthquake"),
    ],
)
def test_an_answer_is_the_command_lines(burglary, run, question, keys, words):
    command, *options = words.split()
    printed = run(command, burglary.path, *options, "--format", "json").stdout
    assert burglary.ask(question, **keys) == (200, json.loads(printed))


def test_the_published_posterior_and_each_finding(burglary):
    _, answer = burglary.ask("decompose")
    assert answer["posterior"] == pytest.approx(0.284, abs=5e-4)  # Russell and Norvig
    assert [step["finding"] for step in answer["steps"]] == ["yes", "yes"]
    soft = {"JohnCalls": {"yes": 0.8, "no": 0.2}, "MaryCalls": "no"}
    _, answer = burglary.ask("decompose", evidence=soft, groups={"Calls": list(soft)})
    assert [step["finding"] for step in answer["steps"]] == [soft]


def test_a_request_can_bring_actions_and_leaves_nothing_behind(burglary):
    _, answer = burglary.ask("decide", actions=ACTIONS)
    assert answer["actions"][0]["name"] == "call"
    assert answer["actions"][0]["utility"] == pytest.approx(-0.284 - 7.16, abs=5e-3)
    assert burglary.ask("decide")[0] == 422


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"evidence": {"JonCalls": "yes"}}, "did you mean 'JohnCalls'?"),
        ({"evidnce": {}}, "did you mean 'evidence'?"),
        ({"samples": 1e99}, "give a whole number"),
        ({"memory": 1}, "is not a key of this request"),
        ([1], "not a JSON object"),
        ('{"h1": ', "cut off"),
        pytest.param("[" * 5000 + "]" * 5000, "nest", id="deep"),
        (b"\xff\xfe", "not UTF-8"),
    ],
)
def test_a_fault_is_one_sentence(burglary, body, words):
    response = burglary.send("/api/decompose", body)
    assert (response.status, list(json.loads(response.data))) == (422, ["error"])
    assert words in json.loads(response.data)["error"]


def test_no_value_of_any_key_is_a_fault_of_the_server(burglary):
    odd = [None, True, -1, 1e400, "", "\ud800", "Alarm", [], [None], [[1]], {}, {"a": {"b": []}}]
    connection, seen = burglary.connect(), set()
    for name in QUESTIONS:
        body = openapi()["paths"][f"/api/{name}"]["post"]["requestBody"]
        keys = body["content"]["application/json"]["schema"]["properties"].keys() - seen
        seen = seen or keys - {"order", "seed", "samples"}
        for key, value in itertools.product(sorted(keys), odd):
            status = burglary.send(f"/api/{name}", {key: value}, connection=connection).status
            assert status in (200, 422), (name, key, value)


def test_what_was_set_aside_is_said_in_a_header(burglary):
    for _ in range(2):
        response = burglary.send("/api/decompose", {"evidence": {"JohnCalls": "NA"}})
        assert json.loads(response.headers["x-notes"]) == ["Taken as unobserved: JohnCalls (NA)"]


def test_openapi_describes_every_route(burglary):
    description = json.loads(burglary.send("/openapi.json", method="GET").data)
    validate(description)
    assert set(description["paths"]) == {f"/api/{name}" for name in QUESTIONS}
    operation = description["paths"]["/api/decompose"]["post"]
    schema = operation["requestBody"]["content"]["application/json"]["schema"]
    checker = jsonschema.Draft202012Validator(schema | {"components": description["components"]})
    assert checker.is_valid({"evidence": {"JohnCalls": "no"}, "actions": ACTIONS, "seed": 1})
    assert not checker.is_valid({"network": "other.yaml"})
    described = operation["responses"]["200"]["content"]["application/json"]["schema"]
    assert burglary.ask("decompose")[1].keys() <= described["properties"].keys()


def test_the_api_follows_the_file_and_not_the_page(serve):
    server = serve("burglary.yaml")
    before = server.ask("decompose")
    assert server.act("clear", node="MaryCalls")[0] == 200
    assert server.ask("decompose") == before
    server.act("save")
    assert [step["name"] for step in server.ask("decompose")[1]["steps"]] == ["JohnCalls"]
    server.path.write_text("nodes: [")
    status, answer = server.ask("decompose")
    assert (status, "does not load" in answer["error"]) == (503, True)


def test_new_evidence_keeps_what_is_left_of_the_files_groups(serve, tmp_path):
    text = serve("burglary.yaml").path.read_text() + "\ngroups: {Calls: [JohnCalls, MaryCalls]}\n"
    (tmp_path / "grouped.yaml").write_text(text)
    _, answer = serve("grouped.yaml").ask("decompose", evidence={"MaryCalls": "no", "Alarm": "no"})
    assert [step["name"] for step in answer["steps"]] == ["Calls", "Alarm"]
