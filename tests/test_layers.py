import re

import pytest

from tests.models import ROOT

LAYERS = ["model", "formats", "engine", "analyses", "views", "cli"]


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    source = "".join(p.read_text("utf-8") for p in (ROOT / "bayesnet_odds" / layer).rglob("*.py"))
    imported = set(re.findall(r"(?m)^\s*from bayesnet_odds\.(\w+)", source))
    assert layer in imported
    assert imported <= set(LAYERS[: LAYERS.index(layer) + 1])
