"""Live dispatch: a fleet reports what has happened, and each robot is told where to go next.

A *line* is one request, with a time and some events. Begin with `dispatcher.py`, which answers the lines of a schedule.
It puts their events into the ledger (`intake.py`), asks one of the `deciders` for each robot's next stop, writes the
line to disk (`journal.py`), and publishes the result (`snapshot.py`, `alerts.py`). `lines.py` describes the JSON.

`served.py` adapts the dispatcher to `muster serve`, and `simulated.py` makes it the method `replan`. `traffic` adds
paths on a layout. `deliveries` is the separate dispatcher of a delivery fleet.
"""
