"""The file on disk, and the drafts that keep unsaved work beside it."""

import contextlib
import glob
import hashlib
import os
import tempfile
from pathlib import Path
from typing import NamedTuple

from bayesnet_odds.errors import Error
from bayesnet_odds.formats.safe_io import encoding_of, read_bytes, write_file

Stamp = tuple[int, ...] | None
_BYTE_ORDER_MARK = "\ufeff"


def stamp_of(path: Path) -> Stamp:
    """Return what changes when a file does, or ``None`` if there is no such file."""
    try:
        found = path.stat()
    except (OSError, ValueError):
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


class Contents(NamedTuple):
    """A file's `text` with its own line ends, and how it was encoded."""

    text: str
    encoding: str = "utf-8"
    mark: str = ""

    @classmethod
    def read(cls, path: Path, encoding: str | None) -> "Contents":
        data = read_bytes(path)
        codec = encoding_of(data, encoding, path) if data else "utf-8"
        if codec == "utf_16":
            codec = "utf_16_be" if data.startswith(b"\xfe\xff") else "utf_16_le"
        text = data.decode(codec)
        mark = _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""
        return cls(text.removeprefix(mark), codec, mark)

    def write(self, path: Path) -> None:
        """Write in the file's own encoding or, if that lacks a character, in UTF-8."""
        if path.exists() and not os.access(path, os.W_OK):
            raise Error("the file is read-only; allow writing to it").at(os.fspath(path))
        try:
            write_file(path, (self.mark + self.text).encode(self.encoding))
        except UnicodeEncodeError:
            write_file(path, self.text)


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def unused_yaml_path(path: Path) -> Path:
    """Return a path for the YAML that is made from another tool's file."""
    stem = Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem
    found, number = path.with_name(f"{stem}.yaml"), 1
    while os.path.lexists(found):
        number += 1
        found = path.with_name(f"{stem}-{number}.yaml")
    return found


class Draft:
    """Unsaved text, after a line with the digest of the file from which it started.

    Each workspace has a draft of its own, so that two processes never write over each other's.
    """

    def __init__(self, file: Path) -> None:
        self.folder = file.parent
        # Room is left for the rest of the name.
        self.prefix = (
            f".{file.name if len(os.fsencode(file.name)) < 200 else digest_of(file.name)}."
        )
        self.path = self.folder / f"{self.prefix}{os.urandom(4).hex()}.draft"

    def recover(self) -> tuple[str, str] | None:
        """Take over the user's latest draft, and return its digest and text."""
        with contextlib.suppress(Error, OSError, UnicodeError):
            found = self.folder.glob(f"{glob.escape(self.prefix)}{'?' * 8}.draft")
            if own := [path for path in found if _is_own(path)]:
                latest = max(own, key=lambda path: path.stat().st_mtime_ns)
                digest, line_end, text = read_bytes(latest).decode().partition("\n")
                with contextlib.suppress(OSError):
                    latest.replace(self.path)
                if line_end and len(digest) == len(digest_of("")):  # not cut short by a power cut
                    return digest, text
        return None

    def write(self, digest: str, text: str) -> None:
        """Replace the draft in one step. Unlike a save, this does not wait for the disk."""
        handle, name = tempfile.mkstemp(".part", ".", self.folder)  # which only the user can read
        try:
            with os.fdopen(handle, "wb") as file:
                file.write(f"{digest}\n{text}".encode())
            Path(name).replace(self.path)
        finally:
            Path(name).unlink(missing_ok=True)

    def remove(self) -> None:
        with contextlib.suppress(OSError):
            self.path.unlink()


def _is_own(path: Path) -> bool:
    return not hasattr(os, "getuid") or path.lstat().st_uid == os.getuid()
