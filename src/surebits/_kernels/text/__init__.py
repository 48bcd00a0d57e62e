"""Fields, numbers and words in bytes of text."""
