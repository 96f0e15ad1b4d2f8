"""A faster search for plain routing: each task takes one robot, and only travel, robots and prizes cost.

A route is a row of an array here, since no route waits for another. Begin with `touring.py`, which says when this
search is used and runs its stages. `annealing.py` has its loop, `ruin_recreate.py` the ruin and the recreation,
`inserting.py` the cheapest place in a route, and `model.py` the arrays.
"""
