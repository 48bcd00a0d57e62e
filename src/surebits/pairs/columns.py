"""A table's columns as axes."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from surebits._kernels.coding.ranks import BUCKETS, near_ranks
from surebits._kernels.compiler import readonly
from surebits.counting.cells import occupied
from surebits.counting.codes import Codes
from surebits.io.columns import Column, with_gaps_inline
from surebits.pairs.grids import GRIDS, Axis
from surebits.schema.classifier import equal_bins
from surebits.schema.coders import Bins
from surebits.schema.fields import Field, Reading
from surebits.schema.oddities import HEAVY_SHARE, MAX_CODES
from surebits.schema.summary import EXACT_NUMBERS, only_binned
from surebits.support.threads import columns_work, thread_map
from surebits.table.dataset import Dataset
from surebits.table.rows import CountedRows
from surebits.table.scan import Survey, scan
from surebits.table.table import Table, read_table

BINS = GRIDS[-1][0]
FEWEST_CUT = 1000  # fewer numbers are sorted as quickly
SAMPLED = 256  # numbers, which show where most of the others lie


def read_axes(dataset: Dataset) -> tuple[Survey, Table, list[Axis]]:
    """Each way to read each column but identifiers. The table holds the target."""
    axes = _measurements(dataset)
    cut = {axis.reading.name: axis.reading for axis in axes}
    rest = [name for name in dataset.columns if name not in cut]
    survey = scan(replace(dataset, columns=rest), keep_codes=True)
    assert survey.target is not None
    readings = [own for field in survey.fields.values() for own in _readings(field, survey)]
    table = read_table(survey, [*readings, survey.target.main])
    fields = {name: Field(name, "number", int(r.masses.sum()), r) for name, r in cut.items()}
    axes += [Axis(reading, table[reading]) for reading in readings]
    return replace(survey, fields={**survey.fields, **fields}), table, axes


def _readings(field: Field, survey: Survey) -> list[Reading]:
    """Numbers get a power of two of bins, so that coarser grids cut at the median and quartiles."""
    if field.identifier:
        return []
    main = field.main
    if isinstance(main.coder, Bins) and survey.dataset.bins == "auto":
        main = equal_bins(field.name, survey.profiles[field.name], BINS)
    return [main, *field.alternatives] if field.order else [main]


def _measurements(dataset: Dataset) -> list[Axis]:
    """The columns that need no scan, which would take longer to sort them than pairs take."""
    source, roles = dataset.source, dataset.roles
    plain = dataset.bins == "auto" and len(dataset.targets) == 1 and len(roles.columns) == 1
    if not (plain and source.in_memory):
        return []
    batch = next(iter(source.parts(dataset.needed(dataset.columns)))).load()
    if (length := len(batch[dataset.targets[0]])) > EXACT_NUMBERS:
        return []
    rows = CountedRows(batch, roles)
    names = [name for name in dataset.columns if name not in dataset.categorical]
    found = thread_map(lambda n: _cut(n, rows.column(n)), names, columns_work(length, len(names)))
    return [axis for axis in found if axis]


def _cut(name: str, column: Column) -> Axis | None:
    """Fractions in the bins of `equal_bins`, unless ties would move a cut or call for a note."""
    column = with_gaps_inline(column)
    if not isinstance(column, np.ndarray) or column.dtype.kind != "f":
        return None
    sample = column[:: len(column) // SAMPLED + 1].astype(np.float64)
    sample = np.sort(sample[np.abs(sample) < 1e300])
    if len(sample) < BINS or np.diff(sample).min() < 1e-300:
        return None
    values = readonly(column.astype(np.float64, copy=False))
    gaps, span = np.count_nonzero(np.isnan(values)), sample[-2] - sample[1]
    if len(values) - gaps < FEWEST_CUT or only_binned(values) is None:
        return None
    bounds, ranks = _probes(len(values) - gaps)
    near = near_ranks(values, sample[1], BUCKETS / span, places := ranks.copy())
    probed = np.sort(near)[places]
    if (probed[1:] == probed[:-1]).any():
        return None
    coder = Bins(probed[ranks.searchsorted(bounds[1:-1])] + 0.0, bool(gaps))
    sizes = np.diff(bounds, append=len(values))[None, : coder.states].astype(np.float64)
    reading = Reading(name, coder, occupied(sizes, 1), ordered=True)
    return Axis(reading, Codes(coder.encode(values), coder.states))


@lru_cache(64)
def _probes(count: int) -> tuple[np.ndarray, np.ndarray]:
    """The ranks that bound the bins, and those whose values must all differ.

    These lie around each cut, and so close together at both ends that they meet any code for a gap.
    """
    bounds = np.ceil(count * np.arange(BINS + 1) / BINS - 0.5).astype(np.int64)
    ends = np.arange(2 * MAX_CODES + 1) * int(count * HEAVY_SHARE / 2)
    cuts = bounds[1:-1]
    return bounds, np.unique(np.concatenate([ends, cuts - 1, cuts, cuts + 1, count - 1 - ends]))
