"""The files that networks and graphs are saved in."""
