"""The delivery world, in which a mixed fleet carries goods from depots to sites.

Begin with `scenario.py`, which has the scenario and the plan, and `checker.py`, which has the rules. `timeline.py`,
`stops.py` and `itinerary.py` replay a plan for people. For a fleet with a radio, `radio.py` has the settings, `wire.py`
the format of a message, `readings.py` an agent's input and output, and `field.py` a world to try agents in.
"""
