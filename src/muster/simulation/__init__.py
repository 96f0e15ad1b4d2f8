"""A simulated fleet that follows a dispatcher's orders and misbehaves. It shares no code with the dispatcher's state.

Begin with `rehearsal.py`, which plays a whole day. `fleet.py` moves the robots (`robot.py`, or `lanes.py` on a layout)
and starts the tasks (`floor.py`), and `radio.py` carries the reports. `misbehaviour.py` has the settings, from which
`future.py` draws the day's surprises. `judge.py` checks each answer against the truth. `overruling.py` lets people on
the service's board change that truth.
"""
