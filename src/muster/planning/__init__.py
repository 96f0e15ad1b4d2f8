"""The planners, which compute a whole plan for a scenario without running a simulator.

`schedule/` plans routes and times for the schedule world, `traffic/` turns such a plan into collision-free paths on a
layout, and `delivery/` plans the delivery world. Begin with what they share: `budget.py` limits the time of a run,
`chains.py` runs annealing chains on threads, `score.py` compares plans, and `skills.py` has helpers for skill tables.
"""
