"""The option ``--set NAME=VALUE``, which replaces a constant of the model that a command reads."""

from collections.abc import Sequence
from typing import Any

import click

from bayesnet_odds.cli.output import say
from bayesnet_odds.errors import Error, ModelError
from bayesnet_odds.formats.native.yaml_text import load_yaml
from bayesnet_odds.model.case import Case
from bayesnet_odds.model.names import listing, match, shown

set_option = click.option(
    "--set",
    "settings",
    metavar="NAME=VALUE",
    multiple=True,
    help="Replace a constant with a number, formula, row or counts. Repeatable.",
)


def with_settings(case: Case, settings: Sequence[str]) -> tuple[Case, str]:
    """Return a case with its constants replaced, and words such as ``with rate = 5%``."""
    if not settings:
        return case, ""
    try:
        texts = _by_name(settings, case)
        network = case.network.with_constants({name: _value(t) for name, t in texts.items()})
        changed = case.replace(network=network)
    except Error as error:
        error.file = error.line = None  # the file was sound before the change
        raise error.at("option --set") from None
    words = listing([f"{name} = {text}" for name, text in texts.items()])
    say(f"Note: Set {words}.")
    return changed, f"with {words}"


def _by_name(settings: Sequence[str], case: Case) -> dict[str, str]:
    texts: dict[str, str] = {}
    for setting in settings:
        key, _, text = map(str.strip, setting.partition("="))
        if not key or not text:
            raise ModelError(f"{shown(setting)} is not NAME=VALUE; write one such as rate=5%")
        if not case.network.constants:
            raise ModelError(f"the model has no constants; name {shown(key)} under 'constants:'")
        name = match(key, case.network.constants, "a constant", ModelError)
        if texts.setdefault(name, text) != text:
            raise ModelError(f"{name} is set twice; keep one")
    return texts


def _value(text: str) -> Any:
    """Read a row or counts as a file would have them. A number or formula stays text."""
    return load_yaml(text) if text[0] + text[-1] in ("{}", "[]") else text
