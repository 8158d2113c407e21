"""The program: it finds a command, runs it, and reports what went wrong."""

import contextlib
import importlib
import io
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import click

import bayesnet_odds as bo
from bayesnet_odds.cli.commands import GROUPS
from bayesnet_odds.cli.output import say


class _Commands(Mapping[str, click.Command]):
    """The commands by name. Each is imported only when wanted, so the program starts quickly."""

    _names = tuple(name for names in GROUPS.values() for name in names)

    def __getitem__(self, name: str) -> click.Command:
        if name not in self._names:
            raise KeyError(name)
        module = importlib.import_module(f"bayesnet_odds.cli.commands.{name}")
        command: click.Command = getattr(module, name)
        return command

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class _Program(click.Group):
    """Lists the commands by job, and turns what the user must fix into one line and status 2."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for job, names in GROUPS.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), self._summary(name)) for name in names])

    def _summary(self, name: str) -> str:
        """Return the whole first line of a command's help, which Click would cut short."""
        return (self.commands[name].help or "").partition("\n")[0]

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


@click.group(
    cls=_Program, commands=_Commands(), context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(bo.__version__, prog_name="bayesnet-odds", message="%(prog)s %(version)s")
def main() -> None:
    """How strongly does the evidence favour one hypothesis over another, and which findings did
    the work?

    \b
    Examples:
      bayesnet-odds example burglary > burglary.yaml
      bayesnet-odds explain burglary.yaml -o burglary.svg
      bayesnet-odds serve burglary.yaml
      bayesnet-odds explain --help
    """
