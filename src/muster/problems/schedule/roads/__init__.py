"""Times and distances on real roads.

`server.py` is what users write, `protocols.py` speaks to OSRM and Valhalla, `store.py` keeps their answers, and
`ways.py` puts the three together.
"""
