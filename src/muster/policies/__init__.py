"""The neural networks. They read tables of robots and tasks, and know no world's rules.

Begin with `policy.py`, whose `Policy` joins an actor (`actor.py`) and a critic (`critic.py`). The body of an actor is a
`Network` (`network.py`). The default is `hatt.py`, and the others are `gat.py`, `cfm.py`, `flat.py` and `unet.py`.
`config.py` has their settings.

In shapes, D counts decisions, T the rows of the task table, N robots, B episodes, and P the entries of a packed list.
"""
