import shutil
import warnings

import pytest
from click.testing import CliRunner

from bayesnet_odds import DataWarning
from bayesnet_odds.cli import main
from bayesnet_odds.engine.contraction import buckets, tiny
from bayesnet_odds.engine.planning.cache import PLANS
from tests.manual import BROWSER


def pytest_addoption(parser):
    parser.addoption(
        "--no-skips", action="store_true", help="Fail each test that would be skipped."
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", report.longrepr[-1]
    return report


@pytest.fixture
def run():
    """Run the command line in this process. An exception that escapes it fails the test."""

    def invoke(*words, typed=None):
        with warnings.catch_warnings():
            warnings.simplefilter("always", DataWarning)
            return CliRunner().invoke(main, list(map(str, words)), typed, catch_exceptions=False)

    return invoke


@pytest.fixture(autouse=True)
def no_kept_plans():
    """A test that lowers a threshold must not meet the plans of one that did not."""
    PLANS.clear()


@pytest.fixture
def absorbed(monkeypatch):
    """Send even a tiny network the way of a small one."""
    monkeypatch.setattr(tiny, "MOST_TERMS", 0)


@pytest.fixture
def planned(monkeypatch, absorbed):
    """Send even a tiny network the way of a large one."""
    monkeypatch.setattr(buckets, "MOST_TERMS", 0)


@pytest.fixture(params=["outright", "absorbed", "planned"])
def either_way(request):
    if request.param != "outright":
        request.getfixturevalue(request.param)


@pytest.fixture
def file(tmp_path):
    """Write text or bytes to a temporary file, and return its path."""

    def write(content, name="case.yaml"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.fixture(scope="module")
def browser():
    """Chromium, through Playwright. It lasts for one module, as it holds the event loop."""
    if BROWSER is None:
        pytest.skip("no Chromium or Chrome was found")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER)


@pytest.fixture
def open_page(browser):
    """Open an address in Chromium, with Playwright's options for a page.

    The test fails on any console message, script error or dialog, and on any request for an
    address that does not start with `home`, which by default is the page itself.
    """
    pages, faults = [], []

    def open_(address, home=None, **options):
        pages.append(page := browser.new_page(**options))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(str(fault)))
        page.on("request", lambda r: r.url.startswith(home or address) or faults.append(r.url))
        page.goto(address)
        return page

    yield open_
    for page in pages:
        page.close()
    assert not faults


@pytest.fixture(scope="module")
def firefox():
    """Firefox, through Selenium. Both paths are given, so that it downloads nothing."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    driver = shutil.which("geckodriver")
    if not (program and driver):
        pytest.skip("Firefox or geckodriver was not found")
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("--headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as opened:
        opened.set_window_size(1280, 900)
        yield opened
