"""Training speed and peak memory, and where the time goes. Any arguments are those of `muster train`.

python benchmarks/training.py --world delivery --updates 60
"""

import functools
import resource
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import muster
from muster.cli.app import run
from muster.policies.policy import Policy
from muster.training.learner import Learner
from muster.worlds.world import World

seconds = Counter()


def time_calls(owner, method, label):
    original = getattr(owner, method)

    @functools.wraps(original)
    def timed(self, *arguments):
        began = time.perf_counter()
        result = original(self, *arguments)
        seconds[label.format(self)] += time.perf_counter() - began
        return result

    setattr(owner, method, timed)


def main(flags):
    time_calls(World, "step", "world: dynamics and observations")
    time_calls(World, "state", "world: central state")
    time_calls(Policy, "get_actions", "choosing actions")
    time_calls(Policy, "get_values", "valuing states")
    time_calls(Learner, "step", "updating the {0.name}")
    with tempfile.TemporaryDirectory() as folder:
        if status := run(["train", *flags, "--validation.episodes=1", "--validation.times=1", "--output", folder]):
            sys.exit(status)
        last = muster.Run(Path(folder)).metrics[-1]
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{last['decisions'] / last['seconds']:,.0f} decisions/s, peak memory {memory:.0f} MB")
    for label, spent in seconds.most_common():
        print(f"{spent / last['seconds']:5.0%} {label}")


if __name__ == "__main__":
    main(sys.argv[1:])
