"""Run a job: check where its result will go, do the work, and deliver all of it or nothing."""

import os
import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

import surebits as sb
from surebits.cli.options import Output
from surebits.cli.terminal import messages, say, show
from surebits.io.files.folders import find_files
from surebits.report import require_extra
from surebits.results import PICTURES, Result
from surebits.support.messages import listed
from surebits.support.output import whole_file, write_text

R = TypeVar("R", bound=Result)

_FORMATS = {".csv": "csv", ".json": "json", ".txt": "table"}


def run(
    job: Callable[[], R],
    files: Sequence[str],
    output: Output,
    savers: Mapping[str, Callable[[R, str], None]] | None = None,
) -> None:
    """``savers`` write the kinds of file that only this command has, by their extension."""
    path = None if output.output == "-" else output.output
    savers = dict.fromkeys(PICTURES, Result.write) | dict(savers or {})
    kind = output.format or _kind_of(path, savers)
    check_destinations([path, output.report], files)
    if output.report == "-":
        raise ValueError("--report needs a file, such as page.html.")
    if output.report is not None or kind in PICTURES:
        require_extra()

    with sb.threads(output.threads), messages(output.quiet):
        result = job()
        with ExitStack() as unfinished:  # the page stays a draft until the output is saved too
            if output.report is not None:
                page = result.to_html().encode()
                unfinished.enter_context(whole_file(output.report)).write(page)
            if path is not None and kind in savers:
                savers[kind](result, path)
            elif path is not None:
                with whole_file(path) as stream:
                    write_text(result._pieces(kind), stream)
    if path is None:
        show(result, kind)
    if not output.quiet and kind not in ("table", "json"):  # those two hold the notes
        for note in result.notes:
            say(note)


def _kind_of(path: str | None, extensions: Collection[str]) -> str:
    if path is None or not Path(path).suffix:
        return "table"
    for extension in (known := [*_FORMATS, *extensions]):
        if path.lower().endswith(extension):
            return _FORMATS.get(extension, extension)
    raise ValueError(
        f"Cannot tell what to write to {path!r}: set --format, or use {listed(known)}."
    )


def check_destinations(wanted: Sequence[str | None], files: Sequence[str]) -> None:
    """Refuse a path that cannot be written, that is given twice, or that is one of the inputs."""
    paths = [path for path in wanted if path is not None]
    inputs = find_files(files) if files else []
    if len({Path(path).resolve() for path in paths}) < len(paths):
        raise ValueError(f"Two of the outputs are one file: {listed(paths)}. Give each its own.")
    for path in paths:
        if os.path.isfile(path) and any(_same_file(path, file) for file in inputs):
            raise ValueError(f"Cannot write {path!r}: it is an input. Choose another path.")
        if problem := _obstacle(Path(path)):
            raise ValueError(f"Cannot write {path!r}: {problem}.")


def _same_file(path: str, file: str) -> bool:
    return os.path.samestat(os.stat(path), os.stat(0 if file == "-" else file))


def _obstacle(path: Path) -> str | None:
    if path.is_dir():
        return "it is a folder"
    if path.exists() and not os.access(path, os.W_OK):
        return "it is read-only"
    if path.exists() and not path.is_file():  # a pipe or a device
        return None
    try:
        with tempfile.TemporaryFile(dir=path.resolve().parent):
            return None
    except FileNotFoundError:
        return "its folder does not exist"
    except OSError as error:
        return str(error.strerror).lower()
