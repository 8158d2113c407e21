"""The workbench."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import bayesnet_odds as bo
from bayesnet_odds.editing.workspace import Workspace
from tests.benchmarks.growth import clinic
from tests.benchmarks.harness import milliseconds, print_row, record, times
from tests.serving import Served
from tests.shared import SHARED

CASES = ("cases/suite/alarm", "cases/suite/hepar2", "noisy/positives_10", "cases/suite/munin")
EDITED = ("alarm", "hepar2", "munin")
CLICKS, REQUESTS, CLIENTS = 12, 10_000, 16

# From the click until the factors and every bar are new, and the browser has laid them out.
CLICK = """button => new Promise(done => {
  const page = document.getElementById("page"), start = performance.now();
  page.addEventListener("shown", function check() {
    if (page.querySelector(":is(#board, #conclusion, #panel) [data-pending]")) return;
    if (page.querySelector("#conclusion[data-pending]")) return;
    page.removeEventListener("shown", check);
    page.offsetHeight;
    done((performance.now() - start) / 1000);
  });
  button.click();
})"""
EMPTY_ROUTE = """
from starlette.responses import Response
from starlette.routing import Route
from bayesnet_odds.workbench import server
async def empty(request):
    return Response()
routes = server.api_routes
server.api_routes = lambda *a: [Route("/empty", empty, methods=["POST"]), *routes(*a)]
"""


def median_seconds(work, count):
    seconds = []
    for _ in range(count):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def import_numpy():
    subprocess.run([sys.executable, "-c", "import numpy"], check=True)


def copied(name, folder):
    """Copy a case to where its drafts can be written, and keep its link to its network."""
    source = SHARED.resolve() / f"{name}.yaml"
    text = source.read_text("utf-8").replace("network: ", f"network: {source.parent}/")
    (path := Path(folder, source.name)).write_text(text, "utf-8")
    return path


def clicks(browser, path):
    """Clear a finding and enter it again, for each finding that is shown in turn."""
    with Served(path) as server:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(server.address)
        page.wait_for_selector("#page[aria-busy=false]")
        found = page.query_selector_all("[data-do=toggle][aria-pressed=true]")
        seconds = []
        for number in range(CLICKS):
            seconds.append(found[number // 2 % len(found)].evaluate(CLICK))
            page.wait_for_selector("#page[aria-busy=false]")
        page.close()
    return seconds


def click_table(folder):
    from playwright.sync_api import sync_playwright

    print_row("Case", "Click, ms", "Slowest, ms", "Against importing NumPy", header=True)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name in CASES:
            seconds = clicks(browser, path := copied(name, folder))
            usual = statistics.median(seconds)
            ratio = usual / median_seconds(import_numpy, 7)
            print_row(path.stem, milliseconds(usual), milliseconds(max(seconds)), f"{ratio:.2f}x")


def edits(path):
    """Time the server's answer to some edits, with the node's form open, and to whole tabs."""
    node = next(node for node in bo.read_network(path).nodes if len(node.states) == 2)
    field = Workspace(path).form(node.name).grid.rows[0].fields[0].id
    steps = [
        ("set_fields", {"ids": [field], "texts": ["0.37"]}),
        ("add_node", {"name": "Added"}),
        ("add_arrow", {"parent": node.name, "node": "Added"}),
        ("undo", {}),
    ]
    with Served(path) as server:

        def seconds(action, view, values):
            start = time.perf_counter()
            status, reply = server.act(action, view, **values)
            assert status == 200, reply
            return time.perf_counter() - start

        seconds("wait", {}, {})
        found = [seconds(action, {"node": node.name}, values) for action, values in steps]
        return found + [seconds("wait", {"tab": tab}, {}) for tab in ("next", "trust")]


def edit_table(folder):
    cases = {f"{count} findings": clinic_case(count) for count in (15, 150)}
    cases |= {name: bo.read_case(SHARED / f"cases/suite/{name}.yaml") for name in EDITED}
    columns = "Set a number", "Add a node", "Add an arrow", "Undo", "Next tab", "Trust tab"
    print_row("The server's answer, ms", *columns, header=True)
    for name, case in cases.items():
        bo.write_case(case, path := Path(folder, f"edited {name}.yaml"))
        print_row(name, *map(milliseconds, edits(path)))


def clinic_case(findings):
    network = clinic(findings, np.random.default_rng(7))
    tests = [name for name in network if name[0] in "ABCML"][::2]
    return bo.Case(network, "Ill=flu", evidence=bo.simulate(network, 1)[tests].iloc[0].to_dict())


def resident_mebibytes(process):
    pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def load(server, bodies, count):
    """Send requests from many clients at once, and count the answers that are wrong."""

    def client(number):
        connection, wrong = server.connect(), 0
        for turn in range(count // CLIENTS):
            body, weight = bodies[(number + turn) % len(bodies)]
            response = server.send("/api/decompose", body, connection=connection)
            wrong += response.status != 200 or json.loads(response.data)["weight"] != weight
        return wrong

    with ThreadPoolExecutor(CLIENTS) as pool:
        return sum(pool.map(client, range(CLIENTS)))


def api_table(folder):
    case = bo.read_case(path := copied(CASES[0], folder))
    evidence = dict(case.evidence)
    body = json.dumps({"evidence": evidence})
    subsets = [dict(list(evidence.items())[:count]) for count in range(1, len(evidence) + 1)]
    bodies = [({"evidence": e}, bo.decompose(case.replace(evidence=e)).weight) for e in subsets]
    with Served(path, prelude=EMPTY_ROUTE) as server:
        connection = server.connect()
        works = [
            lambda: server.send("/api/decompose", body, connection=connection),
            lambda: bo.decompose(case.replace(evidence=evidence)).to_dict(),
            lambda: server.send("/empty", body, connection=connection),
        ]
        rounds = [[median_seconds(work, 100) for work in works] for _ in range(5)]
        request, python, empty = map(min, zip(*rounds, strict=True))
        print_row("Request, ms", "In Python, ms", "Empty route, ms", "Over their sum", header=True)
        print_row(*map(milliseconds, (request, python, empty)), times(request / (python + empty)))
        load(server, bodies, REQUESTS // 10)  # to fill the caches, and start every thread
        before, start = resident_mebibytes(server.process), time.perf_counter()
        wrong = load(server, bodies, REQUESTS)
        seconds, after = time.perf_counter() - start, resident_mebibytes(server.process)
    print(
        f"\n{REQUESTS:,} requests from {CLIENTS} clients took {seconds:.0f} s, "
        f"with {wrong} errors. The server's memory went from {before:.1f} to {after:.1f} MiB."
    )


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    with TemporaryDirectory() as folder:
        click_table(folder)
        print()
        edit_table(folder)
        print()
        api_table(folder)


if __name__ == "__main__":
    record(main)
