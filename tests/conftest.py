import warnings

import pytest
from click.testing import CliRunner

from bayesnet_odds import DataWarning
from bayesnet_odds.cli import main
from bayesnet_odds.engine.contraction import buckets, tiny
from bayesnet_odds.engine.planning.cache import PLANS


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
