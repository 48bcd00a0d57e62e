import numpy as np

from surebits.pairs import search, sure_pairs
from surebits.table.dataset import open_dataset
from surebits.table.scan import scan
from surebits.table.table import read_table


def sure(data, target):
    survey = scan(open_dataset(data, target=target), keep_codes=True)
    readings = [field.main for field in survey.fields.values()]
    table = read_table(survey, [*readings, survey.target.main])
    return [row[:2] for row in sure_pairs(survey, table, readings, survey.target.main, 0.05)]


def test_only_sure_pairs_are_given():
    x = np.random.default_rng(0).normal(size=(2000, 12))
    assert sure(x, (x[:, 3] > 0) ^ (x[:, 7] > 0)) == [("3", "7")]
    assert sure(x, x[:, 3] + x[:, 7]) == []


def test_past_its_budget_only_the_first_columns_are_screened(monkeypatch):
    monkeypatch.setattr(search, "SELECTION_WORK", 0)
    monkeypatch.setattr(search, "SELECTION_WORK_A_CELL", 0.1)
    x = np.random.default_rng(0).integers(2, size=(1000, 100))
    assert sure(x, x[:, 1] ^ x[:, 2]) == [("1", "2")]
    assert sure(x, x[:, 1] ^ x[:, 99]) == []
