"""The JSON API: one route for each question about a case, with no state between requests."""

import functools
import inspect
import json
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

import bayesnet_odds as bo
from bayesnet_odds.analyses.result import Result
from bayesnet_odds.editing.storage import Stamp, stamp_of
from bayesnet_odds.formats.native.json_text import load_json
from bayesnet_odds.formats.native.schema import schema_text
from bayesnet_odds.formats.reading import linked_files
from bayesnet_odds.model.case import CASE_KEYS
from bayesnet_odds.model.findings import parse_findings
from bayesnet_odds.model.names import match, shown
from bayesnet_odds.workbench.guards import RefusalError, body_of
from bayesnet_odds.workbench.work import Workers

QUESTIONS: dict[str, Callable[..., Result]] = {
    question.__name__: question
    for question in (
        bo.decompose,
        bo.query,
        bo.diagnose,
        bo.shapley,
        bo.decisive,
        bo.rank,
        bo.next_evidence,
        bo.sensitivity,
        bo.uncertainty,
        bo.occam,
        bo.decide,
        bo.preassess,
        bo.explanations,
    )
}
THREADS = 4

_NAMES = {"type": ["array", "string"], "items": {"type": "string"}}
_NUMBER = {"type": ["number", "string"]}
_OPTIONS: dict[str, dict[str, Any]] = {
    "among": {"type": ["array", "string"], "items": {"type": ["string", "object"]}},
    "candidates": _NAMES,
    "draws": {"type": "integer", "minimum": 1, "maximum": 100_000},
    "every_step": {"type": "boolean"},
    "level": _NUMBER,
    "nodes": _NAMES,
    "order": _NAMES,
    "priors": {"type": "object", "additionalProperties": _NUMBER},
    "samples": {"type": "integer", "minimum": 1, "maximum": 10_000_000},
    "seed": {"type": "integer", "minimum": 0, "maximum": 2**32},
    "spread": _NUMBER,
    "tests": _NAMES,
    "threshold": _NUMBER,
    "top": {"type": "integer", "minimum": 1, "maximum": 1000},
}
"""The arguments of the questions that a request may set. The memory budget is not among them."""


class SavedCase:
    """The case as its file has it, read again when that or a file that it names has changed.

    Work in the page counts only once it is saved, so a click there never changes an answer here.
    """

    def __init__(self, path: Callable[[], Path], encoding: str | None) -> None:
        self.path, self.encoding, self.lock = path, encoding, threading.Lock()
        self.case: bo.Case | None = None
        self.stamps: dict[Path, Stamp] = {}

    def read(self) -> bo.Case:
        with self.lock:
            path = self.path()
            is_stale = any(stamp_of(file) != stamp for file, stamp in self.stamps.items())
            if self.case is None or path not in self.stamps or is_stale:
                self.case = None
                try:
                    files = map(Path, linked_files(path, self.encoding))
                    self.stamps = {file: stamp_of(file) for file in files}
                    self.case = bo.read_case(path, encoding=self.encoding)
                except bo.Error as error:
                    message = f"the served file does not load: {error.message}"
                    raise RefusalError(message, 503) from None
            return self.case


def api_routes(saved: SavedCase, memory: float | None) -> list[Route]:
    """Return the route of each question, and of their description."""
    workers = Workers(THREADS)

    def route(name: str) -> Route:
        async def endpoint(request: Request) -> Response:
            body = await body_of(request)
            text = await workers.run(request, lambda: _answer(name, saved.read(), body, memory))
            notes = {"x-notes": json.dumps(request.state.notes[:20])} if request.state.notes else {}
            return Response(text, headers=notes, media_type="application/json")

        return Route(f"/api/{name}", endpoint, methods=["POST"])

    def description(request: Request) -> Response:
        return Response(json.dumps(openapi()), media_type="application/json")

    return [*map(route, QUESTIONS), Route("/openapi.json", description)]


def _answer(name: str, case: bo.Case, body: str, memory: float | None) -> str:
    written = load_json(body) if body.strip() else {}
    if not isinstance(written, dict):
        raise bo.CaseError('the request is not a JSON object; send one such as {"evidence": {}}')
    parameters = _parameters(name)
    known = ("constants", *CASE_KEYS, *parameters)
    fields = {match(k, known, "a key of this request", bo.CaseError): v for k, v in written.items()}
    options = {key: _option(key, fields.pop(key)) for key in parameters if key in fields}
    options = {key: value for key, value in options.items() if value is not None}
    for key in parameters.keys() - options:
        if parameters[key].default is inspect.Parameter.empty:
            raise bo.CaseError(f"the request has no {key}; add that key")
    result = QUESTIONS[name](_changed(case, fields), memory=memory, **options)
    return json.dumps(result.to_dict(), allow_nan=False)


