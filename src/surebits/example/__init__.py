"""A small synthetic table to try things on. No real customer is in it."""

import atexit
from contextlib import ExitStack
from functools import cache
from importlib.resources import as_file, files
from pathlib import Path

TARGET = "churned"


@cache
def path() -> Path:
    """The CSV file of 3,000 made-up customers.

    >>> path().name
    'synthetic_customers.csv'
    """
    copies = ExitStack()  # a package in a zip file needs one
    atexit.register(copies.close)
    return copies.enter_context(as_file(files(__name__) / "synthetic_customers.csv"))
