"""TensorFlow Transform's vocabulary, against its formulas worked out in plain Python."""

import hashlib
import math
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surebits.tft import vocabulary

TOKENS = ["en:hi"] * 4 + ["en:yo"] * 3 + ["de:na"] * 2 + ["de:so", "de:so", "fr:eh"]
LABELS = [1] * 4 + [0] * 3 + [0] * 2 + [0, 1, 1]


def chance(n, x, y):
    support = range(round(max(0, x + y - n)), round(min(x, y)) + 1)
    odds = [
        math.exp(-sum(math.lgamma(v + 1) for v in (k, x - k, y - k, n - x - y + k)))
        for k in support
    ]
    terms = (p * k * math.log2(k * n / (x * y)) for k, p in zip(support, odds, strict=True) if k)
    return sum(terms) / sum(odds)


def naive(rows, gap, adjusted):
    n, xs, ys, cells = sum(weight for *_, weight in rows), Counter(), Counter(), Counter()
    for tokens, labels, weight in rows:
        for token in tokens:
            xs[token] += weight
            for label in labels:
                cells[token, label] += weight
        for label in labels - {-1}:
            ys[label] += weight
    scores = dict.fromkeys(xs, 0.0)
    for token, x in xs.items():
        for label, y in ys.items():
            k = x * min(max(cells[token, label] / x, 1e-6), 1 - 1e-6)
            if round(x) != round(n) and abs(k - x * y / n) >= gap:
                scores[token] += k * math.log2(k * n / (x * y)) - adjusted * chance(n, x, y)
    return scores


row = st.tuples(
    st.sets(st.sampled_from("abcd")),
    st.sets(st.integers(-1, 3), max_size=2),
    st.sampled_from([1, 1, 2, 0.375]),
)


@given(st.lists(row, max_size=15), st.sampled_from([0, 0.51]), st.booleans())
def test_scores_follow_the_formulas(rows, gap, adjusted):
    rows = [({"a"}, {0}, 1), *rows]
    tokens, labels, weights = zip(*rows, strict=True)
    found = vocabulary(
        tokens, labels, weights=weights, min_diff_from_avg=gap, use_adjusted_mutual_info=adjusted
    )
    expected = naive(rows, gap, adjusted)
    assert dict(zip(found, found.scores, strict=True)) == pytest.approx(expected, abs=1e-9)
    assert (np.diff(found.scores) <= 1e-11).all()


def test_repeats_count_until_they_outnumber_the_rows():
    found = vocabulary([["a", "a"], [], []], [1, 0, 0], min_diff_from_avg=0)
    assert found.scores[0] == pytest.approx(2 * math.log2(3), abs=1e-4)
    with pytest.raises(ValueError, match="'a' occurs more often"):
        vocabulary([["a"] * 3, []], [1, 0])


@pytest.mark.parametrize(("rows", "gap"), [(10, 2), (53_043, 2), (53_044, 3), (10**7, 25)])
def test_default_gap_grows_with_the_rows(rows, gap):
    assert vocabulary(["a", "b"], [0, 1], weights=[1, rows - 1]).min_diff_from_avg == gap


def test_ties_go_by_descending_bytes():
    assert vocabulary([2, 111, 3], [0, 1, 0]).names == ("3", "2", "111")
    assert vocabulary([b"a", b"\xff", b"B"], [0, 1, 0]).names == (b"\xff", b"a", b"B")


@pytest.mark.parametrize("convert", [np.array, pd.Series, pl.Series, pa.array, iter])
def test_any_column_will_do(convert):
    expected = vocabulary(TOKENS, LABELS, min_diff_from_avg=0)
    assert vocabulary(convert(TOKENS), convert(LABELS), min_diff_from_avg=0) == expected
    nested = convert([[token] for token in TOKENS])
    assert vocabulary(nested, np.array(LABELS, bool), min_diff_from_avg=0) == expected


def test_labels_may_be_truth_values():
    found = [vocabulary(list("aab"), [kind(1), kind(1), kind(0)]) for kind in (int, bool, np.bool_)]
    assert found[0] == found[1] == found[2]


