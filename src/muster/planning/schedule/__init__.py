"""Planners for the schedule world: search, an exact solver, and a lower bound."""
