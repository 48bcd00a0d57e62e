"""Kinds of column, their codes, and mergeable counts of their values."""
