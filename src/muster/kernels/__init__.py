"""The tools that all Numba kernels share.

Begin with `compiled.py`, which has the decorators and small helpers such as random numbers, and `structs.py`, which
hands a kernel many arrays through one pointer. `sets.py` and `streams.py` have index sets and random keys.

The other files save compile time. `linking.py` and `apart.py` decide how kernels are put together, `cache.py`,
`fingerprint.py` and `portable.py` keep machine code on disk, and `precompiling.py` compiles on several cores.
`report.py` shows the progress, and `clock.py` keeps compiling out of the budgets.
"""
