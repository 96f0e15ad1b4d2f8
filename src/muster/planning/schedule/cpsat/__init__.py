"""The planner `exact`: a model for CP-SAT, with a circuit for each robot.

The solver works in whole numbers. Everything is rounded so that it allows more, never less: its bound is then true.

Begin with `exact.py`, which runs the search and then the solver. `model.py` puts the model together from the tasks'
variables (`variables.py`), each robot's circuit (`tour.py`) and the rules (`rules.py`). `clock.py` rounds the times.
"""
