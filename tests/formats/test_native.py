import gzip
import json
import os
import random

import numpy as np
import pytest

import bayesnet_odds as bo
from bayesnet_odds.formats import safe_io
from tests.models import EXAMPLES, burglary
from tests.oracle import random_puzzle

TEXT = (EXAMPLES / "burglary.yaml").read_text("utf-8")
EXTENSIONS = [".yaml", ".json", ".YML.gz"]


def round_trip(case, path):
    bo.write_case(case, path)
    return bo.read_case(path)


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_cases_survive_the_round_trip(tmp_path, extension):
    cases = [bo.read_case(path) for path in EXAMPLES.glob("*.yaml")]
    cases += [random_puzzle(seed, tiny=0.1).case(prior_odds=seed / 7) for seed in range(30)]
    cases.append(burglary().replace(scale={1: "slight", 2.5: "some"}, prior_odds=0).swap())
    for case in cases:
        assert round_trip(case, tmp_path / f"case{extension}") == case


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_awkward_names_survive_the_round_trip(tmp_path, extension):
    names = [
        "no",
        "010",
        "1:4",
        "null",
        "~",
        "<<",
        "else",
        "not",
        "a,b",
        "a=b",
        "a|b",
        " a",
        "#x: [y",
    ]
    names += ["😀\u2028é", "two\nlines", "'\"\\", "x" * 1100, "[\n1, 2]"]
    rng = np.random.default_rng(0)
    for name in names:
        states = {name: name, "a": None, "b": None}
        nodes = [
            bo.Node(name, states, table=rng.dirichlet([1] * 3), note=name, cost=2),
            bo.Node("Child", parents=[name], table=rng.dirichlet([1, 1], 3), label=name),
        ]
        case = bo.Case(
            bo.Network(nodes),
            {name: [name]},
            {name: ["a", "b"], "Child": "no"},
            evidence={name: [name, "a"]},
            groups={name: [name]},
            title=name,
        )
        assert round_trip(case, tmp_path / f"case{extension}") == case


def test_a_written_file_keeps_the_authors_rows(tmp_path):
    bo.write_network(bo.read_network(EXAMPLES / "break_in.yaml"), tmp_path / "out.yaml")
    text = (tmp_path / "out.yaml").read_text()
    assert text.startswith("format: 1\n")
    assert "      else: 1/10000\n" in text


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        "---\n\n" + TEXT.replace("\n", "  \n\n") + "---\n",
        TEXT.replace("parents:", "Parents:").replace("Calls: yes", "calls: Yes").rstrip(),
        TEXT.replace("parents: [Alarm]", "parents: Alarm"),
        TEXT.replace("role: evidence\n    parents: [Alarm]", "<<: *call").replace(
            "<<: *call", "<<: &call {role: evidence, parents: [Alarm]}", 1
        ),
    ],
)
def test_files_as_people_save_them(file, text):
    assert bo.read_case(file(text, "CASE.YAML")) == burglary()


def test_json_has_real_booleans_nulls_and_escapes(file):
    document = {
        "nodes": {"😀": {"table": 0.5, "label": None}},
        "h2": None,
        "evidence": {"😀": True},
    }
    case = bo.read_case(file(json.dumps(document, indent="\t"), "case.json"))
    assert case.evidence == {"😀": "yes"}


def test_a_network_is_found_from_the_files_own_folder(file, monkeypatch):
    file(gzip.compress(TEXT.encode()), "net.yaml.gz")
    path = file("network: net.yaml.gz\nh1: Alarm=no\n")
    monkeypatch.chdir("/")
    assert bo.read_case(path) == bo.Case(burglary().network, "Alarm=no")


