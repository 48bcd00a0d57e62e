"""What the user knows beforehand, with one meaning in every learner."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from surebits.network.structure import Pair, parents_first
from surebits.support.messages import as_list, check_whole, find_name, listed, quoted


@dataclass(frozen=True)
class Constraints:
    """Arcs that must and must not appear, free of contradictions."""

    required: frozenset[Pair] = frozenset()
    forbidden: frozenset[Pair] = frozenset()
    tier: Mapping[str, int] = field(default_factory=dict)  # no arc points to an earlier tier
    max_parents: int | None = None

    def allows(self, parent: str, child: str) -> bool:
        """Whether a graph may hold this arc."""
        if (parent, child) in self.forbidden or (child, parent) in self.required:
            return False
        return self.tier.get(parent, -np.inf) <= self.tier.get(child, np.inf)

    def arrays(self, names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The required and the allowed arcs among ``names``, each as bool[parent, child]."""
        position = {name: i for i, name in enumerate(names)}

        def marked(pairs: Iterable[Pair]) -> np.ndarray:
            marks = np.zeros((len(names), len(names)), bool)
            for parent, child in pairs:
                if parent in position and child in position:
                    marks[position[parent], position[child]] = True
            return marks

        tier = np.array([self.tier.get(name, np.nan) for name in names])
        required = marked(self.required)
        banned = marked(self.forbidden) | required.T | (tier[:, None] > tier)
        np.fill_diagonal(banned, True)
        return required, ~banned


def read_constraints(
    names: Collection[str],
    required: Iterable[Any] = (),
    forbidden: Iterable[Any] = (),
    tiers: Iterable[Any] | None = None,
    max_parents: int | None = None,
    left_out: Collection[str] = (),
) -> Constraints:
    """Check a learner's arguments against the columns that take part, and against each other."""
    known = dict.fromkeys([*names, *left_out])
    constraints = Constraints(
        frozenset(read_pairs("required", required, known)),
        frozenset(read_pairs("forbidden", forbidden, known)),
        _read_tiers(tiers, known),
        None if max_parents is None else check_whole("max_parents", max_parents, 0),
    )
    _refuse_contradictions(constraints, left_out)
    return constraints


def read_pairs(
    what: str, pairs: Iterable[Any], names: Collection[str], ordered: bool = True
) -> list[Pair]:
    """Pairs of two different names, each one of ``names``."""
    found = []
    for pair in as_list(pairs):
        ends = as_list(pair)
        if len(ends) != 2 or (ordered and isinstance(pair, set | frozenset)):
            raise ValueError(
                f"{what} takes pairs of names, as in [('a', 'b')], not {quoted(pair)}."
            )
        first, second = (find_name(end, names) for end in ends)
        if first == second:
            raise ValueError(f"{what} links {quoted(first)} to itself; a link needs two columns.")
        found.append((first, second))
    return found


def _read_tiers(tiers: Iterable[Any] | None, names: Collection[str]) -> dict[str, int]:
    if isinstance(tiers, str | Mapping | set | frozenset):
        raise ValueError("tiers takes lists of names, earliest first, as in [['a', 'b'], ['c']].")
    tier: dict[str, int] = {}
    for level, members in enumerate(as_list(tiers)):
        for name in (find_name(member, names) for member in as_list(members)):
            if tier.setdefault(name, level) != level:
                raise ValueError(f"Column {quoted(name)} is in two tiers; keep it in one.")
    return tier


def _refuse_contradictions(constraints: Constraints, left_out: Collection[str]) -> None:
    required = sorted(constraints.required)
    parents_first((), required, "The required arcs")
    for parent, child in required:
        arc = f"The arc {quoted(parent)} → {quoted(child)} is required"
        if (parent, child) in constraints.forbidden:
            raise ValueError(f"{arc} and also forbidden; drop one of the two.")
        if not constraints.allows(parent, child):
            raise ValueError(
                f"{arc}, but {quoted(child)} is in an earlier tier than {quoted(parent)}."
            )
        if absent := [name for name in (parent, child) if name in left_out]:
            raise ValueError(
                f"{arc}, but {quoted(absent[0])} is left out as an identifier or free text; "
                "name it in categorical to keep it."
            )
    for child, count in Counter(child for _, child in required).items():
        if constraints.max_parents is not None and count > constraints.max_parents:
            parents = [parent for parent, other in required if other == child]
            raise ValueError(
                f"Column {quoted(child)} has the required parents {listed(parents)}, "
                f"but max_parents is {constraints.max_parents}."
            )
