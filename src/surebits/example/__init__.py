"""A small synthetic table to try things on. No real customer is in it."""

from pathlib import Path

TARGET = "churned"


def path() -> Path:
    """The CSV file of 3,000 made-up customers.

    >>> path().name
    'synthetic_customers.csv'
    """
    return Path(__file__).with_name("synthetic_customers.csv")
