"""The search of the delivery world.

A plan is a list of meetings. Each is a task, a team that covers its needs, and what each member loads on the way.
Robots attend their meetings in the order of the list, so no plan can deadlock.

Begin with `search.py`, which builds a first list (`first.py`) and improves it by simulated annealing (`annealing.py`)
with the moves of `changes.py` and `teams.py`. `problem.py` and `agenda.py` hold the data. `simulating.py` and `legs.py`
simulate a list, and `orders.py` turns the best one into the robots' decisions.
"""
