"""The frame of a command that analyses one case: its shared options, and where its result goes."""

import functools
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

from bayesnet_odds.cli.case_options import CaseOptions
from bayesnet_odds.cli.options import bundle, case_options, output_options, row_options
from bayesnet_odds.cli.output import Output

_document_options: Callable[[Any], Any] = bundle(
    click.option(
        "--styles", metavar="FILE", help="A .docx with the styles, header and footer to use."
    ),
    click.option(
        "--no-model",
        is_flag=True,
        help="Leave the model and its notes out of a report or statement.",
    ),
)


def case_command(*own_options: Callable[[Any], Any]) -> Callable[[Callable[..., Any]], Any]:
    """Make a command of ``function(case, output, memory, **own options)``."""

    def decorate(function: Callable[..., None]) -> click.Command:
        @click.command(function.__name__)
        @bundle(case_options, row_options, *own_options, output_options, _document_options)
        @functools.wraps(function)
        def command(
            output_format: str, outputs: tuple[str, ...], whole: bool, **options: Any
        ) -> None:
            output = Output(
                output_format, outputs, whole, options.pop("styles"), not options.pop("no_model")
            )
            shared = {f.name: options.pop(f.name) for f in fields(CaseOptions) if f.name in options}
            request = CaseOptions(**shared)
            if not request.row and (request.missing or request.decimal or request.sheet):
                raise click.UsageError(
                    "--missing, --decimal and --sheet are for a table; add --row"
                )
            with request.case() as case:
                function(case, output, shared["memory"], **options)

        return command

    return decorate
