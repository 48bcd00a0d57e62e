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
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa

from surebits.support.messages import listed

MB = 2**20
MAX_COLUMNS = 200_000
MAX_ROW_BYTES = 128 * MB

_RECODE = "text; set the encoding (--encoding), such as 'cp1252' or 'utf-16'."
_FAULTS = (OSError, EOFError, pa.ArrowException, lzma.LZMAError, zipfile.BadZipFile, zlib.error)
_COMPRESSIONS = {
    b"\x1f\x8b": "gzip",
    **{b"BZh%d1AY&SY" % level: "bz2" for level in range(1, 10)},
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x04\x22\x4d\x18": "lz4",
    b"\xfd7zXZ\x00": "xz",
    b"PK\x03\x04": "zip",
}


class Block(NamedTuple):
    """Whole rows, ending with a line end."""

    data: np.ndarray
    position: int  # in the decompressed and decoded file
    share: float
    last: bool


class NoRowsError(ValueError):
    """A file is empty, which a part of a larger table may be."""

    def __init__(self, file: "File") -> None:
        super().__init__(f"There are no rows in {file.label}: it is empty.")


class File:
    """A file that can be read again, and what to call it in messages."""

    def __init__(self, path: str | Path, label: str) -> None:
        self.path, self.label = os.fspath(path), label
        self.encoding: str | None = None
        self._first_seen: tuple[int, int] | None = None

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
        with cls(path, repr(path)).reading(), open(path, "rb") as pipe:
            return cls.copy_of(pipe, repr(path))

    @property
    def size(self) -> int:
        """In bytes, as stored."""
        with self.reading():
            return os.path.getsize(self.path)

    def signature(self) -> bytes:
        """The first few bytes, as stored."""
        with self.reading(), open(self.path, "rb") as stream:
            return stream.read(16)

    def packing(self) -> str | None:
        """How it is compressed, if it is."""
        signature = self.signature()
        return next(
            (name for mark, name in _COMPRESSIONS.items() if signature.startswith(mark)), None
        )

    @contextmanager
    def reading(self, kind: str = "", *errors: type[Exception]) -> Iterator[None]:
        """Turn the errors of the system, of Arrow and of another library into one line."""
        self._first_seen = self._first_seen or self._version()
        try:
            yield
        except (*_FAULTS, *errors) as error:
            self._check_unchanged()
            how = f" as {kind}:" if kind else "; is it cut short or gone?"
            cause = str(error).partition("\n")[0][:200]
            raise ValueError(f"Cannot read {self.label}{how} {cause}") from error

    @contextmanager
    def open(self) -> Iterator[tuple[Any, Callable[[], float]]]:
        """A stream of UTF-8, and a function that tells what share of the file has been read."""
        packing, size, encoding = self.packing(), max(self.size, 1), self.encoding
        with self.reading(), ExitStack() as stack, open(self.path, "rb") as stored:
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
            try:
                yield stream, lambda: min(stored.tell() / size, 1)
            except UnicodeError as error:
                raise ValueError(f"{self.label} is not {encoding or 'UTF-8'} {_RECODE}") from error

    def blocks(
        self, sizes: Iterable[int], cut: Callable[[np.ndarray], int], start: int, advice: str
    ) -> Iterator[Block]:
        """The text from ``start`` on. ``cut`` says how many of some bytes are whole rows."""
        with self.open() as (stream, done):
            stream.read(start)
            position, shared, rest = start, 0.0, np.empty(0, np.uint8)
            for size in sizes:
                if len(rest) > MAX_ROW_BYTES:
                    break
                # Arrow's pool saves the page faults of fresh memory.
                room = max(size, min(2 * len(rest), MAX_ROW_BYTES + size))
                data = np.frombuffer(pa.allocate_buffer(room + 1), np.uint8)
                data[: (filled := len(rest))] = rest
                while filled < room and (more := stream.readinto(data[filled:room].data)):
                    filled += more
                if filled < room:
                    data[filled] = ord("\n")
                    yield Block(data[: filled + 1], position, 1 - shared, last=True)
                    return
                # Some bytes are held back, so that the last row is in the last block.
                end = cut(data[: filled - size // 1024])
                rest = data[end:filled].copy()
                if end:
                    share = done() - shared
                    yield Block(data[:end], position, share, last=False)
                    position, shared = position + end, shared + share
        raise self.fault(position, b"", f"starts a row of over {MAX_ROW_BYTES // MB} MB; {advice}")

    def decode(self, block: Block) -> str:
        """A block's text."""
        try:
            return str(block.data.data, "utf-8")
        except UnicodeDecodeError as error:
            sound = block.data[: error.start].tobytes()
            raise self.fault(block.position, sound, f"is not UTF-8 {_RECODE}") from None

    def fault(self, position: int, further: bytes, problem: str) -> ValueError:
        """An error that names the line after a position and further text, by reading again."""
        self._check_unchanged()
        line, before = 1, b""
        with self.open() as (stream, _):
            pieces = (stream.read(min(position - at, MB)) for at in range(0, position, MB))
            for text in chain(pieces, [further]):
                line += text.count(b"\n") + text.count(b"\r") - (before + text).count(b"\r\n")
                before = text[-1:]
        return ValueError(f"Line {line} of {self.label} {problem}")

    def _version(self) -> tuple[int, int] | None:
        found = os.stat(self.path) if os.path.isfile(self.path) else None
        return found and (found.st_size, found.st_mtime_ns)

    def _check_unchanged(self) -> None:
        """A file that was written to meanwhile may be sound, though it failed to read."""
        if self._first_seen and self._version() not in (None, self._first_seen):
            raise ValueError(
                f"The data changed while {self.label} was being read. "
                "Pass a copy that stays the same."
            )

    def _only(self, members: list[str]) -> str:
        files = [name for name in members if not name.endswith("/") and "__MACOSX/" not in name]
        if len(files) != 1:
            raise ValueError(f"{self.label} is an archive of {len(files)} files; unpack it first.")
        return files[0]


def arrow_reader(data: np.ndarray) -> pa.BufferReader:
    """Bytes in Arrow's own memory, since its thread that frees them must not wait for Python."""
    owner: Any = data
    while isinstance(owner, np.ndarray):
        owner = owner.base
    if isinstance(owner, pa.Buffer):
        return pa.BufferReader(owner.slice(data.ctypes.data - owner.address, len(data)))
    np.frombuffer(copy := pa.allocate_buffer(len(data)), np.uint8)[:] = data
    return pa.BufferReader(copy)


def check_width(columns: int) -> None:
    """Refuse too many columns."""
    if columns > MAX_COLUMNS:
        raise ValueError(f"There are {columns:,} columns, past the limit of {MAX_COLUMNS:,}.")


def check_names(names: Sequence[str], advice: str = "") -> None:
    """Refuse too many columns, and a name that is used twice."""
    check_width(len(names))
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise ValueError(f"More than one column is named {listed(repeated)}; rename them{advice}.")
