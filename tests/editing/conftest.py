import shutil
from pathlib import Path

import pytest

from bayesnet_odds.editing.workspace import Workspace

ROOT = Path(__file__).parents[2]


@pytest.fixture
def opened(tmp_path):
    """Open a workspace on some text."""

    def open_text(text, name="case.yaml", **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return Workspace(tmp_path / name, **options)

    return open_text


@pytest.fixture
def example(tmp_path):
    """Open a workspace on a copy of a file of the project, with its neighbours."""

    def open_copy(path):
        for file in (ROOT / path).parent.glob("*.yaml*"):
            shutil.copy(file, tmp_path)
        return Workspace(tmp_path / Path(path).name)

    return open_copy
