"""The learners, which find a graph from data."""
