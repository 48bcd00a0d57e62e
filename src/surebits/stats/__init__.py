"""Information, its corrections and its p-values, written once for every job."""
