"""Ranking from files: ``python -m benchmarks.files [parquet|csv|harder|memory] [ROWS]``.

The files are written once, to ``surebits-benchmarks`` in the temporary folder.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet

import surebits as sb
from benchmarks.recipes import zipf
from benchmarks.timing import duration, race

GROUP_ROWS = 10**6
STATES = (2, 10, 100, 1000, 10_000)
MEASURE = """
import sys, time, surebits as sb
from benchmarks.timing import peak_megabytes
start = time.perf_counter()
sb.rank_columns(sys.argv[1], "target")
print(time.perf_counter() - start, peak_megabytes())
"""


def table(seed, rows, identifier=False):
    """8 columns of text and 8 of integers (Zipf), 4 of floats (2 rounded), and 5 classes."""
    rng = np.random.default_rng(seed)
    columns = {}
    for i in range(8):
        k = STATES[i % 5]
        columns[f"text{i}"] = pa.array([f"value_{j}" for j in range(k)]).take(zipf(rng, k, rows))
        columns[f"whole{i}"] = zipf(rng, STATES[-1 - i % 5], rows)
    target = zipf(rng, 5, rows)
    for i in range(4):
        values = rng.normal(size=rows) + 0.1 * i * target
        columns[f"float{i}"] = values if i % 2 else values.round(3)
    if identifier:
        columns["text7"] = pa.array(rng.integers(2**62, size=rows)).cast(pa.string())
    return pa.table({**columns, "target": target})


def saved(rows, suffix, identifier=False):
    path = Path(
        tempfile.gettempdir(), "surebits-benchmarks", f"{rows}{'-id' * identifier}.{suffix}"
    )
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        writer = pyarrow.csv.CSVWriter if suffix == "csv" else pyarrow.parquet.ParquetWriter
        draft = path.with_suffix(f".{suffix}.part")
        with writer(draft, table(0, 1, identifier).schema) as file:
            for start in range(0, rows, GROUP_ROWS):
                file.write_table(table(start, min(GROUP_ROWS, rows - start), identifier))
        draft.replace(path)
    return str(path)


def parquet(rows=10**7):
    import duckdb

    path = saved(rows, "parquet")

    def grouped_counts():
        for name in pyarrow.parquet.read_schema(path).names[:-1]:
            query = f"SELECT {name}, target, count(*) FROM '{path}' GROUP BY ALL"
            duckdb.sql(query).to_arrow_table()

    job = f"Rank a Parquet file, {rows:,} rows × 20"
    race(job, lambda: sb.rank_columns(path, "target"), "DuckDB grouped counts", grouped_counts)


def csv(rows=10**7):
    path = saved(rows, "csv")
    race(
        f"Rank a CSV file, {rows:,} rows × 20",
        lambda: sb.rank_columns(path, "target"),
        "pyarrow, only reading",
        lambda: pyarrow.csv.read_csv(path),
    )


def harder(rows=10**6):
    """Text that is slower to rank: many columns, times, ids, exponents, and JSON Lines."""
    rng = np.random.default_rng(0)
    zoned = pa.timestamp("s", "UTC")

    def day_first(n):
        return pyarrow.compute.strftime(rng.integers(10**9, size=n).astype("M8[s]"), "%d/%m/%Y")

    recipes = {
        "rounded floats": (2000, rows // 100, lambda n: rng.normal(size=n).round(2)),
        "times": (5, rows, lambda n: rng.integers(10**9, size=n).astype("M8[s]")),
        "dates": (5, rows, lambda n: rng.integers(10**4, size=n).astype("M8[D]")),
        "dates as dd/mm/yyyy": (5, rows, day_first),
        "small whole numbers": (5000, rows // 500, lambda n: rng.integers(5, size=n)),
        "identifiers": (5, rows, lambda n: list(map(hex, rng.integers(2**60, size=n)))),
        "exponents": (5, rows, lambda n: rng.normal(size=n) * 1e-12),
        "times with a zone": (5, rows, lambda n: pa.array(rng.integers(10**9, size=n), zoned)),
    }

    def against(read, job, path):
        race(
            job,
            lambda: sb.rank_columns(path, "target"),
            "pyarrow, only reading",
            lambda: read(path),
        )

    with tempfile.TemporaryDirectory() as folder:
        for what, (width, height, draw) in recipes.items():
            columns = {f"c{i}": draw(height) for i in range(width)}
            path = Path(folder, "rows.csv")
            pyarrow.csv.write_csv(pa.table(columns | {"target": zipf(rng, 5, height)}), path)
            against(
                pyarrow.csv.read_csv,
                f"Rank a CSV file of {what}, {height:,} rows × {width:,}",
                path,
            )
        path = Path(folder, "rows.jsonl")
        path.write_text("\n".join(map(json.dumps, table(0, rows // 10).to_pylist())))
        against(pyarrow.json.read_json, f"Rank JSON Lines, {rows // 10:,} rows × 20", path)


def memory(rows=10**7):
    """The peak of a fresh process (Linux), at a size and at ten times that size."""
    for suffix, identifier in (("parquet", False), ("parquet", True), ("csv", False)):
        for size in (rows, 10 * rows):
            command = [sys.executable, "-c", MEASURE, saved(size, suffix, identifier)]
            seconds, megabytes = map(float, subprocess.check_output(command).split())
            what = f"{suffix}{', one column an identifier' * identifier}"
            print(f"| {what} | {size:,} | {duration(seconds)} | {megabytes:.0f} MB |")


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (parquet, csv, harder, memory)}
    for name in sys.argv[1:2] or jobs:
        jobs[name](*(int(float(rows)) for rows in sys.argv[2:]))
