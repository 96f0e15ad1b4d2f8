"""Chargers and depots: the choice of a route's calls, and the booking of plugs and docks.

Begin with `supplying.py`, which is all that the search sees. `table.py` has the stations, and `calls.py` a route's
visits to them. `label_search.py` picks those visits by a search over labels (`labels.py`), around the times that other
robots have booked (`bookings.py`).
"""
