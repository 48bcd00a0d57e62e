import json
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import false_discovery_control

import surebits as sb
from surebits.tokens import TokenRanking


def corpus(classes):
    rng = np.random.default_rng(0)
    labels = rng.choice(classes, 400, p=np.arange(1, classes + 1) / sum(range(classes + 1)))
    words = rng.integers(0, 200, (400, 6)).tolist()
    for word in range(1000, 1020):
        for at in np.flatnonzero(rng.random(400) < np.where(labels == 0, 0.12, 0.03)):
            words[at].append(word)
    return words, labels


def test_p_values_allow_for_all_tokens_even_those_not_kept(tmp_path):
    words, labels = corpus(2)
    plain = sb.rank_tokens(words, labels)
    strict = sb.rank_tokens(words, labels, alpha=0.01, top_k=30)
    assert strict.p_values == pytest.approx((plain.p_values[:30] * 220).clip(max=1))
    loose = sb.rank_tokens(words, labels, fdr=True, alpha=0.1, top_k=30)
    expected = false_discovery_control(plain.p_values)
    assert loose.p_values == pytest.approx(expected[:30])
    assert f"at most 0.1 for {np.sum(expected <= 0.1)}," in loose.notes[-1]
    assert strict.sure.sum() <= plain.sure.sum() < loose.sure.sum()
    for ranking in (plain, strict, loose):
        assert [bar.sure for bar in ranking._figure().bars] == ranking.sure[:25].tolist()
        ranking.save(tmp_path / "saved")
        assert TokenRanking.load(tmp_path / "saved").to_json() == ranking.to_json()
    assert sb.rank_tokens(["", ""], [0, 1], fdr=True).alpha == 0.05
    with pytest.raises(ValueError, match="between 0 and 1"):
        sb.rank_tokens(words, labels, alpha=5)


def test_p_values_of_many_classes_are_those_of_the_test():
    words, labels = corpus(4)
    ranking = sb.rank_tokens(words, labels)
    tests = (
        sb.independence_test([token in some for some in words], labels, categorical=True)
        for token in ranking
    )
    assert ranking.p_values == pytest.approx([test.p_value for test in tests], rel=1e-7)


@pytest.mark.parametrize("sizes", [(6666, 6667, 6667), (6600, 6700, 6700), (999, *[1000] * 19)])
def test_one_document_is_no_evidence_among_even_classes(sizes):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    ranking = sb.rank_tokens([["once"]] + [[]] * (len(labels) - 1), labels)
    assert ranking["once"].p_value == pytest.approx(sizes[0] / len(labels), rel=0.25)


def test_a_file_of_version_1_is_saved_again_whole(tmp_path):
    old = TokenRanking.load(Path(__file__).parents[1] / "stored/047be74/tokens_text.json")
    old.save(path := tmp_path / "saved")
    assert json.loads(path.read_text())["version"] == 2 and old.alpha is None
    assert TokenRanking.load(path)[:] == old[:]
