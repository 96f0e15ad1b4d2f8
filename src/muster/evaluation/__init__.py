"""Plays any methods on the same scenarios, and compares the results.

Begin with `evaluate.py`, whose `Testbed` runs an evaluation, and `results.py`, which holds and saves the outcome.
`statistics.py` has the intervals and tests, and `unfinished_work.py` decides how to compare methods that leave work
undone. For two competing fleets, `contest.py` plays a round robin and `ratings.py` rates the methods.
"""