def test_selection():
    def names(**options):
        return list(vocabulary(TOKENS, LABELS, min_diff_from_avg=0, **options))

    def language(token):
        return token[:2]

    every = ["en:hi", "en:yo", "de:na", "fr:eh", "de:so"]
    assert names() == every
    assert names(top_k=2) == names(frequency_threshold=2.5) == every[:2]
    assert names(top_k=1, key_fn=language, coverage_top_k=1) == ["en:hi", "de:na", "fr:eh"]
    assert names(top_k=1, key_fn=language, coverage_frequency_threshold=1.5) == every[:3]
    assert names(top_k=2, reserved_tokens=["<pad>", "en:hi"]) == ["<pad>", *every[:2]]
    shuffled = sorted(every[:4], key=lambda token: hashlib.sha1(token.encode()).digest())
    assert names(top_k=4, fingerprint_shuffle=True, reserved_tokens=["z"]) == ["z", *shuffled]


@pytest.mark.parametrize("dense", [list, np.array])
def test_labels_of_the_tokens_shape_go_element_by_element(dense):
    tokens, labels = [["a", "b"], ["a", "a"], ["c", "b"]], [[1, 0], [1, 1], [0, 0]]
    flat = np.ravel(tokens), np.ravel(labels)
    for weights, each in (
        (None, None),
        ([1, 2, 3], [1, 1, 2, 2, 3, 3]),
        ([[1, 2]] * 3, [1, 2] * 3),
    ):
        found = vocabulary(dense(tokens), dense(labels), weights=weights, min_diff_from_avg=0)
        assert found == vocabulary(*flat, weights=each, min_diff_from_avg=0)
    assert vocabulary(tokens, labels, min_diff_from_avg=0).scores == pytest.approx(
        [3, 2, 1], abs=1e-3
    )


def test_the_text_file(tmp_path):
    path, tokens, labels = tmp_path / "vocab", ["é b", "", "x\ny", "z\r"], [1, 0, 0, 0]
    found = vocabulary(tokens, labels, vocab_filename=path)
    assert path.read_bytes() == "é b\n".encode()
    assert "3 tokens" in found.notes[0]
    options = {"store_frequency": True, "min_diff_from_avg": 0}
    found = vocabulary(tokens, labels, reserved_tokens=["<unk>"], **options)
    found.write(path)
    assert path.read_bytes() == f"-1 <unk>\n{found.scores[1]} é b\n".encode()
    assert found.scores[1] == pytest.approx(2, abs=1e-4)  # the dropped tokens' rows still count
    found.write(tmp_path / "vocab.csv")
    assert (tmp_path / "vocab.csv").read_text("utf-8").startswith("name,score\n<unk>,-1")


@pytest.mark.parametrize(
    ("token", "line"), [("a", "49d0cd50-04bb-48c0-bc6f-5b575dce351a"), (7, "-1")]
)
def test_an_empty_vocabulary_gets_a_dummy(tmp_path, token, line):
    vocabulary([token], [0], frequency_threshold=1, store_frequency=True).write(tmp_path / "v")
    assert (tmp_path / "v").read_text() == f"1 {line}\n"


def test_the_sentinel_is_an_ordinary_token():
    found = vocabulary(["global_y_count_sentinel", "b"], [0, 1], min_diff_from_avg=0)
    assert found.scores == pytest.approx([1, 1], abs=1e-4)


@pytest.mark.parametrize(
    ("tokens", "labels", "options", "message"),
    [
        ([], [], {}, "no rows"),
        (["a"], [0], {"weights": [0]}, "weight is 0"),
        (["a"], [0], {"weights": [1, 2]}, "Unequal lengths"),
        (["a"], [0, 1], {}, "Unequal lengths"),
        (["a"], ["spam"], {}, "whole numbers from 0"),
        (["a"], [0.5], {}, "whole numbers from 0"),
        (["a"], [-2], {}, "whole numbers from 0"),
        (["a", ["b"]], [0, 1], {}, "every row or in none"),
        (["a", None], [0, 1], {}, "NoneType"),
        (["a", "b"], [[0], [1, 0, 1]], {}, "Row 1 lists a label more than once"),
        (["a"], [0], {"key_fn": 3, "coverage_top_k": 1}, "must be a function"),
        (["a"], [0], {"top_k": 0}, "top_k"),
        (["a"], [0], {"frequency_threshold": -1}, "frequency_threshold"),
        (["a"], [0], {"min_diff_from_avg": -1}, "min_diff_from_avg"),
        (["a"], [0], {"key_fn": len}, "key_fn needs"),
        (["a"], [0], {"coverage_top_k": 1}, "need key_fn"),
        (["a"], [0], {"reserved_tokens": ["x\n"]}, "line breaks"),
    ],
)
def test_bad_input_is_named(tokens, labels, options, message):
    with pytest.raises(ValueError, match=message):
        vocabulary(tokens, labels, **options)
