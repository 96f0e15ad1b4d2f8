"""A tabu search for job shops: nobody travels, each task takes one robot, and only the makespan counts.

Begin with `tabu`. `graph` has a plan with its longest paths, and `moves` the ways of changing it.
"""
