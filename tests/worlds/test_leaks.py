"""Two scenarios that differ only after some time have to look the same until then, in every kind of observation."""

import json

import numpy as np
import pytest
from helpers import random_delivery

import muster
from muster.interop import DelivCoalEnv, DiscreteActionEnv, parallel_env
from muster.worlds.contract import Needs
from muster.worlds.rules import RANDOM

UNTIL = 29


def twins(seed, **settings):
    """In the second, all that comes after step `UNTIL` is different."""
    first = random_delivery(seed).model_dump(mode="json") | settings
    first["tasks"].append({"name": "last", "position": [1, 1], "amount": 1, "release": 30})
    second = json.loads(json.dumps(first)) | {"limit": 999}
    for task in (task for task in second["tasks"] if task["release"] > UNTIL):
        task |= {"position": [900, -70], "amount": 77, "release": 44, "needs": second["robots"][0]["skills"]}
    for robot in second["robots"]:
        begun = [[start, until + 20 * (until > UNTIL)] for start, until in robot["outages"] if start <= UNTIL]
        robot["outages"] = [*begun, [35, 90]]
    return first, second


def seen_until(world, time):
    turn, seen = world.reset(), []
    while len(turn.robot) and world.clock()[0] <= time:
        seen.append((turn.robot, *turn.observation))
        turn = world.step(RANDOM.act(world, turn))
    assert seen
    return seen


@pytest.mark.parametrize("settings", [{}, {"communication_range": 4}, {"radio": {"loss": 0.5, "sensing": 2}}])
@pytest.mark.parametrize("frame", ["map", "robot"])
def test_every_table_and_image_of_a_delivery(settings, frame):
    extras = {"reconfiguration": True, "utility": True, "images": {"layout": "full", "frame": frame}}
    needs = Needs(
        groups=tuple(muster.DeliveryWorld.groups), skills=tuple("abcde"), supervision=frame == "map", **extras
    )
    for seed in range(8):
        worlds = (
            muster.make_world(
                "delivery", scenarios=[muster.load_scenario(each)], needs=needs, reconfiguration="learned"
            )
            for each in twins(seed, **settings)
        )
        np.testing.assert_equal(*(seen_until(world, UNTIL) for world in worlds))


@pytest.mark.parametrize("wrapper", [DiscreteActionEnv, DelivCoalEnv])
@pytest.mark.parametrize("settings", [{}, {"radio": {"loss": 0.5}}])
def test_the_wrappers_for_other_runners(wrapper, settings, tmp_path):
    seen = []
    for number, scenario in enumerate(twins(3, **settings)):
        (file := tmp_path / f"{number}.json").write_text(json.dumps(scenario))
        env = wrapper({"scenarios": str(file)})
        steps = [env.reset(0)]
        for _ in range(UNTIL):
            observation, *_, active, _, available = env.step(available_last(steps[-1][-1]))
            steps.append((observation, active, available))
        seen.append(steps)
    np.testing.assert_equal(*seen)


def available_last(available):
    return available.shape[1] - 1 - available[:, ::-1].argmax(1)


def test_pettingzoo():
    first, second = (parallel_env("delivery", scenarios=[muster.load_scenario(each)]) for each in twins(3))
    np.testing.assert_equal(first.reset(seed=0)[0], second.reset(seed=0)[0])


def test_every_table_of_a_day():
    for day in muster.generate("schedule", family="live-day", count=4, env={"tasks": 30, "varied_share": 0.5}):
        other = day.model_dump(mode="json")
        noon = np.median([task.known_at for task in day.tasks if task.known_at])
        for task in (task for task in other["tasks"] if task.get("known_at", 0) > noon):
            task |= {"position": [500, 500], "duration": 1, "takes": 300, "prize": 9999, "needs": {}}
        for robot in other["robots"]:
            robot["outages"] = [span for span in robot.get("outages", []) if span[0] <= noon] or [[noon + 1, noon + 99]]
        worlds = (
            muster.make_world("schedule", scenarios=[each], reconfiguration="learned")
            for each in (day, muster.load_scenario(other))
        )
        np.testing.assert_equal(*(seen_until(world, noon) for world in worlds))
