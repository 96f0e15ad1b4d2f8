"""The dispatcher of a delivery fleet, which sends its whole state each time."""
