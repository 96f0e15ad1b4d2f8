"""Timed, collision-free paths for the robots on a layout.

Begin with `paths.py`. It finds one robot's way around what the others have booked, using the kernels of `bookings.py`
and `intervals.py`. `routing.py` does that for each stop of a plan in turn, `floor.py` and `clearing.py` park idle
robots and move them out of the way, and `polishing.py` improves the result. `path_planner.py` writes the paths into a
plan, and `planning_loop.py` alternates all this with the search that decides who does what.
"""
