"""Plays any method on any scenarios, and compares the results."""
