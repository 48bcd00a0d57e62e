"""What each column holds, the ways in which it may be read, and the coders that do so."""
