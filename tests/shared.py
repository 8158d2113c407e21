"""Third-party networks and reference answers, which live outside the repository."""

import json
import os
from pathlib import Path

import pytest

VARIABLE = "BAYESNET_ODDS_SHARED"
SHARED = Path(os.environ[VARIABLE]) if os.environ.get(VARIABLE) else None
WHY = f"set {VARIABLE} to the folder with cases/, networks/ and formats/"

needs_shared = pytest.mark.skipif(SHARED is None, reason=WHY)


def expected(folder):
    """Return the reference answers of a shared folder, or none if it is absent."""
    return json.loads((SHARED / folder / "expected.json").read_text("utf-8")) if SHARED else {}
