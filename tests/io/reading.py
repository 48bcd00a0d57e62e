"""What a source holds, as Python values."""

from datetime import date

import numpy as np

from surebits.io import open_source

CLEAN = "name,size,day\nann,1.5,2024-01-31\nbo b,-2000.25,2024-02-01\ncy,,2023-12-25\n"
TABLE = {
    "name": ["ann", "bo b", "cy"],
    "size": [1.5, -2000.25, None],
    "day": [date(2024, 1, 31), date(2024, 2, 1), date(2023, 12, 25)],
}


def contents(data, **options):
    source = open_source(data, **options)
    table = {name: [] for name in source.names}
    for part in source.parts(source.names):
        for name, column in part.load().items():
            values = column.tolist() if isinstance(column, np.ndarray) else column.to_pylist()
            table[name] += [None if value != value else value for value in values]
    return table, " ".join(source.notes())
