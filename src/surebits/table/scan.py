"""The first pass over the rows, which finds how each column may be read.

If the target has few values, it also counts every column by them, and a ranking needs no other
pass. Only columns whose sketches ask for it are counted again.
"""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from surebits.counting.codes import narrowed, one_state
from surebits.io.base import Batch
from surebits.io.memory import MemorySource
from surebits.schema.classifier import classify, spells_dates
from surebits.schema.coders import Categories, Coder, unlike
from surebits.schema.encoding import Encoded, factorize
from surebits.schema.fields import MAX_CLASSES, Field
from surebits.schema.identifiers import runs_without_gaps
from surebits.schema.oddities import oddity_notes
from surebits.schema.summary import EXACT_STATES, Profile, Summary
from surebits.schema.values import Values, order_of, pick
from surebits.support.lazy import Lazy
from surebits.support.messages import plural, quoted
from surebits.support.threads import columns_work, thread_map
from surebits.table.dataset import Dataset
from surebits.table.head import Head, head_rows
from surebits.table.notes import order_notes, sampling_notes
from surebits.table.rows import CountedRows, DataChangedError, Roles, checked_codes
from surebits.table.wide import Wide, cut_together

# A target with more values than this is binned first, and the columns are counted afterwards.
FEW_CLASSES = {"whole": 256, "number": 32, "duration": 32, "date": 0}
HELD_CELLS = 2**22  # a source that is one batch of at most so many is not read again


@dataclass(frozen=True)
class Survey:
    """What a scan found."""

    dataset: Dataset  # for later passes
    fields: Mapping[str, Field]
    profiles: Mapping[str, Profile]
    target: Field | None
    classes: Values | None  # the target's values, if the readings' cells are counted by them
    rows: float
    dropped: float  # rows without a target
    notes: list[str]
    encoded: dict[str, Encoded]  # the whole table's codes or buckets, for the next pass to use up
    target_profile: Profile | None = None
    wide: Wide | None = None  # the columns that were cut together


class Plan(NamedTuple):
    """What one pass counts, in a form that can be sent to workers."""

    roles: Roles
    columns: Mapping[str, Summary]  # empty ones, to copy
    target: Summary | None
    by_class: bool
    in_memory: bool = True
    keep_codes: bool = False
    bins: Coder | None = None  # of a target with many values, once they are known
    head: int = 0  # how many of the first rows to keep

    def start(self) -> "Summaries":
        return Summaries(self)


