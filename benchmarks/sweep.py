"""Every job through every kind of input, on tables of each shape, with and without weights.

``python -m benchmarks.sweep [word ...]`` runs the jobs, shapes and inputs named, or all of them.

The yardstick is Polars taking in the same input and counting, once, the columns that the job
uses, with floats cut into quantiles. It corrects nothing. For the jobs that count once it is
the fastest peer; for the others it is the cost of reading the input. Each cell shows our time,
and the yardstick's over ours: above 1, we are quicker.
"""

import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl

import surebits as sb
from benchmarks.recipes import zipf
from benchmarks.timing import best_times, duration

# Rows, columns, and the values in each column of codes or text.
SHAPES = {
    "tiny": (300, 6, 5),
    "tall": (700_000, 9, 25),
    "wide": (800, 600, 6),
    "high-cardinality": (200_000, 6, 60_000),
    "tall×10": (7_000_000, 9, 25),
}
FILES = ("CSV", "Parquet")
INPUTS = ("list", "NumPy", "object", "str", "category", "Polars", "Arrow", *FILES)
TOO_LARGE_FOR = {"tall×10": ("list", "object")}


@cache
def table(shape):
    """Text, whole numbers and floats in turn, each a noisy copy of one hidden factor."""
    rows, columns, values = SHAPES[shape]
    rng = np.random.default_rng(2027)
    factor = zipf(rng, values, rows)
    words = pl.Series([f"item {i} of group {i % 7}" for i in range(values)])
    data = {}
    for i in range(columns):
        codes = np.where(rng.random(rows) < 0.5 / (1 + i), factor, zipf(rng, values, rows))
        data[f"c{i}"] = (words.gather(codes), codes * 3, codes % 9 + rng.normal(size=rows))[i % 3]
    data["y"] = np.where(rng.random(rows) < 0.4, factor % 3, rng.integers(0, 3, rows))
    return pl.DataFrame({**data, "w": rng.lognormal(0, 0.5, rows)})


def held(frame, kind, folder):
    """The table as one kind of input."""
    if kind in FILES:
        path = Path(folder) / f"table.{kind.lower()}"
        getattr(frame, f"write_{kind.lower()}")(path)
        return path
    if kind in ("object", "str", "category"):
        text = [name for name, dtype in frame.schema.items() if dtype == pl.String]
        return frame.to_pandas().astype(dict.fromkeys(text, kind))
    if kind == "NumPy":
        return {
            c.name: np.asarray(c.to_numpy(), str if c.dtype == pl.String else None) for c in frame
        }
    return {"list": partial(frame.to_dict, as_series=False), "Arrow": frame.to_arrow}.get(
        kind, frame.clone
    )()


def yardstick(data, columns, weights):
    needed = [*columns, "y", *([weights] if weights else [])]
    if isinstance(data, Path):
        frame = getattr(pl, f"read_{data.suffix[1:]}")(data, columns=needed)
    else:
        frame = pl.DataFrame({name: data[name] for name in needed})
    total = pl.col(weights).sum() if weights else pl.len()
    queries = []
    for name in columns:
        key = pl.col(name)
        if frame.schema[name].is_float():
            edges = np.quantile(frame[name].to_numpy(), np.arange(1, 32) / 32)
            key = pl.lit(pl.Series(edges)).search_sorted(key).alias(name)
        queries.append(frame.lazy().group_by(key, "y").agg(total))
    return pl.collect_all(queries)


def whole_table(job, *arguments, **settings):
    def run(data, w):
        return job(data, *arguments, weights=w, ignore=[] if w else ["w"], **settings)

    return run, None


def chain(data, **options):
    names = ["y", "c1", "c2"]
    graph = sb.network.Graph(names, arcs=[("y", "c1"), ("y", "c2")])
    return sb.network.fit(graph, data, **options)


def answers(ask):
    """The chain is fitted once to each input, which the best of several runs leaves out."""
    fitted = {}

    def run(data, w):
        if fitted.get("data") is not data:
            fitted.update(data=data, network=chain(data))
        return ask(fitted["network"], data)

    return run, ["c1", "c2"]


def on_columns(job, *names, weights="weights"):
    def run(data, w):
        return job(*(data[name] for name in names), **({weights: data[w]} if w else {}))

    return run, [name for name in names if name != "y"]


