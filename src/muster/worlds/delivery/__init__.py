"""The delivery world, in which a mixed fleet carries goods from depots to sites that need a team.

Begin with `tables.py` for the arrays, `kernel.py` for one step, and `events.py` for who decides when. `world.py` puts
them behind the contract. `columns.py`, `features.py` and `images.py` make a robot's observation, and `state.py` the
critic's. `generator.py` draws scenarios, `rules.py` and `market.py` serve the baselines, and `supervision.py` prevents
stalls. The folder `radio` adds limited communication.
"""
