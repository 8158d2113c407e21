"""The command line: options in, text out."""

from bayesnet_odds.cli.commands import main

__all__ = ["main"]
