"""Robots that drive on a layout of lanes, and block each other.

Begin with `layout.py`, which is what users write, and `road_rule.py`, which says what robots may not share.
`network.py` has the shortest ways, and `driving.py` reads the times of a plan from its paths.
"""
