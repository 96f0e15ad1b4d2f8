"""Timed paths on a layout, in which no two robots break the rule of the road.

Begin with `paths.py`. It finds one robot's way around what the others have booked, by the kernels of `bookings.py` and
`intervals.py`. `routing.py` does that for each stop of a plan in turn, `clearing.py` moves idle robots out of the way,
and `polishing.py` improves the result. `joining.py` joins all this to the search that decides who does what.
"""
