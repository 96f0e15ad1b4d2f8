"""Compiles kernels on several cores. Numba compiles one at a time, so helpers do the others and save them."""

import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from numba.core import event

from muster.kernels.cache import PACKAGES
from muster.progress import progress_bar

Rehearsal = Callable[[], None]  # a function of a module, which calls some kernels on a tiny input


def side_by_side(rehearsals: Sequence[Rehearsal]) -> None:
    """Runs them all here. If one turns out to need compiling, helpers compile those after it meanwhile."""
    for number, rehearse in enumerate(rehearsals):
        helpers = _Helpers(rehearsals[number + 1 :])
        try:
            with event.install_listener("numba:compile", helpers):
                rehearse()
            for process in helpers.processes:
                process.wait()
        finally:
            for process in helpers.processes:
                process.kill()


def in_helpers(rehearsals: Sequence[Rehearsal], cores: int, environment: Mapping[str, str] = {}) -> None:
    """Runs each in a process of its own, so many at a time."""

    def run(rehearsal: Rehearsal) -> None:
        command, variables = _command(rehearsal), {**os.environ, **environment}
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, env=variables)
        if done.returncode:
            raise ChildProcessError(f"compiling failed in {rehearsal.__name__}:\n{done.stderr}")

    with ThreadPoolExecutor(cores) as pool, progress_bar("compiling") as report:
        for count, _ in enumerate(pool.map(run, rehearsals), 1):
            report(count / len(rehearsals), "")


def _command(rehearsal: Rehearsal) -> list[str]:
    code = f"import sys; sys.path[0] = sys.argv[1]; from {rehearsal.__module__} import {rehearsal.__name__} as f; f()"
    return [sys.executable, *(["-B"] if sys.dont_write_bytecode else []), "-c", code, str(PACKAGES)]


class _Helpers(event.Listener):
    def __init__(self, rehearsals: Sequence[Rehearsal]) -> None:
        self.waiting = list(rehearsals)
        self.processes: list[subprocess.Popen[bytes]] = []

    def on_start(self, _: Any) -> None:
        """They say nothing. What one fails to save is compiled here, with any error shown."""
        silent = subprocess.DEVNULL
        while self.waiting:
            command = _command(self.waiting.pop())
            self.processes.append(subprocess.Popen(command, stdin=silent, stdout=silent, stderr=silent))

    def on_end(self, _: Any) -> None:
        pass
