"""The command line: options in, text out."""

from bayesnet_odds.cli import (
    ask,
    audit,
    commands,
    compare,
    decide,
    draw,
    explanations,
    files,
    fit,
    learn,
    preassess,
    score,
    serve,
    simulate,
)
from bayesnet_odds.cli.program import main

__all__ = [
    "ask",
    "audit",
    "commands",
    "compare",
    "decide",
    "draw",
    "explanations",
    "files",
    "fit",
    "learn",
    "main",
    "preassess",
    "score",
    "serve",
    "simulate",
]