class Summaries:
    """A worker's running count for one pass."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.by_class = plan, plan.by_class
        self.columns = {name: summary.fresh() for name, summary in plan.columns.items()}
        self.target = plan.target and plan.target.fresh()
        self.batches, self.dropped = 0, 0.0
        self.held: Batch = {}  # the first batch and its codes, in case it is the only one
        self.encoded: dict[str, Encoded] = {}
        self.head = Head(plan.head)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"held": {}, "encoded": {}}  # workers send counts, and no rows

    def add_numbered(self, batch: Batch, part: int) -> None:
        self.add(self.head.watch(batch, part) if self.plan.head else batch)

    def add(self, batch: Batch) -> None:
        plan, first = self.plan, not self.batches
        self.batches, self.held, self.encoded = self.batches + 1, {}, {}
        if first and self.columns and not plan.in_memory:
            name = next(iter(batch))
            batch = ChainMap({name: batch[name]}, batch)  # type: ignore[arg-type]
            if len(batch[name]) * len(batch) <= HELD_CELLS:
                batch = self.held = dict(batch)
        rows = CountedRows(batch, plan.roles)
        self.dropped += rows.dropped
        if rows.target is not None and not len(rows.target):
            return
        classes = self._classes(rows)
        again = plan.keep_codes or (classes is not None and not self.by_class)
        keep = again and first and (plan.in_memory or bool(self.held))

        def count(name: str) -> int:
            if length := len(column := rows.column(name)):
                by = classes or _one_class(length)
                encoded = self.columns[name].add(column, by, rows.row_weights, keep_codes=keep)
                if encoded and keep:
                    self.encoded[name] = encoded._replace(codes=narrowed(encoded.codes))
            return length

        names = list(self.columns)
        size = len(classes.codes.array) if classes else count(names.pop())
        thread_map(count, names, columns_work(size, len(names)))

    def _classes(self, rows: CountedRows) -> Encoded | None:
        if rows.target is not None and (bins := self.plan.bins):
            return Encoded(checked_codes(bins, bins.encode(rows.target)), np.arange(bins.states))
        if rows.target is None or self.target is None:
            return None
        constant = _one_class(len(rows.target))
        encoded = self.target.add(rows.target, constant, rows.row_weights)
        most = np.inf if self.target.categorical else FEW_CLASSES.get(self.target.kind, np.inf)
        if self.by_class and encoded and len((classes := factorize(encoded)).values) <= most:
            return classes
        self.by_class = False  # any one class will do, of the kind that earlier batches had
        return constant._replace(values=factorize(rows.target[:1]).values)

    def merge(self, other: "Summaries") -> None:
        for name, summary in self.columns.items():
            summary.merge(other.columns[name])
        if self.target and other.target:
            self.target.merge(other.target)
        self.head.merge(other.head)
        self.by_class &= other.by_class
        self.batches += other.batches
        self.dropped += other.dropped
        self.held, self.encoded = self.held or other.held, self.encoded or other.encoded


def _one_class(rows: int) -> Encoded:
    return Encoded(one_state(rows), np.zeros(1, np.int64))


def scan(
    dataset: Dataset, *, keep_codes: bool = False, unlimited: bool = False, identify: bool = True
) -> Survey:
    """Count and classify the dataset's columns.

    ``keep_codes`` saves the next pass from encoding a lone batch again. ``unlimited`` never
    samples categories. Without ``identify``, codes are read as they are and in no other way.
    """
    if len(dataset.targets) > 1:
        dataset = _with_joint_target(dataset)
    source, roles = dataset.source, dataset.roles

    def summary(name: str) -> Summary:
        return Summary(name, name in dataset.categorical, unlimited)

    def run(plan: Plan) -> Summaries:
        return dataset.source.fold(dataset.needed(plan.columns), plan.start)

    wide = cut_together(dataset)
    together = wide.block.places if wide else {}
    columns = {name: summary(name) for name in dataset.columns if name not in together}
    target = None if roles.target is None else summary(roles.target)
    head = 0 if source.in_memory or roles.related or not columns else head_rows(len(columns))
    first = run(Plan(roles, columns, target, True, source.in_memory, keep_codes, head=head))
    summaries, target, dropped = first.columns, first.target, first.dropped
    if not (rows := (target or next(iter(summaries.values()))).rows):
        why = f"with a value for {quoted(roles.target)}" if dropped else "to count"
        raise ValueError(f"There are no rows {why}.")
    if first.batches == 1 and first.held:
        dataset = replace(dataset, source=MemorySource(first.held))
    elif head and first.head.close():
        dataset = replace(dataset, kept_head=first.head)

    def again(
        columns: Mapping[str, Summary], target: Summary | None, bins: Coder | None
    ) -> Summaries:
        later = run(Plan(roles, columns, None if bins else target, first.by_class, bins=bins))
        counted = (later.target or next(iter(later.columns.values()))).rows
        if not np.isclose(counted, rows, 1e-9) or later.by_class != first.by_class:
            raise DataChangedError
        return later

    field = classes = bins = target_profile = None
    retries = _retries(summaries)
    if target:
        while finer := target.retry():
            target = again({}, finer, None).target or target
        field = _target_field(dataset, target.name, profile := target.profile(), rows)
        target_profile = profile
        if first.by_class and profile.exact:
            classes = pick(profile.exact.values, order_of(profile.exact.values))
        elif retries and not field.calendar:  # one pass then serves the sketches and the target
            bins = (field.values or field.main).coder
            classes = bins.values if isinstance(bins, Categories) else _one_of_each(bins)
            retries = {name: retries.get(name) or summaries[name].fresh() for name in summaries}
    encoded = first.encoded if first.batches == 1 else {}
    while retries:
        encoded = {n: own for n, own in encoded.items() if n not in retries or summaries[n].exact}
        summaries = summaries | again(retries, target, bins).columns
        retries = _retries(summaries)

    profiles = {name: summary.profile() for name, summary in summaries.items()}
    every = profiles | ({target.name: profile} if target else {})
    free = every.keys() - roles.overrides.as_text - roles.overrides.dates
    if dates := {name for name in free if spells_dates(every[name])}:
        overrides = roles.overrides._replace(dates=roles.overrides.dates | dates)
        dataset = replace(dataset, roles=roles._replace(overrides=overrides))
        return scan(dataset, keep_codes=keep_codes, unlimited=unlimited, identify=identify)
    fields = _fields(dataset, profiles, rows, identify)
    notes = [*source.notes()]
    if dropped:
        notes.append(f"Dropped {plural(dropped, 'row')} with no value for {quoted(roles.target)}.")
    notes += sampling_notes(profiles)
    for name in (name for name in every if name not in roles.overrides.as_text):
        notes += oddity_notes(name, every[name])
    if identify:
        notes += order_notes(
            dataset,
            [
                n
                for n, f in fields.items()
                if not f.identifier
                and n not in dataset.numeric
                and runs_without_gaps(profiles[n], rows)
            ],
        )
    survey = Survey(
        dataset, fields, profiles, field, classes, rows, dropped, notes, encoded, target_profile
    )
    return _with_block(survey, wide) if wide else survey


def _with_block(survey: Survey, wide: Wide) -> Survey:
    """A column of the block gets its field, or its profile, only if that is asked for."""
    rows, names = wide.rows, survey.dataset.columns
    classes = _one_class(wide.block.codes.shape[1])
    if survey.classes is not None and rows.target is not None:
        classes = factorize(rows.target)

    def profile(name: str) -> Profile:
        summary = Summary(name, categorical=False)
        summary.add(rows.column(name), classes, rows.row_weights)
        return summary.profile()

    fields = Lazy(names, partial(wide.block.field, classes=classes.codes), survey.fields)
    return replace(survey, fields=fields, profiles=Lazy(names, profile, survey.profiles), wide=wide)


def _with_joint_target(dataset: Dataset) -> Dataset:
    """A pass over the target's columns alone fixes the states that they are joined by."""
    roles = dataset.roles
    apart = replace(dataset, columns=dataset.targets, targets=[], roles=roles._replace(target=None))
    survey = scan(apart, identify=False)
    parts = tuple((name, field.classes.coder) for name, field in survey.fields.items())
    name, roles = unlike(str(roles.target), dataset.source.names), survey.dataset.roles
    return replace(dataset, targets=[], roles=roles._replace(target=name, parts=parts))


