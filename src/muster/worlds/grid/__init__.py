"""The grid world (GyMRT2A), in which robots that see only a few cells collect tasks that several must push.

Begin with `tables.py` for the arrays and `kernel.py` for one step, in which `controller.py` turns each target into a
move. `world.py` puts them behind the contract. `images.py` draws what a robot sees, `features.py` derives its tables
from that image, and `state.py` makes the critic's view. `auction.py` is the baseline PCFA.
"""
