"""Output files appear whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

PathLike = str | os.PathLike[str]


@contextmanager
def whole_file(path: PathLike) -> Iterator[BinaryIO]:
    """Write beside ``path``, and move the file into place once the block has succeeded."""
    if Path(path).exists() and not Path(path).is_file():  # a pipe or device cannot be replaced
        with open(path, "wb") as stream:
            yield stream
        return
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise ValueError(f"Cannot write {str(path)!r}: its folder does not exist.")
    draft = target.with_name(f".{uuid4().hex}.part")
    try:
        with open(draft, "xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_text(pieces: Iterable[str], stream: BinaryIO) -> None:
    """As UTF-8, whatever the locale."""
    for piece in pieces:
        stream.write(piece.encode(errors="backslashreplace"))
