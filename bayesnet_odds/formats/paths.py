"""Choose by a file's extension."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from bayesnet_odds.errors import Error
from bayesnet_odds.model.names import listing, shown

PathLike = str | os.PathLike[str]
T = TypeVar("T")
_OTHER_FORMATS = {
    ".neta": "that is Netica's binary format; in Netica, save it as .dne",
    ".hkb": "that is HUGIN's binary format; in HUGIN, save it as .net",
    ".xls": "that is Excel's old format; in Excel, save it as .xlsx",
}

PAGE_FORMATS = {".html": "html", ".htm": "html"}
WORD_FORMATS = {".docx": "docx"}


def by_extension(path: PathLike, choices: Mapping[str, T], error: type[Error] = Error) -> T:
    """Pick by a file's extension, in any letter case and with or without ``.gz``."""
    if not _is_path(path):
        raise error(f"{shown(path)} is not a path; give a valid file name, as text or a Path")
    extension = os.path.splitext(os.fspath(path).lower().removesuffix(".gz"))[1]  # noqa: PTH122
    if extension in _OTHER_FORMATS:
        raise error(_OTHER_FORMATS[extension]).at(os.fspath(path))
    if extension not in choices:
        fault = f"a {extension} file will not do here" if extension else "there is no extension"
        raise error(f"{fault}; use {listing(list(choices), 'or')}").at(os.fspath(path))
    return choices[extension]


def _is_path(path: PathLike) -> bool:
    try:
        return isinstance(os.fspath(path), str) and b"\0" not in os.fsencode(path)
    except (TypeError, UnicodeEncodeError):
        return False


def is_same_file(a: PathLike, b: PathLike) -> bool:
    """Tell whether two paths lead to one file, by any link or letter case."""
    try:
        return Path(a).samefile(b)
    except (OSError, ValueError):
        return False
