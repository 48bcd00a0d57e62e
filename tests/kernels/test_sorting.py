import numpy as np
import pytest

from surebits._kernels.counting.sorting import radix_order


@pytest.mark.parametrize("size", [0, 1, 2, 25, 300, 70_000])
def test_the_order_is_that_of_a_stable_sort(size):
    rng = np.random.default_rng(size)
    wide = rng.integers(-(2**63), 2**63 - 1, size)
    clustered = (wide >> 60 << 60) + (wide % 3 << 35) + wide % 1001
    for keys in (wide, clustered, wide % 7, wide >> rng.integers(0, 64, size), np.sort(wide)[::-1]):
        assert (radix_order(keys.copy()) == keys.argsort(kind="stable")).all()
