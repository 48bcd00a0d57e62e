"""Files as streams of UTF-8, whether compressed, in another encoding or on standard input."""

import codecs
import lzma
import os
import shutil
import sys
import tempfile
import weakref
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from surebits.support.messages import listed

MAX_COLUMNS = 200_000

_COMPRESSIONS = {
    b"\x1f\x8b": "gzip",
    **{b"BZh%d1AY&SY" % level: "bz2" for level in range(1, 10)},
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x04\x22\x4d\x18": "lz4",
    b"\xfd7zXZ\x00": "xz",
    b"PK\x03\x04": "zip",
}


class File:
    """A file that can be read again, and what to call it in messages."""

    def __init__(self, path: str | Path, label: str) -> None:
        self.path, self.label = os.fspath(path), label

    @classmethod
    def temporary(cls, label: str) -> "File":
        """An empty file that is deleted along with this object."""
        handle, path = tempfile.mkstemp(prefix="surebits-")
        os.close(handle)
        file = cls(path, label)
        weakref.finalize(file, os.unlink, path)
        return file

    @classmethod
    def copy_of(cls, pipe: IO[bytes], label: str) -> "File":
        """What a pipe holds, kept on disk for a second pass."""
        file = cls.temporary(label)
        with open(file.path, "wb") as copy:
            shutil.copyfileobj(pipe, copy, 2**20)
        return file

    @classmethod
    def named(cls, path: str) -> "File":
        """The file or pipe at a path, or standard input for ``-``."""
        if path == "-":
            return cls.copy_of(sys.stdin.buffer, "standard input")
        if os.path.isfile(path):
            return cls(path, repr(path))
        with open(path, "rb") as pipe:
            return cls.copy_of(pipe, repr(path))

    @property
    def size(self) -> int:
        """In bytes, as stored."""
        return os.path.getsize(self.path)

    def signature(self) -> bytes:
        """The first few bytes, as stored."""
        with open(self.path, "rb") as stream:
            return stream.read(16)

    def packing(self) -> str | None:
        """How it is compressed, if it is."""
        signature = self.signature()
        return next(
            (name for mark, name in _COMPRESSIONS.items() if signature.startswith(mark)), None
        )

    @contextmanager
    def open(self, encoding: str | None = None) -> Iterator[tuple[Any, Callable[[], float]]]:
        """A stream of UTF-8, and a function that tells what share of the file has been read."""
        packing, size = self.packing(), max(self.size, 1)
        with ExitStack() as stack, open(self.path, "rb") as stored:
            try:
                stream: Any = stored
                if packing == "xz":
                    stream = stack.enter_context(lzma.open(stored))
                elif packing == "zip":
                    archive = stack.enter_context(zipfile.ZipFile(stored))
                    stream = stack.enter_context(archive.open(self._only(archive.namelist())))
                elif packing:
                    stream = pa.CompressedInputStream(stored, packing)
                if encoding and codecs.lookup(encoding).name != "utf-8":
                    stream = pa.transcoding_input_stream(pa.input_stream(stream), encoding, "utf-8")
                yield stream, lambda: stored.tell() / size
            except UnicodeError as error:
                raise ValueError(
                    f"{self.label} is not {encoding} text; set its encoding (--encoding)."
                ) from error
            except (OSError, EOFError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
                raise ValueError(f"Cannot read {self.label}; is it cut short? {error}") from error

    def _only(self, members: list[str]) -> str:
        files = [name for name in members if not name.endswith("/") and "__MACOSX/" not in name]
        if len(files) != 1:
            raise ValueError(f"{self.label} is an archive of {len(files)} files; unpack it first.")
        return files[0]


def check_width(columns: int) -> None:
    """Refuse too many columns."""
    if columns > MAX_COLUMNS:
        raise ValueError(f"There are {columns:,} columns, past the limit of {MAX_COLUMNS:,}.")


def check_names(names: Sequence[str], advice: str = "") -> None:
    """Refuse too many columns, and a name that is used twice."""
    check_width(len(names))
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise ValueError(f"More than one column is named {listed(repeated)}; rename them{advice}.")
