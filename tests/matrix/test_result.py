import numpy as np
import pytest
from scipy.stats import false_discovery_control

import surebits as sb
from surebits.report.colors import shade


def test_correlations_have_a_sign_only_where_they_rise_or_fall():
    rng = np.random.default_rng(0)
    x, *noise = rng.normal(size=(5, 3000))
    data = {"x": x, "up": x + noise[0], "down": noise[1] - x, "bend": x**2 + noise[2]}
    matrix = sb.dependence_matrix(data | {"noise": noise[3]})
    square = matrix.to_numpy("correlation")
    assert (square == square.T).all() and square[0, :3] == pytest.approx([1, 0.71, -0.71], abs=0.03)
    figure, page = matrix._figure(), matrix.to_html()
    x_at, drawn = figure.names.index("x"), matrix.plot().images[0].get_array()
    for name, sign, mark in (("up", 1, "+"), ("down", -1, "−"), ("bend", 0, ".")):
        at = figure.names.index(name)
        color = shade(abs(matrix["x", name].correlation), sign)
        assert figure.text(x_at, at)[0] == mark and f"background:{color}" in page
        assert "#" + drawn[x_at, at].tobytes().hex() == color
    assert not figure.levels[figure.names.index("noise")].any()


def test_a_note_names_the_pairs_that_only_share_gaps():
    rng = np.random.default_rng(0)
    a, b, c, noise = rng.normal(size=(4, 2000))
    skipped, seldom = rng.random(2000) < 0.4, rng.random(2000) < 0.02
    data = {"a": np.where(skipped, np.nan, a), "b": np.where(skipped, np.nan, b)}
    data |= {"c": np.where(seldom, np.nan, c), "d": np.where(seldom, np.nan, c + noise / 4)}
    matrix = sb.dependence_matrix(data)
    (note,) = matrix.notes
    assert "gaps" in note and "'a' and 'b'" in note and "'c'" not in note
    assert matrix["a", "b"].from_gaps == pytest.approx(0.97, abs=0.02)


def test_alpha_and_fdr_allow_for_all_pairs():
    rng = np.random.default_rng(0)
    data = rng.normal(size=(400, 12)) + 0.4 * rng.normal(size=(400, 1))
    plain, strict = sb.dependence_matrix(data), sb.dependence_matrix(data, alpha=0.001)
    loose, alone = sb.dependence_matrix(data, fdr=True), plain.to_dict()["p_value"]
    assert strict.to_dict()["p_value"] == pytest.approx((66 * alone).clip(max=1))
    assert loose.to_dict()["p_value"] == pytest.approx(false_discovery_control(alone))
    assert strict.sure.sum() < plain.sure.sum() < loose.sure.sum()
    assert f"{loose.sure.sum()} of 66 pairs" in loose.to_html()
    with pytest.raises(ValueError, match="between 0 and 1"):
        sb.dependence_matrix(data, alpha=0)
