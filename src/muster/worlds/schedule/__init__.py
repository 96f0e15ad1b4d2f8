"""The schedule world, in which each task needs its whole team at once, for its whole duration.

`world.py` chooses between two engines. The one in this folder builds routes where everything is known and only the
makespan counts: begin with `tables.py` and `kernel.py`, and see `engine.py` for how they meet the contract.
`columns.py`, `features.py` and `outlook.py` make a robot's observation, and `state.py` the critic's. The other engine,
in `day`, plays a day from event to event. `generator.py` has the families of both.
"""
