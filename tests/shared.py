"""Reference answers: our own cases, and third-party files that live outside the repository.

``shared_files.json`` names those files, so that without them each of their tests shows as skipped.
"""

import json
import os
from pathlib import Path

import pytest

VARIABLE = "BAYESNET_ODDS_SHARED"
SHARED = Path(os.environ[VARIABLE]) if os.environ.get(VARIABLE) else None
WHY = f"set {VARIABLE} to the folder with cases/, networks/ and formats/"
CASES = Path(__file__).parent / "cases"

needs_shared = pytest.mark.skipif(SHARED is None, reason=WHY)


def _read(path):
    return json.loads(path.read_text("utf-8"))


SHARED_FILES = _read(Path(__file__).parent / "shared_files.json")
OWN_ANSWERS = _read(CASES / "expected.json")


def expected(folder):
    """Return the reference answers of a shared folder, or none if it is absent."""
    return _read(SHARED / folder / "expected.json") if SHARED else {}


def each_shared(folder):
    """Return a test's parameter for each file of a shared folder."""
    return [pytest.param(name, marks=needs_shared) for name in SHARED_FILES[folder]]


def reference_case(name):
    """Return the path of a case, here or in the shared folder, and its answer."""
    if name in OWN_ANSWERS:
        return CASES / name, OWN_ANSWERS[name]
    return SHARED / "cases" / name, expected("cases")[name]
