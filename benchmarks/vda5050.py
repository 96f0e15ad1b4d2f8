"""Shifts of virtual robots under `muster serve --broker`, judged by a watcher on the broker. `.ci/run` installs both.

MUSTER_DATA=... python benchmarks/vda5050.py calm [ROBOTS MOVES SPEED SEED]        # beside `muster simulate`
MUSTER_DATA=... python benchmarks/vda5050.py troubled [ROBOTS MOVES SPEED SEED]    # kills, lost messages and changes
MUSTER_DATA=... python benchmarks/vda5050.py latency [ROBOTS SECONDS SPEED]        # with the default search
"""

import os
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from broker_rig import in_their_own_aisles, shift
from driven_shift import DrivenShift

import muster

SEARCH = 0.05  # seconds for a line, where the day runs many times as fast


def report(outcome):
    watcher = outcome.watcher
    invalid = watcher.against_the_schemas(Path(os.environ["MUSTER_DATA"], "vda5050"))
    print(f"{outcome.seconds:.0f} s on the clock, faults: {outcome.faults or 'none'}")
    print(f"{watcher.done.total()} actions, {watcher.done['startCharging']} of them charges")
    print(f"the lowest battery had {watcher.lowest_charge:.1f}%; troubles: {dict(Counter(outcome.troubles))}")
    print(f"{len(watcher.sent)} messages were sent, of which {len(invalid)} fail their schema")
    for kind, waits in watcher.waits.items():
        median, high, most = 1000 * np.percentile(waits, [50, 99, 100])
        print(f"state to {kind}, {len(waits)} times: {median:.0f} ms, p99 {high:.0f} ms, at most {most:.0f} ms")


def calm(folder, robots=10, moves=200, speed=20, seed=0):
    """The simulated fleet has the true speeds."""
    day = DrivenShift(folder, robots, moves, speed, seed, ("--seconds", SEARCH))
    report(outcome := day.run())
    for robot, virtual in zip(day.scenario["robots"], day.fleet):
        robot["speed"] = virtual["speed"]
    simulated = muster.simulate(day.scenario, seconds=SEARCH)
    lasts = max(simulated.done.values()) + day.scenario["tasks"][-1]["duration"]
    print(f"moves an hour: {3600 * moves / outcome.seconds:.0f}, simulated {3600 * moves / lasts:.0f}")


def troubled(folder, robots=10, moves=200, speed=20, seed=0):
    report(DrivenShift(folder, robots, moves, speed, seed, ("--seconds", SEARCH)).run(trouble_every=5))


def latency(folder, robots=50, seconds=120, speed=1):
    for name, plant in (("own aisles", in_their_own_aisles), ("shared aisles", shift)):
        print(f"In {name}:")
        (folder / name).mkdir()
        day = DrivenShift(folder / name, robots, 4 * robots, speed, plant=plant(robots, 4 * robots))
        report(day.run(most_seconds=seconds, may_end_early=True))


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        globals()[sys.argv[1]](Path(temporary), *map(int, sys.argv[2:]))
