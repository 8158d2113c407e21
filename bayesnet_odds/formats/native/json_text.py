"""JSON as nested dictionaries, lists and text."""

import json
import re
from typing import Any

from bayesnet_odds.errors import Error, ModelError
from bayesnet_odds.formats.native.yaml_text import load_with_lines, repeated_key
from bayesnet_odds.formats.safe_io import MOST_DEPTH, too_deep
from bayesnet_odds.model.names import shown


class JsonObject(dict[str, Any]):
    """A mapping in which ``None`` was written on purpose, as ``null``."""


def load_json(text: str) -> Any:
    """Parse JSON, keeping numbers as they were written."""
    try:
        document = json.loads(
            text, object_pairs_hook=_Pairs, parse_float=str, parse_int=str, parse_constant=str
        )
    except json.JSONDecodeError as error:
        if not text[error.pos :].strip() or error.msg.startswith("Unterminated"):
            fault = "the file is empty or cut off; get a whole copy"
        else:
            advice = "use double quotes, and remove any comment, or comma before a closing bracket"
            if error.msg.startswith("Expecting ','") and text[error.pos] not in "/#":
                advice = "add the missing comma or bracket, on this line or the one above"
            fault = (
                f"{shown(text.split(chr(10))[error.lineno - 1].strip())} is not JSON here "
                f"({error.msg.lower()}); {advice}"
            )
        raise ModelError(fault).at(None, error.lineno) from None
    except RecursionError:
        raise too_deep() from None
    try:
        return _checked(document, 0)
    except Error as error:
        try:  # the JSON parser keeps no lines, but the YAML one may meet the same fault
            load_with_lines(text)
        except Error as twin:
            error.line = twin.line if twin.message == error.message else None
        raise


class _Pairs(tuple[tuple[str, Any], ...]):
    """A JSON object, before its keys are known to differ."""


def _checked(value: Any, depth: int) -> Any:
    if depth > MOST_DEPTH:
        raise too_deep()
    if isinstance(value, list):
        return [item if isinstance(item, str) else _checked(item, depth + 1) for item in value]
    if not isinstance(value, _Pairs):
        return value
    mapping = JsonObject()
    for key, item in value:
        if key in mapping:
            raise repeated_key(key)
        mapping[key] = _checked(item, depth + 1)
    return mapping


def dump_json(document: Any) -> str:
    """Write strict JSON, with each list of numbers on one line."""
    text = json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False)
    return re.sub(r"\[\n[-+\d.e,\s]+\]", lambda row: json.dumps(json.loads(row[0])), text) + "\n"
