"""Trainers, and the pure functions that they call."""
