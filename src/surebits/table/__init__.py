"""A source with its roles, the passes over it, and the coded table that they give."""
