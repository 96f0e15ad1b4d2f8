"""Tunes the weights of delivery's `dispatch` rule by cross-entropy search, on training scenarios only."""

import numpy as np

from muster.worlds.contract import Needs
from muster.worlds.delivery.generator import DeliveryFamily
from muster.worlds.delivery.rules import DISPATCH, DISPATCH_WEIGHTS, dispatch
from muster.worlds.delivery.world import DeliveryWorld
from muster.worlds.world import Source

GENERATIONS, CANDIDATES, ELITE = 60, 48, 10
# (robots, tasks, scenarios). Weights tuned on small fleets alone send large ones to the same few sites.
SIZES = [(8, 16, 24), (24, 48, 3)]


def costs(world, candidates, generation):
    """Plays all candidates on the same new scenarios. Goods left unsent count, so that failures differ."""
    scenarios = world.batch // CANDIDATES
    turn = world.reset(np.tile(np.arange(scenarios) + generation * scenarios, CANDIDATES))
    while len(turn.episode):
        columns = candidates[turn.episode // scenarios].T[:, :, None]
        turn = world.step(dispatch(world, turn, dict(zip(DISPATCH_WEIGHTS, columns))))
    metrics = world.metrics()
    return (metrics["makespan"] + 10 * (100 - metrics["sent_percentage"])).reshape(CANDIDATES, -1).mean(1)


def main():
    random = np.random.default_rng(0)
    worlds = [
        DeliveryWorld(
            Source(DeliveryFamily(robots=robots, tasks=tasks)),
            CANDIDATES * scenarios,
            Needs(groups=DISPATCH.groups),
        )
        for robots, tasks, scenarios in SIZES
    ]
    mean, spread = np.zeros(len(DISPATCH_WEIGHTS)), np.ones(len(DISPATCH_WEIGHTS))
    for generation in range(GENERATIONS):
        candidates = random.normal(mean, spread, (CANDIDATES, len(mean)))
        cost = np.mean([costs(world, candidates, generation) for world in worlds], axis=0)
        elite = candidates[np.argsort(cost)[:ELITE]]
        mean = elite.mean(0)
        spread = elite.std(0) + 0.15 * (1 - generation / GENERATIONS)
        print(f"generation {generation}: mean cost {cost.mean():.0f}", flush=True)
    print(dict(zip(DISPATCH_WEIGHTS, mean.round(2).tolist())))


if __name__ == "__main__":
    main()
