"""The deciders, which choose the next stop of each robot of a schedule.

Begin with `outlook.py`, which defines what a decider gets and returns. `replanner.py` decides by searching anew, and
`turns.py` by asking a rule or a policy.

Before a search, `margins.py` adjusts the robots to their readings, and `caution.py` says how far to hedge. After it,
`directions.py` turns routes into next stops, and `idling.py` and `parking.py` look after idle robots. `bookings.py`
keeps track of the chargers' plugs.
"""
