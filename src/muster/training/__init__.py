"""The trainers, and the loop that runs them.

Begin with `train.py`, which sets up a run, and `loop.py`, which keeps the budget, validates and saves. `trainer.py` has
the base class of `mappo.py`, `reinforce.py` and `qmix.py`. These collect experience by `rollout.py`, `episodes.py` and
`replay.py` respectively. `losses.py` has the returns and losses as pure functions, `learner.py` the optimiser, and
`presets.py` the default settings for each world and policy.
"""
