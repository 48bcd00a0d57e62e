"""Check counts, broadcast them, and run a kernel over them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from surebits.support.threads import spans, thread_map

MAX_COUNT = 1e100  # products of three counts must not overflow
WORK_PER_VALUE = 20  # in counted cells, which is how threads measure work


def checked_counts(**named: ArrayLike) -> list[np.ndarray]:
    """The arguments as floats that are finite and not negative."""
    arrays = []
    for name, values in named.items():
        try:
            array = np.asarray(values)
            if array.dtype.kind not in "biufO":
                raise TypeError(f"it holds {array.dtype.name}")
            array = array.astype(np.float64, copy=False)
        except (TypeError, ValueError, OverflowError) as error:
            raise ValueError(f"{name} must be a number or an array of numbers: {error}.") from error
        valid = (array >= 0) & (array <= MAX_COUNT)
        if not _all(valid):
            bad = array[~valid][0]
            rule = (
                f"at most {MAX_COUNT:g}" if MAX_COUNT < bad < np.inf else "finite and not negative"
            )
            raise ValueError(f"{name} must be {rule}, not {bad:g}.")
        arrays.append(array)
    try:
        np.broadcast(*arrays)
    except ValueError as error:
        shapes = ", ".join(f"{name} {a.shape}" for name, a in zip(named, arrays, strict=True))
        raise ValueError(f"Unequal lengths: the shapes {shapes} do not broadcast.") from error
    return arrays


def check_within(n: np.ndarray, **parts: np.ndarray) -> None:
    """Refuse a part that passes the total ``n`` by more than sums of weights round."""
    for name, part in parts.items():
        if _all(part <= n):
            continue
        rounding = np.maximum(np.minimum(n * 1e-6, 0.5), n * 2.0**-50)
        if (above := part > n + rounding).any():
            value, total = (np.broadcast_to(a, above.shape)[above][0] for a in (part, n))
            raise ValueError(
                f"A margin or cell cannot exceed the total: {name} = {value:.16g} is above "
                f"n = {total:.16g}. Check the order of the arguments."
            )


def _all(flags: Any) -> bool:
    return flags.all() if flags.ndim else bool(flags)  # a scalar's own method is slow


def elementwise(each: Callable[..., None], *arrays: np.ndarray) -> Any:
    """``each(out, *arrays)`` over the broadcast arrays, on all cores. Scalars give a float."""
    shape = np.broadcast(*arrays).shape
    flat = [(a if a.shape == shape else np.broadcast_to(a, shape)).ravel() for a in arrays]
    out = np.empty(len(flat[0]))
    if not shape:
        each(out, *flat)
        return out.item()
    work = len(out) * WORK_PER_VALUE
    thread_map(lambda span: each(out[span], *(a[span] for a in flat)), spans(len(out), work), work)
    return out.reshape(shape)
