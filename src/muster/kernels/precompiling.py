"""Compiles kernels on several cores.

Numba compiles one kernel at a time, so helper processes compile the others and save them in the cache.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from numba.core import event

from muster.kernels.cache import PACKAGES
from muster.progress import progress_bar

WarmUp = Callable[[], None]  # a module-level function that calls some kernels on a tiny input


def run_warm_ups(warm_ups: Sequence[WarmUp]) -> None:
    """Runs all warm-ups in this process. If one needs compiling, helpers compile those after it meanwhile."""
    for number, warm_up in enumerate(warm_ups):
        helpers = _Helpers(warm_ups[number + 1 :])
        try:
            with event.install_listener("numba:compile", helpers):
                warm_up()
            for process in helpers.processes:
                process.wait()
        finally:
            for process in helpers.processes:
                process.kill()


def compile_in_subprocesses(warm_ups: Sequence[WarmUp], cores: int, environment: Mapping[str, str] = {}) -> None:
    """Runs each warm-up in a process of its own, `cores` at a time."""

    def run(warm_up: WarmUp) -> None:
        command, variables = _command(warm_up), {**os.environ, **environment}
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, env=variables)
        if done.returncode:
            raise ChildProcessError(f"compiling failed in {warm_up.__name__}:\n{done.stderr}")

    with ThreadPoolExecutor(cores) as pool, progress_bar("compiling") as report:
        for count, _ in enumerate(pool.map(run, warm_ups), 1):
            report(count / len(warm_ups), "")


def _command(warm_up: WarmUp) -> list[str]:
    code = f"import sys; sys.path[0] = sys.argv[1]; from {warm_up.__module__} import {warm_up.__name__} as f; f()"
    return [sys.executable, *(["-B"] if sys.dont_write_bytecode else []), "-c", code, str(PACKAGES)]


class _Helpers(event.Listener):
    """A listener that starts a helper process for each waiting warm-up as soon as Numba begins to compile."""

    def __init__(self, warm_ups: Sequence[WarmUp]) -> None:
        self.waiting = list(warm_ups)
        self.processes: list[subprocess.Popen[bytes]] = []

    def on_start(self, _: Any) -> None:
        """Starts the helpers silently. What one fails to save is compiled in this process, which shows any error."""
        silent = subprocess.DEVNULL
        while self.waiting:
            command = _command(self.waiting.pop())
            self.processes.append(subprocess.Popen(command, stdin=silent, stdout=silent, stderr=silent))

    def on_end(self, _: Any) -> None:
        pass
