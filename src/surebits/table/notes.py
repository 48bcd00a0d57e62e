"""How a table and its target were read, in plain words."""

from collections.abc import Mapping

import numpy as np

from surebits._kernels.coding.quantiles import FEW_VALUES
from surebits.schema.coders import Bins, Categories
from surebits.schema.fields import Reading
from surebits.schema.summary import EXACT_STATES, Profile
from surebits.schema.values import floats_of, kind_of
from surebits.support.messages import listed, quoted
from surebits.table.dataset import Dataset

IN_ORDER = 0.95  # of the steps from row to row go one way, in numbers that follow the rows


def target_notes(target: Reading) -> list[str]:
    """What is worth knowing of the states that a target was given."""
    coder = target.coder
    if coder.states == 1:
        return ["The target has only one value, so nothing can tell anything about it."]
    if isinstance(coder, Bins):
        return [
            f"The target is a quantity, and its entropy is that of {coder.description} of equal "
            "count. If its values are classes, name it as categorical."
        ]
    if (
        isinstance(coder, Categories)
        and kind_of(coder.values) == "whole"
        and coder.states > FEW_VALUES
    ):
        return [
            f"The target's {coder.states:,} whole numbers were taken as classes. "
            "If they are a quantity, name it as numeric."
        ]
    if coder.states > target.sizes[0].sum() / 2:
        return ["Most rows have a target value of their own, which leaves little to be learned."]
    return []


def sampling_notes(profiles: Mapping[str, Profile]) -> list[str]:
    """What was not counted exactly."""
    return [
        f"{quoted(name)} has about {profile.distinct:,} values, more than the {EXACT_STATES:,} "
        "that are held. Common ones were counted exactly, and the rest pooled or sampled by hash "
        f"(1 in {profile.sampled.one_in})."
        for name, profile in profiles.items()
        if profile.sampled
    ]


def order_notes(dataset: Dataset, names: list[str]) -> list[str]:
    """Say which of these numbers follow the rows."""
    batches = list(dataset.head(names)) if names else []

    def follows(name: str) -> bool:
        numbers = np.concatenate([floats_of(rows.column(name)) for rows in batches])
        rises = np.diff(numbers[numbers == numbers]) > 0
        return len(rises) > 1 and max(rises.mean(), 1 - rises.mean()) >= IN_ORDER

    if not (ordered := list(filter(follows, names))):
        return []
    return [
        f"The numbers in {listed(ordered)} follow the order of the rows, and were read as a "
        "quantity. If they only number the rows, leave them out with ignore."
    ]
