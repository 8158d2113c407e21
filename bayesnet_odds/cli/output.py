"""Results to standard output and to files; messages to standard error."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click

import bayesnet_odds as bo
from bayesnet_odds.analyses.decomposition import Decomposition, Derived
from bayesnet_odds.analyses.result import Result
from bayesnet_odds.errors import Error
from bayesnet_odds.formats.native.json_text import load_json
from bayesnet_odds.formats.paths import PAGE_FORMATS, WORD_FORMATS, by_extension, is_same_file
from bayesnet_odds.formats.reading import linked_files
from bayesnet_odds.formats.safe_io import read_text, reading, replacing
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.names import fold
from bayesnet_odds.views.picture import PICTURE_FORMATS
from bayesnet_odds.views.tables.export import EXPORTS, export_parts, sheet_with
from bayesnet_odds.views.tables.sheet import Sheet
from bayesnet_odds.views.tables.terminal import sheet_text
from bayesnet_odds.views.wording import printable

_FORMATS = {**PAGE_FORMATS, **WORD_FORMATS, **PICTURE_FORMATS}
_FORMATS |= {".json": "json", ".csv": "csv", ".md": "markdown"}


def echo(text: str, err: bool = False) -> None:
    """Print some text. If its reader has gone, as after ``| head``, files are still written."""
    try:
        click.echo(text, nl=False, err=err)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if err else sys.stdout).fileno())


def say(message: str) -> None:
    """Write one line to standard error."""
    echo(f"{printable(message)}\n", err=True)


@dataclass(frozen=True)
class Output:
    """Where a result goes. Making one checks the paths, before any work is done."""

    format: str
    paths: Sequence[str]
    whole: bool
    styles: str | None = None
    model: bool = True

    def __post_init__(self) -> None:
        for path in self.paths:
            if by_extension(path, _FORMATS) == "json" and _holds_a_model(path):
                raise Error("that would overwrite a model; choose another name").at(path)
        if self.styles and "docx" not in [by_extension(path, _FORMATS) for path in self.paths]:
            raise Error("--styles is for a statement; add -o FILE.docx")

    def send(self, result: Result, remarks: Sequence[str] = ()) -> None:
        """Print a result and write its files. `remarks` follow its conclusion."""
        kinds = {path: by_extension(path, _FORMATS) for path in self.paths}
        for path, kind in kinds.items():
            if kind == "docx" and isinstance(result, bo.Comparison):
                raise Error("a statement is about one model; write .html instead").at(path)
            if kind in ("docx", "html") and isinstance(result, bo.Preassessment | bo.Explanations):
                raise Error("no report holds this result; write .md, or a picture").at(path)
        has_picture = any(kind in PICTURE_FORMATS.values() for kind in kinds.values())
        picture = bo.draw(result, whole=self.whole) if has_picture else None
        if self.format == "table":
            show(sheet_with(result, remarks))
        else:
            for part in export_parts(result, self.format, remarks):
                echo(part)
        if self.format in ("csv", "json"):
            is_bare = self.format == "csv" or isinstance(result, bo.Posteriors)  # no room for notes
            for line in [*remarks, *result.notes] if is_bare else remarks:
                say(f"Note: {line}")
        for path, kind in kinds.items():
            if kind in EXPORTS:
                with replacing(path) as file:
                    for part in export_parts(result, kind, remarks):
                        file.write(part.encode(errors="backslashreplace"))
            elif kind == "html":
                self._report(result, path)
            elif kind == "docx":
                subject = _reported(result)
                assert not isinstance(subject, bo.Comparison)
                bo.statement(subject, path, styles=self.styles, model=self.model)
            elif picture:
                picture.save(path)
            say(f"Wrote {path}")

    def _report(self, result: Result, path: str) -> None:
        page = bo.report(_reported(result), path, model=self.model, whole=self.whole)
        for note in page.notes:
            say(f"Note: {note}")
        if page.has_model:
            say(f"Note: {path} holds the whole model and its notes; --no-model leaves them out.")


def _reported(result: Result) -> "Decomposition | bo.Comparison | Case":
    """With no h1, the report on a ranking is about its leader."""
    if isinstance(result, bo.Ranking) and not result.case.h1:
        return result.case.replace(h1=result.hypotheses[0].event)
    if isinstance(result, Derived):
        return result.decomposition
    return result if isinstance(result, Decomposition | bo.Comparison) else result.case


def show(sheet: Sheet) -> None:
    """Print a sheet: to the width of a terminal and in colour, if there is one."""
    if sys.stdout.isatty():
        colour = not os.environ.get("NO_COLOR")
        echo(sheet_text(sheet, shutil.get_terminal_size().columns, colour) + "\n")
    else:
        echo(sheet_text(sheet) + "\n")


def _holds_a_model(path: str) -> bool:
    """Results and models share the extension ``.json``, and a model is someone's work."""
    from bayesnet_odds.views.tables.entries_json import OPENING

    text = ""
    try:
        with reading(path) as file:
            if re.match(OPENING, file.read(200)):  # a list of entries, perhaps too long to parse
                return False
        document = load_json(text := read_text(path))
    except Error:  # perhaps a model with a slip in it
        return bool(re.search(r"(?i)\b(nodes|network)\W?\s*:", text))
    return isinstance(document, dict) and bool({"nodes", "network"} & set(map(fold, document)))


def refuse_overwriting(path: str, model: str | None, encoding: str | None, *data: str) -> None:
    """Keep an output from replacing a model, a network that it names, or data."""
    target = Path(os.path.realpath(path))
    linked = linked_files(model, encoding) if model and os.path.exists(target) else []  # noqa: PTH110
    for source in map(Path, map(os.path.realpath, [*linked, *data])):
        if source in target.parents:
            raise Error("that is inside the folder of data; write it elsewhere").at(path)
        if is_same_file(source, target):
            raise Error("that would overwrite an input; choose another name").at(path)
