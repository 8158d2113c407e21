"""The command line: options in, text out."""

from bayesnet_odds.cli.program import main

__all__ = ["main"]
