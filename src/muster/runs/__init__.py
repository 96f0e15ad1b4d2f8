"""Training configs, run folders and checkpoints.

Begin with `config.py`, which declares the settings of a run; those of the trainers are in `trainer_configs.py`, and
those of self-play in `league.py`. `folder.py` reads and writes a run folder, and `checkpoint.py` the files in it.
`guards.py` and `code_permission.py` decide whether a checkpoint may be used, and `shipped.py` finds the pretrained
ones.
"""
