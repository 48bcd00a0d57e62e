import numpy as np
import pytest

import surebits as sb


def notes(data, target, **options):
    return [note for note in sb.rank_columns(data, target, **options).notes if note[0] == "'"]


def test_a_near_copy_is_told_from_other_functions():
    rng = np.random.default_rng(0)
    x = rng.normal(size=3000)
    price = np.exp(x**2 / 4)
    near = price * (1 + 0.002 * rng.normal(size=3000))
    found = sorted(notes({"a": near, "b": 1 / near, "c": x, "d": price + x}, price))
    assert len(found) == 2
    assert "'a' is a near copy" in found[0] and "same order" in found[0]
    assert "opposite order (correlation -" in found[1]


@pytest.mark.parametrize("correction", ["chance", "none"])
def test_a_threshold_is_named_with_its_value(correction):
    rng = np.random.default_rng(0)
    amount = rng.lognormal(3, 1, 20_000)
    label = np.where(amount > 300, "big", rng.choice(["a", "b"], 20_000))
    (note,) = notes({"amount": amount, "other": rng.random(20_000)}, label, correction=correction)
    rows = (amount > 300).sum()
    assert note.startswith(
        f"'amount' ≥ 300 marks where the target is 'big' ({rows} of those {rows}"
    )


def test_thresholds_below_on_dates_and_among_many_values():
    rng = np.random.default_rng(0)
    age = rng.integers(10, 90, 2000)
    assert notes({"age": age}, age < 18)[0].startswith("'age' < 18 marks")
    day = np.datetime64("2024-01-01T00", "s") + rng.integers(0, 86400 * 100, 5000)
    assert "≥ 2024-04-01 marks" in notes({"day": day}, day >= np.datetime64("2024-04-01"))[0]
    amount = rng.lognormal(3, 1, 100_000)
    assert "≥ about 400 marks" in notes({"amount": amount}, amount > 400)[0]
    assert not notes({"age": age}, age + rng.normal(0, 8, 2000) < 30)


def test_gaps_that_mark_one_class():
    rng = np.random.default_rng(0)
    died, x = rng.random(1500) < 0.6, rng.random(1500)
    some = died & (rng.random(1500) < 0.2)
    data = {"grave": np.where(some, x, np.nan), "visit": np.where(some, None, "yes")}
    grave, visit = sorted(notes(data, died))
    assert grave.startswith("'grave' is filled in only where the target is 'True'")
    assert visit.startswith(f"'visit' is blank only where the target is 'True' ({some.sum()} of")


def test_a_few_gaps_in_the_common_class_are_chance():
    rng = np.random.default_rng(0)
    label = rng.random(2000) < 0.05
    data = {f"x{i}": label + rng.normal(size=2000) for i in range(40)}
    for values in data.values():
        values[rng.integers(0, 2000, 20)] = np.nan
    assert not notes(data, label)


def test_many_leaks_make_few_notes():
    x = np.random.default_rng(0).random(500)
    found = sb.rank_columns({f"x{i}": x + i for i in range(9)}, x > 0.8).notes
    assert len(found) == 8 and found[-1] == "The like holds for 'x6', 'x7', 'x8'."
