"""Data that changes between passes, targets of several columns, and ranks."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import surebits as sb
from surebits.io.base import Part, Source
from surebits.io.columns import as_column
from surebits.table.dataset import open_dataset
from surebits.table.scan import scan


class Changing(Source):
    """Two batches of rows, which ``change`` alters after the first pass."""

    def __init__(self, change):
        rng = np.random.default_rng(0)
        self.frame = pd.DataFrame(
            {
                "kind": rng.choice(list("abc"), 600),
                "load": rng.random(600),
                "host": rng.choice(list("uv"), 600),
            }
        )
        self.names, self.change, self.passes = list(self.frame), change, 0

    def fold(self, columns, start):
        counter = super().fold(columns, start)
        self.passes += 1
        return counter

    def parts(self, columns):
        frame = self.change(self.frame) if self.passes else self.frame
        for half in (frame[:300], frame[300:]):
            yield Part(partial(dict, {name: as_column(half[name], name) for name in columns}), 0.5)


CHANGES = {
    "new values": lambda frame: pd.concat([frame, frame[:50].assign(kind="z", host="w")]),
    "new gaps": lambda frame: frame.mask(np.eye(600, 3, dtype=bool)),
    "more rows": lambda frame: pd.concat([frame, frame[:1]]),
    "fewer rows": lambda frame: frame[:-1],
    "another sample": lambda frame: frame.sample(frac=1, replace=True, random_state=0),
}
JOBS = {
    "rank": lambda source: sb.rank_columns(source, "load"),
    "select": lambda source: sb.select_columns(source, "kind"),
    "matrix": sb.dependence_matrix,
    "tokens": lambda source: sb.rank_tokens(source, "kind", text="host"),
    "network": sb.network.miic,
    "fit": partial(sb.network.fit, sb.network.Graph(["kind", "host"], [("kind", "host")])),
}


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("change", CHANGES)
def test_data_that_changes_is_refused(job, change):
    with pytest.raises(ValueError, match=r"^The data changed[^\n]*$"):
        JOBS[job](Changing(CHANGES[change]))


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_file_that_is_replaced_is_not_called_damaged(kind, tmp_path):
    frame, path = Changing(None).frame, tmp_path / f"log.{kind}"
    getattr(frame, f"to_{kind}")(path, index=False)
    dataset = open_dataset(path)
    getattr(frame[["load", "host"]][:100], f"to_{kind}")(path, index=False)
    with pytest.raises(ValueError, match=r"^The data changed[^\n]*$"):
        scan(dataset)


@pytest.mark.parametrize("job", JOBS)
def test_rows_may_come_in_another_order(job):
    assert repr(JOBS[job](Changing(lambda frame: frame[::-1]))) == repr(
        JOBS[job](Changing(lambda frame: frame))
    )


@pytest.fixture
def outputs():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.integers(3, size=(1000, 3)), columns=["a", "b", "noise"])
    return frame.assign(
        left=np.where(frame["a"] > 0, "x, y", "x"), right=frame["b"] + rng.random(1000)
    )


def test_several_targets_are_taken_together(outputs, tmp_path):
    outputs.to_csv(path := tmp_path / "outputs.csv", index=False)
    ranking = sb.rank_columns(outputs, ["left", "Right"])
    assert (ranking.target, ranking.names[2:]) == ("left, right", ["noise"])
    assert [row.verdict for row in ranking] == ["informative", "informative", "noise"]
    both, rest = outputs[["left", "right"]], outputs[["a", "b", "noise"]]
    for other in (sb.rank_columns(path, ("left", "right")), sb.rank_columns(rest, both)):
        assert [row.score for row in other] == pytest.approx([row.score for row in ranking])
    assert sb.mutual_information(outputs["a"], both, correction="chance") == pytest.approx(
        ranking["a"].score
    )
    assert sorted(sb.select_columns(outputs, ["left", "right"]).names) == ["a", "b"]


def test_a_row_without_one_of_the_targets_is_dropped(outputs):
    outputs.loc[:9, "right"] = np.nan
    assert sb.rank_columns(outputs, ["left", "right"]).dropped_rows == 10


def test_a_list_holds_labels_unless_it_holds_names(outputs):
    assert sb.rank_columns({"a": [1, 2], "b": [3, 4]}, ["a", "b"]).target == "target"
    with pytest.raises(ValueError, match="did you mean 'right'"):
        sb.rank_columns(outputs, ["left", "rihgt"])


def test_names_may_come_in_any_list(outputs):
    names = ["left", "right"]
    for held in (np.array(names), outputs.columns.to_numpy()[3:], dict.fromkeys(names).keys()):
        assert sb.rank_columns(outputs, held).target == "left, right"


def test_a_column_may_have_the_name_of_the_targets_together(outputs):
    renamed = outputs.rename(columns={"noise": "left, right"})
    assert sb.rank_columns(renamed, ["left", "right"])["left, right"].verdict == "noise"
    assert sorted(sb.select_columns(renamed, ["left", "right"]).names) == ["a", "b"]


def test_a_mask_of_columns_is_refused_and_numpy_s_true_is_true(outputs):
    with pytest.raises(ValueError, match="no mask"):
        sb.rank_columns(outputs, "left", categorical=(outputs.dtypes == "int64").to_numpy())
    assert list(sb.rank_columns(outputs, "a", numeric=np.True_)) == list(
        sb.rank_columns(outputs, "a", numeric=True)
    )


def test_x_and_y_may_be_tables():
    a, b = np.random.default_rng(2).integers(2, size=(2, 1000))
    for both in ({"a": a, "b": b}, np.column_stack([a, b]), pd.DataFrame({"a": a, "b": b})):
        assert sb.entropy(both) == pytest.approx(sb.entropy(2 * a + b))
        assert sb.mutual_information(both, a ^ b) == pytest.approx(sb.entropy(a ^ b))
        assert sb.independence_test(a ^ b, both).p_value < 1e-100
