"""No test can vanish: each one runs, or shows as skipped, which in CI is a failure."""

import subprocess
import sys

import pytest

from tests.models import ROOT
from tests.shared import OWN_ANSWERS, SHARED, SHARED_FILES, VARIABLE, expected, needs_shared


@needs_shared
def test_every_shared_file_is_listed():
    assert {*SHARED_FILES["cases"], *OWN_ANSWERS} == set(expected("cases"))
    for folder in ("formats", "uai"):
        assert SHARED_FILES[folder] == list(expected(folder))
    assert SHARED_FILES["networks"] == sorted(p.name for p in SHARED.glob("networks/*.bif*"))


@pytest.mark.parametrize(("options", "outcome"), [([], "1 skipped"), (["--no-skips"], "1 error")])
def test_a_missing_folder_is_a_skip_or_else_a_failure(monkeypatch, options, outcome):
    monkeypatch.delenv(VARIABLE, raising=False)
    command = [sys.executable, "-m", "pytest", "-n0", __file__, "-k", "is_listed", *options]
    assert outcome in subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
