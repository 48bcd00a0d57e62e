import numpy as np
import pytest

import surebits as sb
from surebits._kernels.coding.ranks import near_ranks
from surebits._kernels.compiler import readonly
from surebits.pairs import columns
from surebits.table.dataset import open_dataset


@pytest.mark.parametrize(("low", "scale"), [(-3.0, 700.0), (50.0, 1e-9), (0.0, 1e300)])
def test_near_ranks_holds_the_order_statistics(low, scale):
    rng = np.random.default_rng(0)
    values = rng.permutation([*rng.standard_cauchy(500).round(1), np.nan, np.inf, -np.inf])
    ranks = np.array([0, 1, 250, 251, 400, 501])
    near = near_ranks(readonly(values), low, scale, places := ranks.copy())
    assert np.sort(near)[places].tolist() == np.sort(values)[ranks].tolist()


@pytest.mark.parametrize("rows", [1608, 2003])
def test_cutting_without_a_scan_changes_nothing(rows, monkeypatch):
    rng = np.random.default_rng(rows)
    a, b, c, d, e, f = rng.normal(size=(6, rows))
    data = {
        "plain": a,
        "skewed": np.exp(3 * b).astype(np.float32),
        "gaps": np.where(rng.random(rows) < 0.1, np.nan, np.where(c > 3, np.inf, c)),
        "tied": d.round(1),
        "coded": np.where(rng.random(rows) < 0.02, -999, e),
        "whole": (f * 1e6).round(),
        "y": np.where(np.arange(rows) < 8, np.nan, a * b + c),
    }
    cut = columns._measurements(open_dataset(data, target="y"))
    assert [axis.reading.name for axis in cut] == ["plain", "skewed", "gaps"]
    quick = sb.rank_pairs(data, "y")
    monkeypatch.setattr(columns, "FEWEST_CUT", np.inf)
    scanned = sb.rank_pairs(data, "y")
    assert quick == scanned and "-999" in quick.notes[1]
    assert (
        quick._figure_of(("gaps", "plain")).states == scanned._figure_of(("gaps", "plain")).states
    )
