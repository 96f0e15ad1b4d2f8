"""Runs a delivery method on a real fleet.

Begin with `dispatcher.py`, which gets the fleet's whole state in each call. `fleet.py` defines and checks that state,
`state_tables.py` turns it into the simulator's tables, and `lines.py` reads it as JSON. `agent.py` stands apart: it
runs on one robot of a fleet with a radio.
"""
