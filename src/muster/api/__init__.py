"""The Python API: one function for each command, which only wires together the layers below.

A function's signature and docstring are also the flags and the help of its command. The functions import what they need
when they are called, so that `--help` is instant.

Begin with `plans.py` (`plan`, `check`, `show`). `runs.py` trains, and `experiments.py` compares methods. `live.py`,
`serving.py` and `simulating.py` run the dispatcher, whose classes are in `live_day.py` and `live_deliveries.py`.
"""
