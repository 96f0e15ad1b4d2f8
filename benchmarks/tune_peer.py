"""Tunes PyVRP on validation days, one setting at a time: `python benchmarks/tune_peer.py TASKS SECONDS DAYS`.

With `windows` for TASKS, the days are so many of each kind in `lookalikes.py`.
"""

import sys

import numpy as np
from lookalikes import KINDS, lookalike
from peer import Settings, solve_with_pyvrp

import muster

START = Settings(max_penalty=20, history_length=30, max_perturbations=5)
TRIED = {
    "max_penalty": (5, 10, 50, 200),
    "history_length": (10, 100),
    "max_perturbations": (2, 10),
    "num_neighbours": (25, 100),
    "solutions_between_updates": (100,),
    "weight_wait_time": (0.0, 1.0),
}


def mean_cost(days, seconds, settings):
    """A plan that breaks a rule counts as infinitely dear."""
    verdicts = [muster.check(day, solve_with_pyvrp(day, seconds, 0, settings)) for day in days]
    cost = np.mean([verdict.metrics.get("cost", np.inf) for verdict in verdicts])
    print(f"{cost:.1f} {settings}", flush=True)
    return cost


def main(tasks, seconds, count):
    if tasks == "windows":
        days = [lookalike(kind, seed) for kind in KINDS for seed in range(int(count))]
    else:
        env = {"tasks": int(tasks), "solo": True}
        days = muster.generate("schedule", family="field-day", count=int(count), split="validation", env=env)
    best, least = START, mean_cost(days, float(seconds), START)
    for name, values in TRIED.items():
        for settings in [best._replace(**{name: value}) for value in values]:
            if (cost := mean_cost(days, float(seconds), settings)) < least:
                best, least = settings, cost
    print(f"Best: {best}")


if __name__ == "__main__":
    main(*sys.argv[1:])
