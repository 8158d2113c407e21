"""The JSON Schema of our format: ``schema.json``, with an entry for each kind of node."""

import json
from pathlib import Path

from bayesnet_odds.formats.native.document import node_keys
from bayesnet_odds.model.kinds import KINDS


def schema_text() -> str:
    """Return the schema as JSON."""
    schema = json.loads(Path(__file__).with_suffix(".json").read_text("utf-8"))
    node = schema["$defs"]["node"]
    entries = node["properties"] | {keyword: kind.schema for keyword, kind in KINDS.items()}
    node["properties"] = {key: entries[key] for key in node_keys()}
    return json.dumps(schema, indent=2) + "\n"
