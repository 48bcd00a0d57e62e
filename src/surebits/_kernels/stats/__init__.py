"""Information, its corrections and its p-values, from counts."""
