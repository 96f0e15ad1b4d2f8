"""The problems that Muster solves, in plain Python: each world's scenario, plan, checker and timeline.

Begin with `scenario.py` and `plan.py`, which hold what all worlds share, and with `kinds.py`, which lists the worlds.
`delivery/`, `schedule/` and `grid/` have one world each, and `reading/` loads their files. `measured.py` and `units.py`
say what a scenario's numbers stand for. `itinerary.py` and `timeline.py` are the forms from which reports are made.
"""
