"""The planners of the schedule world: several searches, an exact solver, and a lower bound.

A scenario and its history become a `Roster` (`roster.py`) and then a `Problem` of arrays (`problem.py`, `instance.py`).
`stages.py` searches it and returns a `Draft` (`draft.py`), which `translation.py` turns into the routes of a plan.
`reasons.py` explains the tasks that are left out. Begin with `problem.py` and `stages.py`.

`search/` is the general ruin-and-recreate search. It works on the linked routes of `routes.py`, and reaches the modules
in `rules/` through `hooks.py`, `costs.py` and `pricing.py`. `stations/` chooses visits to chargers and depots.
`ordering/`, `tours/` and `shop/` are faster searches for special cases, and `cpsat/` is the exact solver.
"""
