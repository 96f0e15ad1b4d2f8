"""Noisy travel, and a communication range."""

import numpy as np
import pytest
from helpers import random_delivery

import muster
from muster.worlds.contract import Images, Needs
from muster.worlds.rules import RANDOM

EVERYTHING = Needs(
    groups=("raw", "physics", "resource", "transition", "rivals"), reconfiguration=True, utility=True, images=Images()
)


@pytest.mark.parametrize("seed", range(8))
def test_the_checker_replays_noisy_travel(seed):
    noisy = random_delivery(seed).model_copy(update={"travel_noise": 0.8, "noise_seed": 2**32 - 1 - seed})
    plan = muster.plan(noisy, "random")
    assert muster.check(noisy, plan).metrics == pytest.approx(plan.metrics)


def test_a_pace_lasts_a_spell_and_is_even_about_the_speed():
    far = {"name": "far", "position": [10**6, 0], "amount": 1}
    robots = [{"name": "van", "count": 400, "position": [0, 0], "speed": 2, "capacity": 1}]
    scenario = {"world": "delivery", "travel_noise": 0.5, "robots": robots, "tasks": [far]}
    scenario["depots"] = [{"name": "depot", "position": [0, 0]}]
    world = muster.make_world(
        "delivery", scenarios=scenario, needs=Needs(), reconfiguration="every_step", order="simultaneous"
    )
    world.reset()
    places = [world.step(np.full(400, 2)) and world.tables.robots["x"][0].copy() for _ in range(26)]
    steps = np.diff(places, axis=0, prepend=0)
    np.testing.assert_allclose(steps[24], steps[0])
    assert abs(np.corrcoef(steps[25], steps[0])[0, 1]) < 0.2
    assert np.quantile(steps[0], [0, 0.5, 1]) == pytest.approx([1, 2, 3], abs=0.15)


@pytest.mark.parametrize("family", ["standard", "contested"])
def test_robots_out_of_range_leave_no_trace_in_an_observation(family):
    world = muster.make_world("delivery", batch=16, needs=EVERYTHING, family=family, env={"communication_range": 25})
    turn = world.reset()
    for _ in range(40):
        turn = world.step(RANDOM.act(world, turn))
    robots, me = world.tables.robots, world.tables.robots[turn.episode, turn.robot][:, None]
    hidden = np.hypot(robots["x"] - me["x"], robots["y"] - me["y"]) > 25
    assert 0.2 < hidden.mean() < 0.9
    np.testing.assert_array_equal(turn.observation.others_mask.sum(1), (~hidden).sum(1) - 1)
    robots["x"][hidden] += 1000
    robots["target"][hidden], robots["load"][hidden], robots["changes_seen"][hidden] = 5, 1.5, 10**6
    world.tables.fleets["changes"] += 9
    for name, before, after in zip(
        muster.Observation._fields, turn.observation, world.observe(turn.episode, turn.robot)
    ):
        np.testing.assert_array_equal(before, after, err_msg=name)


def test_drawn_scenarios_keep_their_conditions_and_methods_that_would_cheat_refuse():
    first, second = muster.generate(
        "delivery", count=2, env={"travel_noise": 0.5, "communication_range": 30, "limit": 60}
    )
    assert (first.travel_noise, first.communication_range) == (0.5, 30)
    assert first.noise_seed != second.noise_seed
    assert muster.plan(first).method == "pretrained"
    for method, field in (("search", "travel_noise"), ("lookahead", "communication_range")):
        with pytest.raises(muster.InputError, match=f"cannot honour.*`{field}`"):
            muster.plan(first, method)
    world = muster.make_world("delivery", scenarios=first)
    world.reset()
    assert world.fork([0], foresight=False).tables.episodes["travel_noise"] == 0
