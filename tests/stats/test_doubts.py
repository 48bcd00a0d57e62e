"""What is noticed, unasked, in rows that run or repeat."""

import numpy as np
import pandas as pd
import pytest

import surebits as sb
from surebits.io.files import parquet
from surebits.stats import copies
from surebits.table import head

ROWS = 1000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def called(result, verdict):
    return {row.name for row in result if row.verdict == verdict}


def said(result, words):
    return [note for note in result.notes if words in note]


@pytest.fixture
def walks(rng):
    frame = pd.DataFrame(rng.normal(size=(ROWS, 5)).cumsum(axis=0), columns=list("abcdy"))
    frame["y"] += frame["a"]
    return frame.assign(day=np.datetime64("2020-01-01") + np.arange(ROWS))


def test_walks_are_doubted_and_their_figures_stay(walks):
    ranking = sb.rank_columns(walks, "y")
    assert called(ranking, "doubtful") == {"b", "c", "d", "day"}
    assert called(ranking, "informative") == {"a"}
    assert said(ranking, "ordered_by (perhaps 'day')")
    shuffled = sb.rank_columns(walks.sample(frac=1, random_state=0), "y")
    assert not called(shuffled, "doubtful")
    assert [(r.score, r.p_value) for r in shuffled] == [(r.score, r.p_value) for r in ranking]
    assert called(sb.rank_columns(walks, "y", ordered_by="day"), "noise") == {"b", "c", "d"}


def test_other_jobs_say_so_too(walks, rng):
    assert said(sb.dependence_matrix(walks), "ordered_by")
    assert not sb.dependence_matrix(walks.sample(frac=1, random_state=0)).notes
    assert said(sb.dependence_matrix(oversampled(rng)), "Rows repeat")
    assert said(sb.independence_test(walks["b"], walks["y"]), "ordered_by")
    assert not said(sb.independence_test(walks["a"], walks["y"]), "ordered_by")
    selection = sb.select_columns(walks, "y")
    assert called(selection, "informative") <= {"a"}
    assert called(selection, "doubtful")
    assert said(selection, "ordered_by")


def test_real_leaks_stay_leaks(walks, rng):
    y = walks["y"].to_numpy()
    for target in (y, y[::20].repeat(20), y > np.median(y)):
        data = {"copy": target, "near": target + rng.normal(0, target.std() / 50, ROWS)}
        assert called(sb.rank_columns(data, target), "gives the target away") == set(data)


@pytest.mark.parametrize(("classes", "size"), [(0, 20), (0, 50), (2, 20), (4, 20)])
def test_a_sorted_panel_is_doubted(rng, classes, size):
    group = np.arange(ROWS) // size
    frame = pd.DataFrame(rng.normal(size=(50, 6))[group], columns=list("abcdey"))
    frame["e"] = pd.cut(frame["e"], 4, labels=list("pqrs"))
    if classes:
        frame["y"] = pd.qcut(frame["y"], classes, labels=False).astype(str)
    ranking = sb.rank_columns(frame.assign(customer=[f"c{g}" for g in group]), "y")
    assert {row.verdict for row in ranking if row.name != "customer"} <= {"doubtful", "noise"}
    assert said(ranking, "grouped_by (perhaps 'customer')")
    assert not said(ranking, "marks where")


@pytest.mark.parametrize(
    "by", ["y", "class", "tight", "loose", "kind", ["kind", "tight"], ["class", "loose"]]
)
@pytest.mark.parametrize("target", ["y", "class"])
def test_sorting_raises_no_doubt(rng, by, target):
    y, e, f, g = rng.normal(size=(4, ROWS))
    frame = pd.DataFrame({"y": y, "class": y > 0.3, "tight": y + e / 3, "loose": y + 2 * f})
    frame["kind"] = pd.cut(y + g, 5, labels=list("pqrst"))
    doubted = called(sb.rank_columns(frame.sort_values(by), target), "doubtful")
    assert len(doubted) <= isinstance(by, list)  # one of two keys looks like a group or a time


@pytest.fixture
def short_head(monkeypatch):
    monkeypatch.setattr(head, "HEAD_ROWS", 700)


