"""Read files within limits, and write them so that a failure leaves the old file whole."""

import codecs
import gzip
import io
import math
import os
import shutil
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from bayesnet_odds.errors import DataWarning, Error, ModelError, TooLargeError
from bayesnet_odds.formats.paths import PathLike
from bayesnet_odds.model.names import shown

MOST_BYTES = 256 * 2**20
"""In one file, after decompression."""

MOST_DEPTH = 50
"""Levels of nesting in one file, in any format."""

MOST_EXAMINED = 32 * 2**20
"""Bytes, past which a table is taken to be in the stated encoding, or else in UTF-8."""

_WRONG_ENCODING = "the text cannot be decoded; name its encoding (--encoding), or save it as UTF-8"


@contextmanager
def reading(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file, and turn whatever goes wrong in reading it into one error."""
    fault: Error
    try:
        with gzip.open(path) if _is_compressed(path) else Path(path).open("rb") as file:
            yield cast(BinaryIO, file)
        return
    except Error as error:
        fault = error
    except FileNotFoundError:
        fault = ModelError("there is no such file; check the path")
    except (EOFError, gzip.BadGzipFile, zlib.error):
        fault = ModelError("the compressed data are cut off or damaged; get a whole copy")
    except OSError as error:
        fault = ModelError(f"the file cannot be read ({error.strerror}); check the path")
    except UnicodeError:
        fault = ModelError(_WRONG_ENCODING)
    raise fault.at(os.fspath(path))


@contextmanager
def open_text(path: PathLike, encoding: str | None = None) -> Iterator[TextIO]:
    """Stream a text file of any size, with its line ends as they are."""
    with reading(path) as file:
        if len(data := file.read(MOST_EXAMINED + 1)) <= MOST_EXAMINED:
            encoding = encoding_of(data, encoding, path)
        del data
        file.seek(0)
        codec = "utf-8-sig" if _codec(encoding or "utf-8") == "utf-8" else encoding
        yield io.TextIOWrapper(file, codec, newline="")


def read_bytes(path: PathLike) -> bytes:
    """Read a whole file, within the limit."""
    with reading(path) as file:
        if len(data := file.read(MOST_BYTES + 1)) > MOST_BYTES:
            raise TooLargeError(f"the file is past the limit of {MOST_BYTES >> 20} MiB")
        return data


def read_text(path: PathLike, encoding: str | None = None) -> str:
    """Read a whole text file, with any kind of line end."""
    data = read_bytes(path)
    text = data.decode(encoding_of(data, encoding, path)).removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def encoding_of(data: bytes, stated: str | None, path: PathLike) -> str:
    """Return UTF-8 or UTF-16 if a file is in one; or else the stated, declared or Western one."""
    if not stated and b"\x1b" not in data:  # with escapes, ASCII may stand for other letters
        with suppress(UnicodeError):  # nearly every file, which is spared a slow import
            data.decode("utf-8")
            return "utf_8"
    from charset_normalizer import from_bytes, utils

    other = _codec(stated) if stated else utils.any_specified_encoding(data)
    # A few accents cannot tell code pages apart, so the first that decodes every byte is taken.
    found = from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", other or "cp1252"],
        preemptive_behaviour=False,
        threshold=math.inf,
        steps=1,
        chunk_size=1,
    ).best()
    if found is None:
        raise ModelError(_WRONG_ENCODING).at(os.fspath(path))
    if found.encoding == "cp1252" and not other:
        warnings.warn(
            f"{path} is not UTF-8, and was read as Western European; for another, give --encoding",
            DataWarning,
            stacklevel=1,
        )
    return found.encoding


def _codec(encoding: str) -> str:
    try:
        return codecs.lookup(encoding).name
    except LookupError:
        message = f"{shown(encoding)} is not an encoding; name one such as cp1251 or gbk"
        raise Error(message) from None


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Write beside the target, and move into place only if all went well."""
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".{os.urandom(8).hex()}.part")
    try:
        with temporary.open("xb") as file:
            if target.exists():
                shutil.copymode(target, temporary)
            if _is_compressed(path):
                with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
                    yield cast(BinaryIO, packed)
            else:
                yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        message = f"the file cannot be written ({error.strerror}); check the folder and its space"
        raise Error(message).at(os.fspath(path)) from None
    finally:
        if os.path.lexists(temporary):
            temporary.unlink()


def write_file(path: PathLike, content: str | bytes) -> None:
    """Write a whole file, so that a failure leaves the old one whole."""
    with replacing(path) as file:
        file.write(
            content.encode(errors="backslashreplace") if isinstance(content, str) else content
        )


def _is_compressed(path: PathLike) -> bool:
    return os.fspath(path).lower().endswith(".gz")


def too_deep() -> Error:
    """Return the refusal of a file that is nested past the limit."""
    return TooLargeError(f"values are nested past the limit of {MOST_DEPTH} levels")
