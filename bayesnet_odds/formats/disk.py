"""Reading bytes within a limit, and writing them so that a failure leaves the old file whole."""

import gzip
import io
import os
import shutil
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO, TypeVar, cast

from bayesnet_odds.model.errors import Error, ModelError, TooLargeError
from bayesnet_odds.model.names import listing, shown

MOST_BYTES = 256 * 2**20
"""In one file, after decompression."""

PathLike = str | os.PathLike[str]
T = TypeVar("T")
_NOT_UTF8 = "the text is not UTF-8; save the file again with that encoding"


def by_extension(path: PathLike, choices: Mapping[str, T], error: type[Error] = Error) -> T:
    """Pick by a file's extension, in any letter case and with or without ``.gz``."""
    if not _is_path(path):
        raise error(f"{shown(path)} is not a path; give a valid file name, as text or a Path")
    extension = os.path.splitext(os.fspath(path).lower().removesuffix(".gz"))[1]  # noqa: PTH122
    if extension not in choices:
        fault = f"a {extension} file will not do here" if extension else "there is no extension"
        raise error(f"{fault}; use {listing(list(choices), 'or')}").at(os.fspath(path))
    return choices[extension]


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
    except UnicodeDecodeError:
        fault = ModelError(_NOT_UTF8)
    raise fault.at(os.fspath(path))


@contextmanager
def open_text(path: PathLike) -> Iterator[TextIO]:
    """Stream a UTF-8 file, with its line ends as they are."""
    with reading(path) as file:
        yield io.TextIOWrapper(file, "utf-8-sig", newline="")


def read_bytes(path: PathLike) -> bytes:
    """Read a whole file, within the limit."""
    with reading(path) as file:
        if len(data := file.read(MOST_BYTES + 1)) > MOST_BYTES:
            raise TooLargeError(f"the file is past the limit of {MOST_BYTES >> 20} MiB")
        return data


def read_text(path: PathLike, may_be_old: bool = False) -> str:
    """Read a file with any kind of line end. It is UTF-8, unless it may be an old one."""
    data = read_bytes(path)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        if not may_be_old or not (text := _decoded(data)):
            line = error.object.count(b"\n", 0, error.start) + 1
            raise ModelError(_NOT_UTF8).at(os.fspath(path), line) from None
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _decoded(data: bytes) -> str:
    """A few accents cannot tell code pages apart, so choose among Western ones and any declared."""
    from charset_normalizer import from_bytes, utils

    pages = [utils.any_specified_encoding(data) or "cp1252", "cp1252", "latin_1", "utf_16"]
    return str(from_bytes(data, threshold=1, cp_isolation=pages).best() or "")


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Write beside the target, and move into place only if all went well."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{os.urandom(8).hex()}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            if _is_compressed(path):
                with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
                    yield cast(BinaryIO, packed)
            else:
                yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        message = f"the file cannot be written ({error.strerror}); check the folder and its space"
        raise Error(message).at(os.fspath(path)) from None
    finally:
        if os.path.lexists(draft):
            draft.unlink()


def write_file(path: PathLike, content: str | bytes) -> None:
    """Write a whole file, so that a failure leaves the old one whole."""
    with replacing(path) as file:
        file.write(
            content.encode(errors="backslashreplace") if isinstance(content, str) else content
        )


def _is_path(path: PathLike) -> bool:
    try:
        return isinstance(os.fspath(path), str) and b"\0" not in os.fsencode(path)
    except (TypeError, UnicodeEncodeError):
        return False


def _is_compressed(path: PathLike) -> bool:
    return os.fspath(path).lower().endswith(".gz")