@pytest.mark.parametrize(
    ("old", "new", "marker", "cause"),
    [
        ("[Burglary, Earthquake]", "[Burglary, Earthquak]", "Earthquak]", "mean 'Earthquake'"),
        ("{table: 0.002}", "{parents: [Alarm]}", "[Burglary, Earthquake]", "cycle"),
        ("      else: 0.001\n", "", "    table:\n", "no row covers"),
        ("      Burglary=yes, Earthquake=yes: 0.95\n", "", "Earthquake=yes: 0.29", "disagree"),
        ("Alarm=no: 0.05", "Alarm=no: 0.05, else: 0", "else: 0}", "never applies"),
        ("0.94", "[0.94]", "[0.94]", "1 number"),
        ("0.94", "[0.94, 0.6]", "[0.94", "sum to 1.54"),
        ("0.94", "-0.94", "-0.94", "negative"),
        ("0.94", ".nan", ".nan", "not a number"),
        ("0.94", "0,94", "0,94", "decimal point"),
        ("0.94", "", "Burglary=yes: \n", "empty"),
        ("MaryCalls: yes", "JohnCalls: no", "JohnCalls: no", "comes twice"),
        ("MaryCalls: yes", "MaryCalls: yse", "yse", "mean 'yes'"),
        ("MaryCalls: yes", "MaryCalls:", None, "empty"),
        ("h1:", "given: {MaryCalls: no}\nh1:", "given", "both given and weighed"),
        ("h1:", "h2: burglary=YES\nh1:", "h2", "h1 and h2 are both"),
        ("h1:", "format: 2\nlater: key\nh1:", "format", "upgrade"),
        ("h1:", "network: other.yaml\nh1:", "network:", "there is no file"),
        ("evidence:\n", "evidense:\n", "evidense", "mean 'evidence'"),
        ("parents: [Burglary", "parent: [Burglary", "parent:", "mean 'parents'"),
        ("      else", "\telse", "\t", "not tabs"),
        ("Alarm:\n    parents: ", "Alarm:\n    parents:\xa0", "    table:\n", "no-break space"),
        ("0.94", "0.94\x00", "\x00", "control character"),
        (TEXT[TEXT.index(", Alarm=no: 0.01") :], "", "Alarm=yes: 0.7", "cut off"),
    ],
)
def test_a_fault_gets_one_sentence_with_its_file_and_line(file, run, old, new, marker, cause):
    text = TEXT.replace(old, new)
    position = len(text) - 1 if marker is None else text.index(marker)
    path, line = file(text), text.count("\n", 0, position) + 1
    done = run("explain", path)
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert done.stderr.startswith(f"Error: {path}, line {line}: ")
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "a.yaml", "empty"),
        ("just words", "a.yaml", "write keys with values"),
        (TEXT, "a.txt", r"use \.yaml"),
        (b"title: caf\x81", "a.yaml", "--encoding.*UTF-8"),
        (gzip.compress(TEXT.encode())[:-20], "a.yaml.gz", "cut off"),
        ("\nnetwork: gone.bif", "a.yaml", "line 2: there is no file"),
        ("network: a.yaml", "a.yaml", "circle"),
        ('{"nodes": {\n"A": {"table": 0.5', "a.json", "line 2: .*cut off"),
        ('{"nodes": {"A": {},\n"A": {}}}', "a.json", "line 2: .*twice"),
        (
            '{"title": "\\ud83d\\ude00", "nodes":\n{"A": {"table": NaN}}}',
            "a.json",
            "line 2: .*number",
        ),
        ("[" * 100_000, "a.yaml", "nest"),
        ("[" * 100_000, "a.json", "nested"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40)),
            "a.yaml",
            "aliases",
        ),
        (
            "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}]\n" for i in range(99)),
            "a.yaml",
            "nested",
        ),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_file_that_cannot_be_read(file, content, name, cause):
    with pytest.raises(bo.Error, match=f"{name}.*{cause}"):
        bo.read_case(file(content, name))


def test_a_missing_file(tmp_path):
    with pytest.raises(bo.ModelError, match=r"gone\.yaml: there is no such file"):
        bo.read_case(tmp_path / "gone.yaml")


def test_the_size_limit_applies_after_decompression(file, monkeypatch):
    monkeypatch.setattr(safe_io, "MOST_BYTES", 2**20)
    with pytest.raises(bo.TooLargeError, match="1 MiB"):
        bo.read_case(file(gzip.compress(b" " * 2**21), "a.yaml.gz"))


def test_a_fault_in_a_linked_network_names_that_file(file):
    file(TEXT.replace("0.94", "94"), "net.yaml")
    with pytest.raises(bo.ModelError, match=r"net\.yaml, line 11: "):
        bo.read_case(file("network: net.yaml"))


