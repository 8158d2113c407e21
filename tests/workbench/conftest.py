import contextlib
import shutil

import pytest

from tests.models import EXAMPLES
from tests.serving import Served


@pytest.fixture
def serve(tmp_path):
    """Serve a file of the test's folder. An example is first copied there."""
    with contextlib.ExitStack() as stack:

        def start(name, *options, **more):
            if (EXAMPLES / name).exists() and not (tmp_path / name).exists():
                shutil.copy(EXAMPLES / name, tmp_path)
            return stack.enter_context(Served(tmp_path / name, *options, **more))

        yield start


@pytest.fixture(scope="module")
def burglary(tmp_path_factory):
    """One server for the tests that change nothing."""
    path = shutil.copy(EXAMPLES / "burglary.yaml", tmp_path_factory.mktemp("served"))
    with Served(path) as server:
        yield server
