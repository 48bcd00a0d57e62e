"""Count every column by the target's classes, in one pass over the rows or two.

One pass does when the target's values are its classes. Otherwise the first pass fixes the
target's bins. A second pass also serves the columns whose sketches ask for one.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from surebits.counting.codes import Codes, narrowed, one_state
from surebits.io.base import Batch
from surebits.schema.coders import Bins, Categories
from surebits.schema.encoding import Encoded, factorize
from surebits.schema.readings import Reading, approximations, target_reading
from surebits.schema.summary import Profile, Summary
from surebits.support.messages import plural
from surebits.support.threads import columns_work, thread_map
from surebits.table.dataset import Dataset, Roles, Rows

# With more values than this, numbers will probably be binned, so they are not tried as classes.
LIKELY_CLASSES = {"whole": 256, "number": 32, "date": 32, "duration": 32}


@dataclass(frozen=True)
class Survey:
    """What a scan found."""

    profiles: dict[str, Profile]
    target: Reading | None  # its states are the classes of every profile
    rows: float
    dropped: float  # rows without a target
    notes: list[str]
    encoded: dict[str, Encoded]  # where asked for, and all the rows were in one batch


class Plan(NamedTuple):
    """What one pass counts, in a form that can be sent to workers."""

    roles: Roles
    columns: Mapping[str, Summary]  # empty ones, to copy
    target: Summary | None  # likewise, until the classes are fixed
    classes: Categories | Bins | None
    in_memory: bool
    keep_codes: bool

    def start(self) -> "Census":
        return Census(self)


class Census:
    """A worker's running count for one pass."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.columns = {name: summary.fresh() for name, summary in plan.columns.items()}
        self.target = plan.target and plan.target.fresh()
        self.by_class = True  # until the target turns out to have too many values
        self.batches, self.dropped = 0, 0.0
        self.encoded: dict[str, Encoded] = {}

    def add(self, batch: Batch) -> None:
        rows = Rows(batch, self.plan.roles)
        self.dropped += rows.dropped
        if rows.target is not None and not len(rows.target):
            return
        classes = self._classes(rows)
        if not self.by_class and self.plan.in_memory:
            return

        def count(name: str) -> int:
            column = rows.column(name)
            if len(column):
                by = classes or _one_class(len(column))
                encoded = self.columns[name].add(
                    column, by, rows.row_weights, keep_codes=self.plan.keep_codes
                )
                if encoded and self.plan.keep_codes:
                    self.encoded[name] = encoded._replace(codes=narrowed(encoded.codes))
            return len(column)

        names = list(self.columns)
        size = len(classes.codes.array) if classes else count(names.pop())
        thread_map(count, names, columns_work(size, len(names)))
        self.batches += size > 0

    def _classes(self, rows: Rows) -> Encoded | None:
        if rows.target is None:
            return None
        if coder := self.plan.classes:
            return Encoded(Codes(coder.encode(rows.target), coder.states), np.arange(coder.states))
        assert self.target is not None
        constant = _one_class(len(rows.target))
        encoded = self.target.add(rows.target, constant, rows.row_weights)
        most = np.inf if self.target.categorical else LIKELY_CLASSES.get(self.target.kind, np.inf)
        if encoded and len((classes := factorize(encoded)).values) <= most:
            return classes
        # The columns are still counted, under any one class, to learn what the next pass needs.
        self.by_class = False
        return constant._replace(values=factorize(rows.target[:1]).values)

    def merge(self, other: "Census") -> None:
        for name, summary in self.columns.items():
            summary.merge(other.columns[name])
        if self.target and other.target:
            self.target.merge(other.target)
        self.by_class &= other.by_class
        self.batches += other.batches
        self.dropped += other.dropped
        self.encoded |= other.encoded


def _to_count_again(summaries: Mapping[str, Summary], stale: bool) -> dict[str, Summary]:
    """Empty summaries for the columns that need another pass; all do if the classes changed."""
    work = sum(summary.unsummed for summary in summaries.values()) * 20
    retries = thread_map(Summary.retry, list(summaries.values()), work)
    return {
        name: retry or summary.fresh()
        for (name, summary), retry in zip(summaries.items(), retries, strict=True)
        if retry or stale
    }


def _one_class(rows: int) -> Encoded:
    return Encoded(one_state(rows), np.zeros(1, np.int64))


def scan(dataset: Dataset, *, keep_codes: bool = False) -> Survey:
    """Count the dataset's columns. ``keep_codes`` saves encoding a lone batch a second time."""
    source, roles = dataset.source, dataset.roles

    def run(plan: Plan) -> Census:
        return source.fold(dataset.needed(plan.columns), plan.start)

    plan = Plan(
        roles,
        {name: Summary(name, name in dataset.categorical) for name in dataset.columns},
        None
        if roles.target is None
        else Summary(roles.target, roles.target in dataset.categorical),
        None,
        source.in_memory,
        keep_codes,
    )
    census = run(plan)
    summaries, dropped, target = census.columns, census.dropped, None
    notes = []
    if dropped:
        notes.append(f"Dropped {plural(dropped, 'row')} with no value for {roles.target!r}.")
    counted = census.target or summaries[dataset.columns[0]]
    if not counted.rows:
        raise ValueError(
            f"There are no rows with a value for {roles.target!r}."
            if dropped
            else "There are no rows to count."
        )

    stale = False
    if census.target:
        while finer := counted.retry():
            counted = run(plan._replace(columns={}, target=finer)).target or counted
        target = target_reading(counted.profile(), counted.rows, dataset.bins)
        stale = not census.by_class or isinstance(target.coder, Bins)
        plan = plan._replace(target=None, classes=target.coder)
    while again := _to_count_again(summaries, stale):
        census = run(plan._replace(columns=again))
        summaries, stale = summaries | census.columns, False

    profiles = {name: summary.profile() for name, summary in summaries.items()}
    notes += [note for name in profiles for note in approximations(name, profiles[name])]
    encoded = census.encoded if census.batches == 1 else {}
    return Survey(profiles, target, counted.rows, dropped, [*source.notes(), *notes], encoded)
