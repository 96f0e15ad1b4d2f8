"""Tunes the weights of a rule by cross-entropy search, on training scenarios only.

python benchmarks/tune_rules.py delivery|schedule|days dispatch|auction|cbba|hungarian
python benchmarks/tune_rules.py radio dispatch|auction|cbba|hungarian|bundles     # deliveries under blackouts
"""

import importlib
import sys
from functools import partial

import numpy as np

import muster
from muster.worlds.contract import Needs
from muster.worlds.delivery import rules as deliveries
from muster.worlds.delivery.radio.rules import clear_bundles
from muster.worlds.markets.market import Weights
from muster.worlds.markets.rules import MECHANISMS, by_mechanism, clear_market
from muster.worlds.rules import best, busy_rows, weighted_sum
from muster.worlds.schedule.day import columns as day_columns, rules as day_rules

# Generations, candidates and the elite. The three rivals have the same effort, and the same start.
DISPATCH_EFFORT, RIVAL_EFFORT = (60, 48, 10), (25, 24, 6)
FIRST_BID = Weights(
    arrival=-4, wait=0, delay=-1, closes=3, remaining=-3, completes=1, joins=1, brings=4, finishes=2, duration=-1
)
# Settings, with the scenarios of a generation. Weights tuned on small fleets alone crowd large ones together.
FAMILIES = {
    "delivery": [({}, 24), ({"env": {"robots": 24, "tasks": 48}}, 3)],
    "schedule": [({}, 12), ({"family": "ma-at-10..20-3..5-20..40"}, 4)],
}
RIVAL_FAMILIES = {"delivery": [({"env": {"limit": 1500}}, 24)], "schedule": FAMILIES["schedule"]}
BLACKOUTS, RADIO_EFFORT = [({"env": {"limit": 1500, "radio": {"blackout_share": 0.5}}}, 24)], (25, 24, 6)
DAYS, DAY_EFFORT = [({"family": "live-day"}, 10)], (20, 20, 5)
FIRST_BID_ON_DAYS = Weights(-2, -1, 0, 0.5, 0, 0, 1, 0, 0, -0.5, worth=1.5, slack=-0.2)
FIRST_DISPATCH_ON_DAYS = {"is_current": 0.5, "travel": -1, "wait": -1, "members": 2, "brings": 1, "team_rate": 3}


def costs(world, act, candidates, generation):
    """Plays all candidates on the same new scenarios. Goods left unsent count, so that failures differ."""
    scenarios = world.batch // len(candidates)
    turn = world.reset(np.tile(np.arange(scenarios) + generation * scenarios, len(candidates)))
    while len(turn.episode):
        turn = world.step(act(candidates[turn.episode // scenarios], world, turn))
    metrics = world.metrics()
    cost = metrics.get("cost", metrics["makespan"]) + 10 * (100 - metrics.get("sent_percentage", 100))
    return cost.reshape(len(candidates), -1).mean(1)


def tune(name, act, needs, mean, effort, families):
    (generations, count, best_few), random, spread = effort, np.random.default_rng(0), np.ones(len(mean))
    worlds = [muster.make_world(name, batch=count * size, needs=needs, **settings) for settings, size in families]
    for generation in range(generations):
        candidates = random.normal(mean, spread, (count, len(mean)))
        cost = np.mean([costs(world, act, candidates, generation) for world in worlds], axis=0)
        elite = candidates[np.argsort(cost)[:best_few]]
        mean, spread = elite.mean(0), elite.std(0) + 0.15 * (1 - generation / generations)
        print(f"generation {generation}: mean cost {cost.mean():.1f}", flush=True)
    return mean.round(2).tolist()


def tune_for_days(rule):
    if rule != "dispatch":
        act, first = partial(clear_market, rule), np.array(FIRST_BID_ON_DAYS)
        return Weights(*tune("schedule", act, Needs(), first, DAY_EFFORT, DAYS))
    names, needs = list(day_rules.DISPATCH_WEIGHTS), Needs(groups=tuple(day_columns.GROUPS))

    def dispatch(weights, world, turn):
        return day_rules.choose(world, turn, weighted_sum(world, turn, dict(zip(names, weights.T[:, :, None]))))

    first = np.array([FIRST_DISPATCH_ON_DAYS.get(name, 0.0) for name in names])
    return dict(zip(names, tune("schedule", dispatch, needs, first, DAY_EFFORT, DAYS)))


def dispatch_by(names, weights, world, turn):
    return best(weighted_sum(world, turn, dict(zip(names, weights.T[:, :, None]))), busy_rows(turn))


def tune_for_a_radio(rule):
    """From the weights that are best without one."""
    if rule == "dispatch":
        names, first = zip(*deliveries.DISPATCH_WEIGHTS.items())
        needs = Needs(groups=deliveries.DISPATCH.groups)
        return dict(
            zip(names, tune("delivery", partial(dispatch_by, names), needs, np.array(first), RADIO_EFFORT, BLACKOUTS))
        )
    plain = dict(zip(MECHANISMS, by_mechanism(deliveries.BID_WEIGHTS)))
    act, needs = (clear_bundles, Needs(notes="bids")) if rule == "bundles" else (partial(clear_market, rule), Needs())
    return Weights(*tune("delivery", act, needs, np.array(plain.get(rule, plain["cbba"])), RADIO_EFFORT, BLACKOUTS))


def main(name, rule):
    if name == "radio":
        print(tune_for_a_radio(rule))
        return
    if name == "days":
        print(tune_for_days(rule))
        return
    if rule != "dispatch":
        act, needs = partial(clear_market, rule), Needs()
        print(Weights(*tune(name, act, needs, np.array(FIRST_BID), RIVAL_EFFORT, RIVAL_FAMILIES[name])))
        return
    rules = importlib.import_module(f"muster.worlds.{name}.rules")
    names, needs = list(rules.DISPATCH_WEIGHTS), Needs(groups=rules.DISPATCH.groups)
    print(
        dict(
            zip(
                names,
                tune(name, partial(dispatch_by, names), needs, np.zeros(len(names)), DISPATCH_EFFORT, FAMILIES[name]),
            )
        )
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
