"""The rules and cost terms as the search sees them, with one module for each, named as in `problems/schedule/rules`.

A typical module has a `Struct` of arrays, which its `of` builds from a `Roster`, and kernels that admit or price a
change. `hooks.py`, `costs.py` and `pricing.py` in the folder above call those. Begin with `ranges.py`, a simple limit,
and `overtime.py`, a simple cost.

Some names recur. `settled` is what history has already fixed, `counts` says whether a term matters at all, and `narrow`
tightens time windows. `twin_keys` gives each robot a key, and only robots with equal keys can be twins. In array
shapes, T is the number of tasks and R that of robots.
"""