JOBS = {
    "rank_columns": whole_table(sb.rank_columns, "y"),
    "effect": whole_table(lambda *a, **options: sb.rank_columns(*a, **options).effect("c2"), "y"),
    "given": whole_table(sb.rank_columns, "y", given="c2"),
    "grouped_by": whole_table(sb.rank_columns, "y", grouped_by="c1"),
    "ordered_by": whole_table(sb.rank_columns, "y", ordered_by="c2"),
    "select_columns": whole_table(sb.select_columns, "y"),
    "cmim": whole_table(sb.select_columns, "y", method="cmim"),
    "rank_pairs": whole_table(sb.rank_pairs, "y"),
    "dependence_matrix": whole_table(sb.dependence_matrix),
    "search": whole_table(sb.network.search),
    "miic": whole_table(sb.network.miic),
    "fit": (whole_table(chain)[0], ["c1", "c2"]),
    "network.predict": answers(lambda network, data: network.predict(data, "y")),
    "network.predict_proba": answers(lambda network, data: network.predict_proba(data, "y")),
    "network.log_likelihood": answers(lambda network, data: network.log_likelihood(data)),
    "network.query": answers(lambda network, data: network.query("y")),
    "network.impute": answers(lambda network, data: network.impute(data)),
    "rank_tokens": (lambda data, w: sb.rank_tokens(data, "y", text="c0", weights=w), ["c0"]),
    "entropy": on_columns(sb.entropy, "c0"),
    "mutual_information": on_columns(sb.mutual_information, "c0", "y"),
    "independence_test": on_columns(sb.independence_test, "c1", "y"),
    "fit_bins": on_columns(sb.fit_bins, "c2"),
    "ami": on_columns(sb.clustering.adjusted_mutual_info_score, "c0", "y", weights="sample_weight"),
}
TAKE_FILES = tuple(JOBS)[: list(JOBS).index("entropy")]
COMMANDS = {
    "rank": "--target y",
    "select": "--target y",
    "pairs": "--target y",
    "predict": "--target y",
    "tokens": "--text c0 --target y",
    "matrix": "",
    "network": "",
    "compare": "c0 y",
}


def cell(job, data, frame, weights, yardsticks):
    run, columns = JOBS[job]
    if isinstance(data, Path) and job not in TAKE_FILES:
        return ""
    columns = tuple(columns or frame.columns[:-2])
    if (key := (id(data), columns, weights)) not in yardsticks:
        yardsticks[key] = seconds(partial(yardstick, data, columns, weights))
    ours = seconds(partial(run, data, weights))
    return f"{duration(ours)} ({yardsticks[key] / ours:.2g})"


def seconds(job):
    return best_times(job, repeats=3, budget=0.3)[0]


def command_cell(command, path):
    line = [sys.executable, "-m", "surebits", command, str(path), *COMMANDS[command].split()]
    if command == "predict":
        line.insert(4, str(saved := path.with_suffix(".bif")))
        chain(path).write(saved)
    run = partial(subprocess.run, line, check=True, capture_output=True)
    return duration(best_times(run, repeats=1)[0])


def chosen(names, words):
    return [name for name in names if name in words] or list(names)


def sweep(words):
    work = chosen([*JOBS, *COMMANDS], words)
    for shape in chosen(SHAPES, words):
        frame = table(shape)
        kinds = [k for k in chosen(INPUTS, words) if k not in TOO_LARGE_FOR.get(shape, ())]
        print(f"\n| {shape} | {' | '.join(kinds)} |\n|{'---|' * (len(kinds) + 1)}")
        with tempfile.TemporaryDirectory() as folder:
            inputs, yardsticks = [held(frame, kind, folder) for kind in kinds], {}
            for job in work:
                if job in COMMANDS:
                    cells = [command_cell(job, d) if isinstance(d, Path) else "" for d in inputs]
                    print(f"| `surebits {job}` | {' | '.join(cells)} |", flush=True)
                    continue
                for weights in chosen(("plain", "weighted"), words):
                    w = "w" if weights == "weighted" else None
                    cells = [cell(job, data, frame, w, yardsticks) for data in inputs]
                    print(f"| `{job}`{', weighted' * bool(w)} | {' | '.join(cells)} |", flush=True)
        table.cache_clear()


if __name__ == "__main__":
    sweep(sys.argv[1:])