def test_a_failed_write_leaves_the_old_file_whole(file, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    path = file("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(bo.Error, match="No space"):
        bo.write_case(burglary(), path)
    assert [(p.name, p.read_text()) for p in path.parent.iterdir()] == [("case.yaml", "old")]


@pytest.mark.filterwarnings("ignore::bayesnet_odds.RescaledWarning")
@pytest.mark.parametrize("extension", [".yaml", ".json"])
def test_a_damaged_file_gives_a_result_or_our_error(file, tmp_path, extension):
    bo.write_case(bo.read_case(EXAMPLES / "break_in.yaml"), tmp_path / f"clean{extension}")
    text, rng = (tmp_path / f"clean{extension}").read_text(), random.Random(0)
    scraps = [
        "",
        "[]",
        "{}",
        "[[x]]",
        "{a: b}",
        "null",
        "true",
        ":",
        ",",
        "\n",
        "0",
        '"',
        "*a",
        "-",
    ]
    refused = 0
    for _ in range(400):
        start = rng.choice(
            [i + 2 for i, c in enumerate(text) if c == ":"] + [rng.randrange(len(text))] * 50
        )
        stop = rng.choice([start + 1, text.find("\n", start)])
        try:
            damaged = file(text[:start] + rng.choice(scraps) + text[stop:], f"a{extension}")
            str(bo.decompose(bo.read_case(damaged)))
        except bo.Error:
            refused += 1
    assert 200 < refused < 400


ROOTS = "nodes: {A: {table: 0.1}, B: {table: 0.2}, C: {table: 0.3}, D: {table: 0.4}}\n"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (ROOTS + "h1: ! A=yes", 2, r"'!' as a tag.*\{not: "),
        (ROOTS + "h1: !A=yes", 2, "as a tag"),
        (ROOTS + "evidence: !!map {A: yes}", 2, "'!!map' as a tag"),
        (ROOTS + "evidence:\nA: yes", 2, "'evidence' of the file is empty"),
        (ROOTS + "h1: A=yes\nh2:", 3, "'h2' of the file is empty"),
        (ROOTS + "prior_odds:", 2, "is empty"),
        (ROOTS + "format:", 2, "is empty"),
        ("nodes:\n  A:\n    table:", 3, "'table' of the node A is empty"),
        ("nodes:\n  A: {table: [1/1,000]}", 2, "thousands separator"),
        ("nodes:\n  A: {table: [1/1,000, 999/1,000]}", 2, "thousands separator"),
        (ROOTS + "evidence:\n  <<: {A: yes}\n  <<: {B: yes}", 4, "'<<' comes twice"),
        (ROOTS + "evidence:\n  A: yes\n  <<: {B: yse}", 4, "mean 'yes'"),
        ("Nodes:\n  A:\n    label: a\n    TABLE: 2", 4, "above 1"),
        (ROOTS + "evidence: {A: yes}\nGiven:\n  B: no\n  a: no", 5, "both given and weighed"),
    ],
)
def test_a_slip_in_yaml_is_not_passed_over(file, text, line, cause):
    with pytest.raises(bo.Error, match=f"line {line}: .*{cause}"):
        bo.read_case(file(text))


def test_what_may_be_empty_or_zero(file):
    text = "nodes:\n  A:\n  B:\n    states: {a: , b: Bee, c: }\n    table: [0.000, 0, 1]"
    network = bo.read_network(file(text))
    assert network["A"].table is None
    assert (network["B"].wordings, network["B"].table.tolist()) == ({"b": "Bee"}, [0, 0, 1])


def test_json_null_is_absent(file):
    document = {"format": None, "network": None, "nodes": {"A": {"states": None, "table": None}}}
    assert bo.read_network(file(json.dumps(document), "a.json")) == bo.Network([bo.Node("A")])


@pytest.mark.parametrize(
    "evidence",
    [
        "{A: no, <<: {B: yes, A: yes, C: no}, D: no}",
        "{A: no, <<: {B: no, C: no}, D: no, B: yes}",
        "{<<: [{A: no, B: yes}, {B: no, C: no}], D: no}",
    ],
)
def test_merged_keys_stand_where_the_merge_does(file, evidence):
    found = bo.read_case(file(f"{ROOTS}evidence: {evidence}")).evidence
    assert list(found.items()) == [("A", "no"), ("B", "yes"), ("C", "no"), ("D", "no")]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ('{"nodes": {"A": {}\n"B": {}}}', 2, "missing comma"),
        ('{"nodes": {"A": {} // note\n}}', 1, "remove any comment"),
        ('{"title": "a\u2028b",\n"nodes": {"A": {"table": 2}}}', 2, "above 1"),
        ('{"title": "\x7f",\n"nodes": {"A": {"table": 2}}}', None, "above 1"),
        ('{"title": "\x7f",\n"nodes": {"A": {}, "A": {}}}', None, "twice"),
    ],
)
def test_a_fault_in_json_gets_its_own_line_or_none(file, text, line, cause):
    with pytest.raises(bo.ModelError, match=cause) as caught:
        bo.read_case(file(text, "a.json"))
    assert caught.value.line == line


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda case, path: bo.write_case(case.network, path), "use write_network"),
        (lambda case, path: bo.write_case(path, case), "swapped"),
        (lambda case, path: bo.write_network(str(path), case.network), "swapped"),
        (lambda case, path: bo.write_case(case, None), "not a path"),
        (lambda case, path: bo.write_case(case, f"{path}\0.yaml"), "not a path"),
        (lambda case, path: bo.read_case(None), "not a path"),
        (lambda case, path: bo.read_case(bytes(path)), "not a path"),
        (lambda case, path: bo.read_network(f"{path}\0.yaml"), "not a path"),
        (lambda case, path: bo.write_case(case.replace(title="\ud800"), path), "yaml: .*surrogate"),
    ],
)
def test_a_bad_call_gets_our_error_and_writes_nothing(tmp_path, call, cause):
    with pytest.raises(bo.Error, match=cause):
        call(burglary(), tmp_path / "a.yaml")
    assert not list(tmp_path.iterdir())
