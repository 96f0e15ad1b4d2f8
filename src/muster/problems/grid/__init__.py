"""The grid world of GyMRT2A, in which a task of level k is collected when k robots push it in the same step.

Begin with `scenario.py`, which has the scenario and the plan. `checker.py` has the rules, and `timeline.py` replays a
plan for pictures.
"""
