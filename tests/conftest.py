import pytest
from click.testing import CliRunner

from bayesnet_odds.cli import main


@pytest.fixture
def run():
    """Run the command line in this process. An exception that escapes it fails the test."""
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def file(tmp_path):
    """Write text or bytes to a temporary file, and return its path."""

    def write(content, name="case.yaml"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write
