"""What a source holds, as Python values."""

import numpy as np

from surebits.io import open_source


def contents(data, **options):
    source = open_source(data, **options)
    table = {name: [] for name in source.names}
    for part in source.parts(source.names):
        for name, column in part.load().items():
            values = column.tolist() if isinstance(column, np.ndarray) else column.to_pylist()
            table[name] += [None if value != value else value for value in values]
    return table, " ".join(source.notes())
