"""Bins for one column of numbers or dates."""

from typing import Any

from surebits.binning import BinCount
from surebits.sources.dataset import open_dataset
from surebits.sources.scan import scan
from surebits.table.coders import Bins
from surebits.table.readings import binned


def fit_bins(
    values: Any, *, bins: BinCount = "auto", counts: Any = None, weights: Any = None
) -> Bins:
    """Equal-count bins, with ``.edges`` and ``.transform(values)``.

    Equal values share a bin, a value heavier than a bin gets its own, and missing values play no
    part. ``"auto"`` is about the cube root of the rows, and at most 32.

    >>> fitted = fit_bins([0, 0, 0, 0, 0, 0, 1.5, 2.5, 3.5, 4.5], bins=3)
    >>> fitted.edges.tolist()
    [1.5, 3.5]
    >>> fitted.transform([0, 2, 9, None]).tolist()
    [0, 1, 2, 3]
    """
    dataset = open_dataset({"values": values}, bins=bins, counts=counts, weights=weights)
    profile = scan(dataset).profiles["values"]
    if profile.kind == "text":
        raise ValueError("Only numbers and dates can be binned, and these values hold none.")
    coder = binned(profile, bins).coder
    assert isinstance(coder, Bins)
    return coder
