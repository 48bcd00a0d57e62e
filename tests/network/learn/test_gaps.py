import numpy as np
import pandas as pd
import pytest

from surebits.network.learn.data import node_readings
from surebits.network.learn.gaps import gap_states
from surebits.table.dataset import open_dataset
from surebits.table.scan import scan
from surebits.table.table import read_table


def houses(rows=2000):
    rng = np.random.default_rng(0)
    garage, skipped = rng.random(rows) < 0.7, rng.random(rows) < 0.2
    frame = pd.DataFrame({name: rng.normal(size=rows) for name in ("a", "b", "pool", "size")})
    blank = {"a": skipped, "b": skipped, "pool": rng.random(rows) < 0.9, "size": ~garage}
    answer = pd.Series(np.where(garage, "yes", "no")).mask(rng.random(rows) < 0.1)
    return frame.mask(pd.DataFrame(blank)).assign(garage=answer)


@pytest.mark.parametrize("weights", [None, np.arange(2000) % 3 + 1.0])
@pytest.mark.parametrize(
    ("gaps", "expected"),
    [("auto", "pool size"), ("estimate", ""), ("state", "a b garage pool size")],
)
def test_gaps_are_a_state_where_they_are_the_fact(gaps, expected, weights):
    survey = scan(open_dataset(houses(), weights=weights), keep_codes=True)
    readings = node_readings(survey, sorted(survey.fields), None)
    assert gap_states(read_table(survey, readings), readings, gaps) == tuple(expected.split())
