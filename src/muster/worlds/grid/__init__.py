"""Robots that see only a few cells collect tasks that take several of them to push (GyMRT2A)."""
