"""A benchmark writes its own page of the manual, but only after a whole run."""

import pytest

from tests.benchmarks import harness


@pytest.fixture
def page(tmp_path, monkeypatch):
    monkeypatch.setattr(harness, "PAGES", tmp_path)
    monkeypatch.setattr(harness, "SHARED", tmp_path)
    monkeypatch.setattr(harness, "machine", lambda: "this machine")
    monkeypatch.setattr("compileall.compile_dir", lambda *_, **__: None)
    monkeypatch.setattr("sys.argv", ["benchmark"])
    (path := tmp_path / "test_benchmark_pages.md").write_text("old")
    return path


def one_row():
    harness.print_row("alarm", 2)


def test_a_whole_run_writes_the_page(page):
    harness.record(one_row)
    assert page.read_text().startswith("# A benchmark writes")
    assert "on this machine" in page.read_text()
    assert page.read_text().endswith("\n\n| alarm | 2 |\n")


def test_a_run_with_an_argument_or_a_failure_leaves_the_page(page, monkeypatch):
    with pytest.raises(ZeroDivisionError):
        harness.record(lambda: one_row() or 1 / 0)
    monkeypatch.setattr("sys.argv", ["benchmark", "--seed", "1"])
    harness.record(one_row)
    assert page.read_text() == "old"
