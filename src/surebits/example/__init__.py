"""Small synthetic tables to try things on. No real customer is in them."""

import atexit
from contextlib import ExitStack
from functools import cache
from importlib.resources import as_file, files
from pathlib import Path

from surebits.support.messages import check_choice

TARGET = "churned"
TARGETS = {"customers": TARGET, "bills": "paid_late"}


@cache
def path(name: str = "customers") -> Path:
    """A CSV file of made-up rows: 3,000 tidy ``"customers"``, or 3,000 messy ``"bills"``.

    >>> path().name
    'synthetic_customers.csv'
    """
    check_choice("name", name, tuple(TARGETS))
    copies = ExitStack()  # a package in a zip file needs one
    atexit.register(copies.close)
    return copies.enter_context(as_file(files(__name__) / f"synthetic_{name}.csv"))