def test_the_head_is_kept_and_not_read_again(walks, tmp_path, monkeypatch, short_head):
    walks["y"] = walks["y"] > walks["y"].median()
    expected = sb.rank_columns(walks, "y")
    assert called(expected, "doubtful")
    walks.to_parquet(tmp_path / "a.parquet", row_group_size=150)
    passes, parts = [], parquet.ParquetFile.parts
    monkeypatch.setattr(parquet, "PART_ROWS", 150)
    monkeypatch.setattr(parquet.ParquetFile, "parts", lambda *a: passes.append(1) or parts(*a))
    found = sb.rank_columns(tmp_path / "a.parquet", "y")
    assert (called(found, "doubtful"), found.notes) == (
        called(expected, "doubtful"),
        expected.notes,
    )
    assert len(passes) == 1


@pytest.mark.parametrize("lengths", [[1000], [0, 0, 0, 1000], [300] * 3 + [100], [5, 5, 990]])
def test_a_head_is_the_first_rows_or_says_that_it_is_not(lengths):
    workers = head.Head(400), head.Head(400)
    pieces = np.split(np.arange(1000), np.cumsum(lengths)[:-1])
    for number, piece in reversed(list(enumerate(pieces))):
        assert workers[number % 2].watch({"x": piece}, number)["x"].tolist() == piece.tolist()
    workers[0].merge(workers[1])
    assert workers[0].close() == (lengths[0] > 5)
    if lengths[0] > 5:
        kept = [part.load()["x"] for part in head.FirstRows(workers[0], 400).parts(["x"])]
        assert np.concatenate(kept).tolist() == list(range(400))


def oversampled(rng, rows=400, text=False):
    frame = pd.DataFrame(rng.normal(size=(rows, 12))).add_prefix("x")
    frame["rare"] = frame["x0"] + rng.normal(size=rows) / 2 > 1.4
    if text:
        frame = frame.apply(
            lambda c: pd.qcut(c, 5, labels=list("pqrst")) if c.name != "rare" else c
        )
    common, rare = frame[~frame["rare"]], frame[frame["rare"]]
    return pd.concat([common, rare.sample(len(common), replace=True, random_state=0)])


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize("shuffled", [False, True])
def test_oversampled_rows(rng, text, shuffled):
    frame = oversampled(rng, text=text)
    frame = frame.sample(frac=1, random_state=0) if shuffled else frame
    ranking = sb.rank_columns(frame.assign(id=range(len(frame))), "rare")
    assert called(ranking, "informative") == {"x0"}
    assert len(called(ranking, "doubtful")) > 3
    assert said(ranking, "Rows repeat")


def test_copies_beyond_the_head(rng, short_head):
    ranking = sb.rank_columns(oversampled(rng, 3000).sample(frac=1, random_state=0), "rare")
    assert called(ranking, "informative") == {"x0"}


def test_rows_that_repeat_anyway(rng):
    few = pd.DataFrame(rng.integers(3, size=(ROWS, 5)))
    alike = pd.DataFrame((rng.random((ROWS, 30)) < 0.03) ^ (rng.random((ROWS, 1)) < 0.5))
    skewed = pd.DataFrame(rng.zipf(3, size=(ROWS, 10)))
    idle = pd.DataFrame(rng.normal(size=(ROWS, 5)) * (rng.random((ROWS, 1)) < 0.5))
    twice = pd.concat([few] * 3, axis=1, ignore_index=True).assign(y=rng.random(ROWS) < 0.5)
    for frame in (few, alike, skewed, idle, twice):
        assert not said(sb.rank_columns(frame, str(frame.columns[-1])), "Rows repeat")
    frame = oversampled(rng)
    assert not said(sb.rank_columns(frame, "rare", counts=np.ones(len(frame))), "Rows repeat")


def test_distinct_rows_take_only_a_glance(rng, monkeypatch):
    seen, own = [], copies._labels
    monkeypatch.setattr(copies, "_labels", lambda *a: seen.append(len(a[2])) or own(*a))
    sb.rank_columns(rng.integers(10, size=(50_000, 40)), 0)
    assert 0 < sum(seen) < 25_000
