"""Tunes the weights of a world's `dispatch` rule by cross-entropy search, on training scenarios only.

python benchmarks/tune_dispatch.py delivery|schedule
"""

import importlib
import sys

import numpy as np

import muster
from muster.worlds.contract import Needs
from muster.worlds.rules import best, busy_rows, weighted_sum

GENERATIONS, CANDIDATES, ELITE = 60, 48, 10
# Settings, with the scenarios of a generation. Weights tuned on small fleets alone crowd large ones together.
FAMILIES = {
    "delivery": [({}, 24), ({"env": {"robots": 24, "tasks": 48}}, 3)],
    "schedule": [({}, 12), ({"family": "ma-at-10..20-3..5-20..40"}, 4)],
}


def costs(world, names, candidates, generation):
    """Plays all candidates on the same new scenarios. Goods left unsent count, so that failures differ."""
    scenarios = world.batch // CANDIDATES
    turn = world.reset(np.tile(np.arange(scenarios) + generation * scenarios, CANDIDATES))
    while len(turn.episode):
        weights = dict(zip(names, candidates[turn.episode // scenarios].T[:, :, None]))
        turn = world.step(best(weighted_sum(world, turn, weights), busy_rows(turn)))
    metrics = world.metrics()
    return (metrics["makespan"] + 10 * (100 - metrics.get("sent_percentage", 100))).reshape(CANDIDATES, -1).mean(1)


def main(name):
    rules, random = importlib.import_module(f"muster.worlds.{name}.rules"), np.random.default_rng(0)
    names, needs = list(rules.DISPATCH_WEIGHTS), Needs(groups=rules.DISPATCH.groups)
    worlds = [
        muster.make_world(name, batch=CANDIDATES * scenarios, needs=needs, **settings)
        for settings, scenarios in FAMILIES[name]
    ]
    mean, spread = np.zeros(len(names)), np.ones(len(names))
    for generation in range(GENERATIONS):
        candidates = random.normal(mean, spread, (CANDIDATES, len(mean)))
        cost = np.mean([costs(world, names, candidates, generation) for world in worlds], axis=0)
        elite = candidates[np.argsort(cost)[:ELITE]]
        mean = elite.mean(0)
        spread = elite.std(0) + 0.15 * (1 - generation / GENERATIONS)
        print(f"generation {generation}: mean cost {cost.mean():.1f}", flush=True)
    print(dict(zip(names, mean.round(2).tolist())))


if __name__ == "__main__":
    main(sys.argv[1])
