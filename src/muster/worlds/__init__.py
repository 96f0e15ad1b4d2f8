"""The simulators, and the contract through which methods and trainers use them.

Begin with `contract.py`, which has the data that passes between a world and a method, and then `world.py`, the base
class. `source.py` and `benchmark.py` say where episodes come from. The built-in worlds are in `delivery`, `schedule`
and `grid`, and `markets` has the auction baselines that the first two share.

The compiled kernels use the same few names throughout. `index` is an episode's place in the batch, `slot` is a robot's
place in its episode, and `me` is the slot of the robot that decides. A `row` is a row of the observation's `tasks`
table, and so an action.
"""
