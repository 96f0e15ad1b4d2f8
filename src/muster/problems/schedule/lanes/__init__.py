"""Robots that drive on a layout of lanes, and block each other.

Begin with `layout.py`, which is what users write, and `road_rule.py`, which says what robots may not share.
`network.py` finds the quickest ways, and `driving.py` reads the times of a plan from its paths. `requirements.py`
validates a scenario against its layout, `checks.py` checks a plan's paths, and `parking.py` says where robots stand.
"""
