"""Each guard, against a server that the test starts on loopback."""

import json
import signal
import socket
import subprocess
import sys
import time

import pytest

from bayesnet_odds.workbench.guards import MOST_BYTES, Guards
from bayesnet_odds.workbench.routes import SCRIPTS, STYLE
from tests.models import EXAMPLES, ROOT

ROUTES = [
    ("GET", "/"),
    ("GET", "/consult"),
    ("GET", "/openapi.json"),
    ("POST", "/api/decompose"),
    ("POST", "/page/look"),
    ("POST", "/page/download"),
    ("POST", "/consult/look"),
]

# In place of `shapley`, work that goes on until it is stopped, and keeps a diary in a file.
ENDLESS = """
import time, pathlib, sys
from bayesnet_odds.engine.resources.allowance import spend
from bayesnet_odds.workbench import api, work
def shapley(case, memory):
    diary = pathlib.Path(sys.argv[2]).with_name("diary")
    diary.write_text("started")
    try:
        while True:
            spend(0)
            sum(range(1000))
    finally:
        diary.write_text("stopped")
api.QUESTIONS["shapley"] = shapley
"""


def wait_for(path, text):
    deadline = time.monotonic() + 60
    while not (path.exists() and path.read_text() == text):
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize(("method", "path"), ROUTES)
def test_a_route_needs_the_token_our_name_and_our_origin(burglary, method, path):
    def status(**headers):
        response = burglary.send(path, {"values": {"name": "case.yaml"}}, method=method, **headers)
        assert response.status in (200, 422) or b"JohnCalls" not in response.data
        return response.status

    assert status(Origin=burglary.home) in (200, 422)
    assert status(Host=f"localhost:{burglary.port}") in (200, 422)
    for wrong in (None, "Bearer", "Bearer é", f"Bearer {burglary.token[:-1]}", burglary.token):
        assert status(Authorization=wrong) == 401
    for host in ("site.invalid", f"localhost.site.invalid:{burglary.port}", "192.0.2.1", ""):
        assert status(Host=host) == 403
    for origin in ("http://site.invalid", "null", f"http://127.0.0.1:{burglary.port + 1}"):
        assert status(Origin=origin) == 403


def test_a_token_in_the_address_opens_a_page_but_changes_nothing(burglary):
    query = f"?token={burglary.token}"
    assert burglary.send(f"/{query}", method="GET", Authorization=None).status == 200
    assert burglary.send(f"/page/clear_all{query}", {}, Authorization=None).status == 401


def test_what_needs_no_token_holds_no_data(burglary):
    for path in (*SCRIPTS, STYLE):
        response = burglary.send(path, method="GET", Authorization=None)
        assert response.status == 200
        assert b"Burglary" not in response.data
        assert burglary.token.encode() not in response.data
        assert (
            "default-src 'none'; script-src 'self';" in response.headers["content-security-policy"]
        )


def test_no_request_names_a_path(burglary):
    other = str(EXAMPLES / "car.yaml")
    assert burglary.send("/static/../server.py", method="GET").status == 404
    assert burglary.ask("decompose", network=other)[0] == 422
    assert burglary.ask("decompose", nodes={"Car": {"use": other}})[0] == 422
    assert burglary.act("download", name=other)[0] == 422
    for key in ("use", "network"):
        field = json.dumps(["node", "Alarm", key])
        assert burglary.act("set_fields", ids=[field], texts=[other])[0] == 422
    assert burglary.act("set_kind", node="Alarm", kind="use")[0] == 422


def test_a_large_request_is_refused_with_or_without_a_length(burglary):
    body = b" " * (MOST_BYTES + 1)
    assert burglary.send("/api/decompose", body[1:]).status == 200
    assert burglary.send("/api/decompose", body).status == 413
    assert burglary.send("/page/look", iter([body])).status == 413


@pytest.mark.parametrize(
    "sent", [[], {"view": []}, {"view": {"shown": 1}}, {"view": {"x": 1}}, {"values": {"name": []}}]
)
def test_what_the_page_would_never_send_is_refused(burglary, sent):
    assert burglary.send("/page/tab", sent).status == 422


def test_it_listens_on_loopback_with_a_new_token_and_prints_one_line(serve, burglary):
    server = serve("burglary.yaml")
    assert server.address.startswith("http://127.0.0.1:")
    assert server.token != burglary.token
    assert server.ask("decompose")[0] == 200
    server.process.send_signal(signal.SIGINT)
    assert server.process.stdout.read() == ""


def test_another_host_admits_numbers_and_its_own_names_only():
    guards = Guards(None, "token", "0.0.0.0", ())
    assert all(map(guards.is_ours, ["192.0.2.1:80", "[::1]:80", socket.gethostname().lower()]))
    assert not guards.is_ours("site.invalid:80")


def test_heavy_work_stalls_nothing_and_stops_when_its_caller_leaves(serve, tmp_path):
    server = serve("burglary.yaml", prelude=ENDLESS)
    heavy = server.connect()
    heavy.request("POST", "/api/shapley", "{}", {"Authorization": f"Bearer {server.token}"})
    wait_for(tmp_path / "diary", "started")
    assert (server.ask("decompose")[0], server.act("look")[0]) == (200, 200)
    assert (tmp_path / "diary").read_text() == "started"
    heavy.close()
    wait_for(tmp_path / "diary", "stopped")


def test_work_past_the_limits_of_time_and_memory_is_refused(serve, tmp_path):
    server = serve("burglary.yaml", "--memory", "1", prelude=f"{ENDLESS}work.MOST_SECONDS = 1")
    status, answer = server.ask("shapley")
    assert (status, "over 1 seconds" in answer["error"]) == (422, True)
    wait_for(tmp_path / "diary", "stopped")
    status, answer = server.ask("decompose")
    assert (status, "the budget is" in answer["error"]) == (422, True)


def test_read_only_takes_findings_and_writes_nothing(serve, tmp_path):
    server = serve("burglary.yaml", "--read-only")
    status, reply = server.act("toggle", node="MaryCalls", state="no")
    assert (status, 'data-do="add_node"' in reply["html"]) == (200, False)
    assert server.act("delete_node", node="MaryCalls")[0] == server.act("save")[0] == 422
    assert list(tmp_path.iterdir()) == [server.path]
    assert server.path.read_bytes() == (EXAMPLES / "burglary.yaml").read_bytes()


def test_a_change_made_on_an_old_page_is_refused(burglary):
    assert burglary.send("/page/clear_all", {"revision": "old"}).status == 409


def test_what_cannot_be_served_is_one_error(run, burglary, file):
    taken = run("serve", burglary.path, "--port", burglary.port, "--no-browser")
    assert (taken.exit_code, "already in use" in taken.stderr, taken.stdout) == (2, True, "")
    broken = run("serve", file("nodes: {A: {table: 2}}"), "--no-browser")
    assert (broken.exit_code, "case.yaml, line 1" in broken.stderr) == (2, True)


def test_other_commands_load_none_of_it():
    program = "import sys, bayesnet_odds.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True, cwd=ROOT).split()
    assert not {"starlette", "uvicorn", "asyncio", "bayesnet_odds.editing"} & set(loaded)
