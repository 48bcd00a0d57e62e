"""Columns that are cut together get what they would one by one."""

import gc
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import surebits as sb
from surebits.table import wide
from surebits.table.dataset import open_dataset
from surebits.table.scan import scan


def messy_table(rows):
    rng = np.random.default_rng(rows)
    cause, table = rng.normal(size=rows), {}
    for at in range(10):
        x = rng.normal(size=rows) + cause * at / 6
        table |= {
            f"plain {at}": x,
            f"ties {at}": x.round(at % 3),
            f"gaps {at}": np.where(rng.random(rows) < at / 9, np.nan, x),
            f"zeros {at}": -x.clip(0),
            f"coded gaps {at}": np.where(rng.random(rows) < 0.1, -999, x),
            f"short {at}": np.exp(x).astype(np.float32),
            f"endless {at}": np.where(rng.random(rows) < 2 / rows, np.inf, x),
            f"whole {at}": (x * 1000).round(),
        }
    return table | {"id": np.arange(rows), "word": rng.choice(list("abc"), rows)}, cause


TARGETS = {
    "classes": lambda cause: np.where(cause > 0.3, "yes", "no"),
    "number": lambda cause: cause,
    "gaps": lambda cause: np.where(cause > 1.5, np.nan, cause.round()),
    "whole": lambda cause: (20 * cause).round(),
    "date": lambda cause: (1e6 * cause).astype("M8[s]"),
}


def both_ways(job, monkeypatch):
    together = job()
    monkeypatch.setattr(wide, "FEWEST_COLUMNS", 10**9)
    return together, job()


@pytest.mark.parametrize(("target", "rows"), [(t, 300) for t in TARGETS] + [("classes", 5000)])
def test_rankings_agree(target, rows, monkeypatch):
    table, cause = messy_table(rows)
    assert len(scan(open_dataset(table)).wide.block.places) > 40
    table["leak"] = cause + 0.0
    ours, single = both_ways(lambda: sb.rank_columns(table, TARGETS[target](cause)), monkeypatch)
    assert ours.rows == single.rows and ours.notes == single.notes
    stored = pickle.loads(pickle.dumps(ours))
    for name in ("plain 9", "gaps 3", "zeros 5"):
        assert repr(stored.effect(name)) == repr(single.effect(name))


@pytest.mark.parametrize(
    "job",
    [
        lambda table, y: sb.dependence_matrix(table),
        lambda table, y: sb.rank_pairs(table, y),
        lambda table, y: sb.rank_columns(table, y, bins=7),
        lambda table, y: sb.select_columns(table, y, k=3),
        lambda table, y: sb.rank_columns(table, y > 0, given="plain 9"),
        lambda table, y: sb.rank_columns(table, y, grouped_by=np.arange(200) // 4),
        lambda table, y: sb.rank_columns(table, y, missing=-999, categorical="ties 1"),
        lambda table, y: sb.rank_columns(pl.DataFrame(table).fill_nan(None), y > 0),
    ],
)
def test_other_jobs_agree(job, monkeypatch):
    table, cause = messy_table(200)
    ours, single = both_ways(lambda: job(table, cause), monkeypatch)
    assert ours.to_arrow() == single.to_arrow() and ours.notes == single.notes


def test_a_wide_frame_of_floats_is_taken_whole_and_the_collector_is_left_as_it_was():
    numbers = np.random.default_rng(0).normal(size=(40, 1200))
    numbers[::9, ::5] = np.nan
    frame, y = pd.DataFrame(numbers).add_prefix("x"), numbers[:, 1] > 0
    assert sb.rank_columns(frame, y).rows == sb.rank_columns(dict(frame.items()), y).rows
    with pytest.raises(ValueError, match="no rows"):
        sb.rank_columns(frame, np.full(40, np.nan))
    assert gc.isenabled()
    with pytest.raises(ValueError, match="another order"):
        sb.rank_columns(frame[["x1"]], y, given=frame.iloc[::-1, 2:300])
