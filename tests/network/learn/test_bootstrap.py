import numpy as np
import pytest

from surebits import example
from surebits.counting.families import fold_rows
from surebits.counting.weights import RowWeights
from surebits.network import miic, search


@pytest.mark.parametrize("learn", [search, miic])
def test_columns_of_many_categories_displace_no_true_link(learn):
    graph = learn(example.path(), bootstrap=10)
    assert graph.frequency["churned", "contract"] == graph.frequency["churned", "comment"] == 1


@pytest.mark.parametrize("counts", [[1.0], [1, 0, 1], [0.25, 2.5, 7], [1e30, 3]])
def test_a_resample_is_never_empty_and_repeats_no_row(counts):
    folded = fold_rows([np.arange(len(counts))], RowWeights.of(np.array(counts, float)))
    for seed in range(20):
        half = folded.resample(np.random.default_rng(seed))
        assert half.rows.weights.sum() > 0
        assert (half.rows.weights <= np.take(counts, half.column(0))).all()
