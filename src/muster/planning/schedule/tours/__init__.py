"""A faster search for plain routing: each task takes one robot, and only travel, robots and prizes cost.

Begin with `touring`. A route is a row of an array here, since no route waits for another.
"""
