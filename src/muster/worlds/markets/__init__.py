"""The baselines that allocate tasks by bids: `auction`, `cbba` and `hungarian`.

They know nothing of any world. For each decision a world fills in a `Market`, and the mechanism returns the deciding
robot's row. Begin with `market.py`, which defines the market and the bid. `auction.py`, `cbba.py` and `hungarian.py`
are the mechanisms, and `rules.py` wraps them as rules.
"""
