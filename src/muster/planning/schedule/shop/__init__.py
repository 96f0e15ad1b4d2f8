"""A tabu search for job shops: nobody travels, each task takes one robot, and only the makespan counts.

Begin with `tabu.py`. `graph.py` has a plan with its longest paths, and `moves.py` the ways of changing it.
"""
