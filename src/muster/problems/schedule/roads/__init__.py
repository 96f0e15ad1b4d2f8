"""Travel times and distances on real roads, from a routing server.

Begin with `server.py`, which is what users write. `protocols.py` talks to OSRM and Valhalla, `store.py` caches their
answers on disk, and `ways.py` puts the three together. `upkeep.py` keeps the cache fresh and complete.
"""
