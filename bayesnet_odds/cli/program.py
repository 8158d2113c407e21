"""The program, and the frame of a command that analyses a case."""

import contextlib
import functools
import io
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from dataclasses import fields
from typing import Any

import click

import bayesnet_odds as bo
from bayesnet_odds.cli.options import CaseOptions, bundle, case_options, output_options, row_option
from bayesnet_odds.cli.output import Output, say


class _Program(click.Group):
    """Turns what the user must fix into one line and exit status 2."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings(), _terminating_cleanly():
            warnings.showwarning = _show_warning
            try:
                return super().invoke(ctx)
            except bo.Error as error:
                say(f"Error: {error}{self._way_out(ctx, error)}")
            except OSError as error:
                if isinstance(error, BrokenPipeError):
                    raise  # Click ends quietly
                sys.stdout = io.StringIO()  # or Python would try to flush it again
                say(f"Error: the output cannot be written ({error.strerror}); check where it goes")
            except MemoryError:
                advice = "free some, or use a machine with more"
                if self._has_option(ctx, "memory"):
                    advice = "set a lower budget with --memory"
                say(f"Error: this machine ran out of memory; {advice}")
            except KeyboardInterrupt:
                sys.exit(130)  # not Click's 1, which here means that pgmpy disagrees
        sys.exit(2)

    def _way_out(self, ctx: click.Context, error: bo.Error) -> str:
        """Offer sampling past the memory budget, but only in a command that can sample."""
        is_too_wide = isinstance(error, bo.TooLargeError) and error.estimate
        return (
            "; or estimate with --samples"
            if is_too_wide and self._has_option(ctx, "samples")
            else ""
        )

    def _has_option(self, ctx: click.Context, name: str) -> bool:
        command = self.commands[ctx.invoked_subcommand or ""]
        return any(parameter.name == name for parameter in command.params)


def _show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    say(f"{'Note' if category is bo.DataWarning else 'Warning'}: {message}")


@contextlib.contextmanager
def _terminating_cleanly() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into an exit that first removes any file that is half written."""
    names = ("SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ()
    numbers = [
        n for n in signal.Signals if n.name in names and signal.getsignal(n) is signal.SIG_DFL
    ]
    for number in numbers:
        signal.signal(number, lambda number, frame: sys.exit(128 + number))
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


@click.group(cls=_Program, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(bo.__version__, prog_name="bayesnet-odds", message="%(prog)s %(version)s")
def main() -> None:
    """How strongly does the evidence favour one hypothesis over another, and which findings did
    the work?

    \b
    Examples:
      bayesnet-odds example burglary > burglary.yaml
      bayesnet-odds explain burglary.yaml -o burglary.svg
      bayesnet-odds diagnose burglary.yaml
      bayesnet-odds query burglary.yaml Earthquake
    """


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
        @main.command(function.__name__.rstrip("_"))
        @bundle(case_options, row_option, *own_options, output_options, _document_options)
        @functools.wraps(function)
        def command(style: str, outputs: tuple[str, ...], whole: bool, **options: Any) -> None:
            output = Output(
                style, outputs, whole, options.pop("styles"), not options.pop("no_model")
            )
            shared = {f.name: options.pop(f.name) for f in fields(CaseOptions) if f.name in options}
            with CaseOptions(**shared).case() as case:
                function(case, output, shared["memory"], **options)

        return command

    return decorate