def _one_of_each(bins: Any) -> np.ndarray:
    """A value in each bin."""
    edges = bins.edges
    below = np.nextafter(edges[:1], -np.inf) if edges.dtype.kind == "f" else edges[:1] - 1
    return np.append(below, edges) if len(edges) else np.zeros(1, edges.dtype)


def _retries(summaries: Mapping[str, Summary]) -> dict[str, Summary]:
    """Empty summaries for the columns that need another pass."""
    work = sum(summary.unsummed for summary in summaries.values()) * 20
    retries = thread_map(Summary.retry, list(summaries.values()), work)
    return {name: retry for name, retry in zip(summaries, retries, strict=True) if retry}


def _fields(
    dataset: Dataset, profiles: Mapping[str, Profile], rows: float, identify: bool
) -> dict[str, Field]:
    names, lines = list(profiles), (p.exact or p.buckets for p in profiles.values())
    work = sum(columns_work(len(line.cells.x), 1) for line in lines if line)
    fields = thread_map(lambda n: _classified(dataset, n, profiles[n], rows, identify), names, work)
    return dict(zip(names, fields, strict=True))


def _classified(
    dataset: Dataset, name: str, profile: Profile, rows: float, identify: bool
) -> Field:
    numeric = name in dataset.numeric and profile.kind != "text"
    if name in dataset.numeric and name in dataset.named and profile.distinct and not numeric:
        raise ValueError(f"Column {quoted(name)} holds text, so it cannot be numeric.")
    return classify(name, profile, rows, dataset.bins, numeric=numeric, identify=identify)


def _target_field(dataset: Dataset, name: str, profile: Profile, rows: float) -> Field:
    """A target is never an identifier, and its states are in order of value."""
    field = _classified(dataset, name, profile, rows, identify=True)
    if field.identifier and field.order:
        field = replace(field, values=None, pooled=None, identifier=False)
    if field.order:
        return replace(field, values=None, sample=None) if field.distinct > MAX_CLASSES else field
    if field.sample or field.values is None:
        raise ValueError(f"The target has more than {EXACT_STATES:,} classes, which is the limit.")
    return replace(field, values=field.values.in_order(), identifier=False)