@functools.cache
def _parameters(name: str) -> dict[str, inspect.Parameter]:
    parameters = inspect.signature(QUESTIONS[name]).parameters
    return {key: parameter for key, parameter in parameters.items() if key in _OPTIONS}


def _option(key: str, value: Any) -> Any:
    """Check an option's type. Numbers arrive as text, as they do from a file."""
    schema = _OPTIONS[key]
    if value is None:
        return None
    if schema["type"] == "integer":
        least, most = schema["minimum"], schema["maximum"]
        if isinstance(value, str) and value.isdecimal() and least <= float(value) <= most:
            return int(value)
        raise bo.CaseError(f"{key} is {shown(value)}; give a whole number from {least} to {most:,}")
    kinds = {"boolean": bool, "string": str, "array": list, "object": dict}
    allowed = [kind for kind in kinds if kind in schema["type"]]
    if not isinstance(value, tuple(kinds[kind] for kind in allowed)):
        raise bo.CaseError(f"{key} is {shown(value)}; give a JSON {' or '.join(allowed)}")
    return value


def _changed(case: bo.Case, fields: dict[str, Any]) -> bo.Case:
    """Replace some keys of a case. What the file says elsewhere of the same nodes gives way."""
    if (constants := fields.pop("constants", None)) is not None:
        if not isinstance(constants, dict):
            raise bo.CaseError(f"constants is {shown(constants)}; map each name to its value")
        fields["network"] = case.network.with_constants(constants)
    for key, other in (("evidence", "given"), ("given", "evidence")):
        if key in fields and other not in fields and getattr(case, other):
            named = _nodes_in(fields[key], key, case)
            fields[other] = {n: f for n, f in getattr(case, other).items() if n not in named}
    if case.groups and "evidence" in fields and "groups" not in fields:
        named = _nodes_in(fields["evidence"], "evidence", case)
        groups = {name: [n for n in nodes if n in named] for name, nodes in case.groups.items()}
        fields["groups"] = {name: nodes for name, nodes in groups.items() if nodes}
    return case.replace(**fields) if fields else case


def _nodes_in(findings: object, key: str, case: bo.Case) -> set[str]:
    try:
        return set(parse_findings(findings, case.network))
    except bo.Error as error:
        raise error.under(key, context=f"in {key}") from None


@functools.cache
def openapi() -> dict[str, Any]:
    """Describe the API. The keys of a case come from the schema of the file format."""
    schema = json.loads(schema_text().replace("#/$defs/", "#/components/schemas/"))
    case_keys = {key: schema["properties"][key] for key in ("constants", *CASE_KEYS)}
    fault = {"type": "object", "required": ["error"], "properties": {"error": {"type": "string"}}}
    faults = {
        "401": "The token is missing or wrong.",
        "403": "The request is for another host, or from another site.",
        "413": "The request is too large.",
        "422": "A fault in the request, or work past the limits of time or memory.",
        "503": "The served file does not load.",
    }

    def content(schema: dict[str, Any]) -> dict[str, Any]:
        return {"content": {"application/json": {"schema": schema}}}

    def operation(name: str) -> dict[str, Any]:
        parameters = _parameters(name)
        body = {
            "type": "object",
            "additionalProperties": False,
            "properties": case_keys | {key: _OPTIONS[key] for key in parameters},
            "required": [key for key, p in parameters.items() if p.default is p.empty],
        }
        fields = getattr(inspect.signature(QUESTIONS[name]).return_annotation, "FIELDS", "")
        answer = {"type": "object", "properties": {field: {} for field in fields.split()}}
        responses = {"200": {"description": "What --format json prints."} | content(answer)}
        responses |= {s: {"description": words} | content(fault) for s, words in faults.items()}
        return {
            "operationId": name,
            "summary": (QUESTIONS[name].__doc__ or name).partition("\n")[0],
            "requestBody": {"description": "Each key replaces the file's."} | content(body),
            "responses": responses,
        }

    return {
        "openapi": "3.1.0",
        "info": {"title": "bayesnet-odds", "version": bo.__version__},
        "security": [{"token": []}],
        "paths": {f"/api/{name}": {"post": operation(name)} for name in QUESTIONS},
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": schema["$defs"],
        },
    }
