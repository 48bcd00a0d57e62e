"""The files that paths, wildcards and folders stand for."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from surebits.support.messages import quoted

_NULL_FOLDER = "__HIVE_DEFAULT_PARTITION__"
_LITTER = ("desktop.ini", "thumbs.db", "icon\r", "_$folder$", ".sas7bcat")
_LOGS = {
    "_delta_log": ("a Delta", "deltalake.DeltaTable(path).to_pyarrow_dataset()"),
    "metadata/*.metadata.json": ("an Iceberg", "polars.scan_iceberg(table)"),
    ".hoodie": ("a Hudi", "an Arrow table of its live rows"),
}


def find_files(paths: Sequence[str]) -> list[str]:
    """The files at some paths, which may be folders or hold wildcards."""
    named = [path for path in paths if not _is_litter(path)] or paths  # as a shell lists them
    files = [file for path in named for file in _expand(os.path.expanduser(path))]
    if len(files) > 1 or not os.path.isfile(os.path.expanduser(named[0])):
        for folder in dict.fromkeys(f for file in files for f in _table_folders(file)):
            for mark, (kind, reader) in _LOGS.items():
                if any(folder.glob(mark)):
                    raise ValueError(
                        f"{quoted(str(folder))} is {kind} table, whose files may hold rows that "
                        f"were replaced or deleted. Pass {reader} or a Spark frame, or export it."
                    )
    return files


def _expand(path: str) -> list[str]:
    if path == "-" or (os.path.exists(path) and not os.path.isdir(path)):
        return [path]
    matches = [path] if os.path.isdir(path) else glob.glob(path, recursive=True)
    if not matches:
        raise ValueError(f"There is no file or folder {quoted(path)}.")
    seen: set[str] = set()
    spelled = set(Path(path).parts)
    wanted = (m for m in sorted(matches) if all(map(_holds_rows, set(Path(m).parts) - spelled)))
    if not (files := [file for match in wanted for file in _walk(match, seen)]):
        raise ValueError(f"There are no files in {quoted(path)}.")
    return files


def folder_values(files: Sequence[str], paths: Sequence[str]) -> list[dict[str, str]]:
    """What each file's folders, such as ``year=2024``, name below the one that all paths share."""
    shared = sum(len(set(steps)) == 1 for steps in zip(*map(_folders_of, paths), strict=False))
    pairs = (
        (step.split("=", 1) for step in Path(os.path.abspath(file)).parts[shared:-1] if "=" in step)
        for file in files
    )
    return [{unquote(k): "" if v == _NULL_FOLDER else unquote(v) for k, v in own} for own in pairs]


def _folders_of(path: str) -> list[Path]:
    """From the root down to the last folder that a path names without a wildcard."""
    if not os.path.exists(path := os.path.expanduser(path)):
        path = os.path.dirname(re.split(r"[*?[]", path)[0])
    last = Path(os.path.abspath(path))
    return [*reversed(last.parents), *[last] * last.is_dir()]


def _walk(path: str, seen: set[str]) -> Iterator[str]:
    """Links are followed, but nothing is read twice."""
    if (real := os.path.realpath(path)) in seen:
        return
    seen.add(real)
    if not os.path.exists(real):
        raise ValueError(f"{quoted(path)} is a link to nothing; mend it or remove it.")
    if os.path.isfile(real):
        yield path
    elif os.path.isdir(real):
        try:
            inside = [os.path.join(path, name) for name in filter(_holds_rows, os.listdir(path))]
        except OSError as error:
            raise ValueError(f"Cannot list {quoted(path)}: {error.strerror}.") from error
        for entry in sorted(inside, key=lambda entry: (os.path.islink(entry), entry)):
            yield from _walk(entry, seen)


def _holds_rows(name: str) -> bool:
    """Checksums, marks of success and unfinished parts do not."""
    hidden = name.startswith(".") or (name.startswith("_") and "=" not in name)
    return not hidden and not _is_litter(name)


def _is_litter(path: str) -> bool:
    """Whether it is a lock file or the like, which some program has left beside the rows."""
    name = os.path.basename(path).lower()
    return name.startswith("~$") or name.endswith(_LITTER)


def _table_folders(file: str) -> Iterator[Path]:
    """Where the log of the table that a Parquet or ORC file belongs to could be."""
    if file.endswith((".parquet", ".orc", ".avro")):
        for folder in Path(os.path.abspath(file)).parents:
            yield folder
            if "=" not in folder.name and folder.name != "data" and len(folder.name) > 2:
                return
