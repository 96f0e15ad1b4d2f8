"""The schedule problem: teams of robots do tasks of given durations. All of it is plain Python.

Begin with `entries.py` and `scenario.py`, which are what users write, and `plan.py` and `visits.py`, which are what
planners return. `checker.py` validates a plan: `history.py` splits it at `now`, `legs.py` cuts its routes into legs,
and `timetable.py` works out their times and metrics. Each constraint and each cost is a module in `rules/`.

`atlas.py` answers all questions about travel, with `travel.py`, `lanes/` and `roads/`. `day/` keeps the state of a day
that is under way. `itinerary.py` and `timeline.py` turn a plan into what people read and see.
"""
