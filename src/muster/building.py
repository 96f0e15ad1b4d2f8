"""Compiles every kernel into the package, for any common processor. `setup.py` and `make setup` run it."""

from muster.api import warm_ups
from muster.kernels import portable
from muster.kernels.precompiling import compile_in_subprocesses
from muster.methods.options import all_cores

if __name__ == "__main__" and portable.runs_here():
    compile_in_subprocesses([*warm_ups.FOR_PLANNING, *warm_ups.FOR_RESEARCH], all_cores(), portable.ENVIRONMENT)
