"""Plumbing that every layer may use: threads, progress, messages and output files."""
