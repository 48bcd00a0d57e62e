"""Values become codes."""
