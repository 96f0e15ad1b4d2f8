"""Chargers and depots: the choice of a route's calls, and the booking of plugs and docks.

Begin with `supplying`, which is all that the search sees. `table` has the stations, `calls` a route's visits to them,
and `choosing` picks those visits.
"""
