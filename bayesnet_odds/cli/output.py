"""Results to standard output and to files; messages to standard error."""

import os
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass

import click

from bayesnet_odds.analyses.result import Result
from bayesnet_odds.formats.disk import by_extension, read_text, write_file
from bayesnet_odds.formats.documents import load_json
from bayesnet_odds.model.errors import Error
from bayesnet_odds.model.names import fold
from bayesnet_odds.views.drawing import draw
from bayesnet_odds.views.export import EXPORTS
from bayesnet_odds.views.picture import PICTURE_FORMATS
from bayesnet_odds.views.sheet import sheet_of
from bayesnet_odds.views.terminal import sheet_text
from bayesnet_odds.views.wording import printable

_FORMATS = {**PICTURE_FORMATS, ".json": "json", ".csv": "csv", ".md": "markdown"}


def say(message: str) -> None:
    """Write one line to standard error."""
    click.echo(printable(message), err=True)


@dataclass(frozen=True)
class Output:
    """Where a result goes. Making one checks the paths, before any work is done."""

    style: str
    paths: Sequence[str]
    whole: bool

    def __post_init__(self) -> None:
        for path in self.paths:
            if by_extension(path, _FORMATS) == "json" and _holds_a_model(path):
                raise Error("that would overwrite a model; choose another name").at(path)

    def send(self, result: Result) -> None:
        if self.style != "table":
            click.echo(EXPORTS[self.style](result), nl=False)
        elif sys.stdout.isatty():
            colour = not os.environ.get("NO_COLOR")
            click.echo(sheet_text(sheet_of(result), shutil.get_terminal_size().columns, colour))
        else:
            click.echo(str(result))
        if self.style == "csv":
            for note in result.notes:
                say(f"Note: {note}")
        picture = None
        for path in self.paths:
            kind = by_extension(path, _FORMATS)
            if kind in EXPORTS:
                write_file(path, EXPORTS[kind](result))
            else:
                picture = picture or draw(result, whole=self.whole)
                picture.save(path)
            say(f"Wrote {path}")


def _holds_a_model(path: str) -> bool:
    """Results and models share the extension ``.json``, and a model is someone's work."""
    try:
        document = load_json(read_text(path))
    except Error:
        return False
    return isinstance(document, dict) and bool({"nodes", "network"} & set(map(fold, document)))
