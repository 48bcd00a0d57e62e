"""A table's columns as axes."""

from dataclasses import replace

from surebits.pairs.grids import GRIDS, Axis
from surebits.schema.classifier import equal_bins
from surebits.schema.coders import Bins
from surebits.schema.fields import Field, Reading
from surebits.table.dataset import Dataset
from surebits.table.scan import Survey, scan
from surebits.table.table import Table, read_table
from surebits.table.wide import cut_together

BINS = GRIDS[-1][0]


def read_axes(dataset: Dataset) -> tuple[Survey, Table, list[Axis]]:
    """Each way to read each column but identifiers. The table holds the target."""
    wide = (
        dataset.bins == "auto"
        and len(dataset.targets) == 1
        and cut_together(replace(dataset, bins=BINS))
    )
    cut, axes = {}, []
    if wide:
        cut = {name: wide.block.field(name, None) for name in wide.block.places}
        axes = [Axis(field.main, wide.block.column(name)) for name, field in cut.items()]
    rest = [name for name in dataset.columns if name not in cut]
    survey = scan(replace(dataset, columns=rest), keep_codes=True)
    assert survey.target is not None
    readings = [own for field in survey.fields.values() for own in _readings(field, survey)]
    table = read_table(survey, [*readings, survey.target.main])
    axes += [Axis(reading, table[reading]) for reading in readings]
    return replace(survey, fields={**survey.fields, **cut}), table, axes


def _readings(field: Field, survey: Survey) -> list[Reading]:
    """Numbers get a power of two of bins, so that coarser grids cut at the median and quartiles."""
    if field.identifier:
        return []
    main = field.main
    if isinstance(main.coder, Bins) and survey.dataset.bins == "auto":
        main = equal_bins(field.name, survey.profiles[field.name], BINS)
    return [main, *field.alternatives] if field.order else [main]
