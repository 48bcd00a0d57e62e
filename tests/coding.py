"""A whole table in its plain readings, for tests of the passes."""

from surebits.table.dataset import open_dataset
from surebits.table.scan import scan
from surebits.table.table import read_table


def plain_table(data, **options):
    """The table, and the reading of each column and then of the target."""
    survey = scan(open_dataset(data, **options), keep_codes=True)
    fields = [*survey.fields.values(), *filter(None, [survey.target])]
    readings = [field.plain.in_order() for field in fields]
    return read_table(survey, readings), readings
