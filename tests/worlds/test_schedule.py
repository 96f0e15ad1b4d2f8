import json

import numpy as np
import pytest
from helpers import assert_checker_agrees, random_schedule

import muster
from muster.problems.schedule.plan import SchedulePlan
from muster.worlds.rules import RANDOM

SITE = {
    "world": "schedule",
    "robots": [
        {"name": "lifter", "count": 2, "position": [0, 0], "speed": 1, "skills": {"lift": 1}},
        {"name": "welder", "position": [3, 0], "end": [3, 10], "speed": 2, "skills": {"weld": 1, "lift": 1}},
    ],
    "tasks": [
        {"name": "beam", "position": [3, 4], "needs": {"lift": 2}, "duration": 3},
        {"name": "joint", "position": [3, 6], "needs": {"weld": 1}, "duration": 2, "after": ["beam"]},
    ],
}


def check(routes, **fields):
    return muster.check(SITE | fields, SchedulePlan(routes=routes))


def test_metrics_worked_out_by_hand():
    """The beam runs from 5 to 8, and the joint from 9 to 11. The lifter and the welder are both done at 13."""
    routes = {"lifter-1": ["beam"], "welder": ["beam", "joint"]}
    assert check(routes).metrics == {
        "makespan": 13,
        "success": 1,
        "success_rate": 1,
        "time_cost": 7,
        "waiting_time": 1,
        "travel_dist": 20,
        "efficiency": (3 / 2 + 2) / 2,
        "cost": 13,
        "lateness": 0,
        "max_lateness": 0,
        "robots_used": 2,
        "changes": 0,
        "moves": 0,
        "duty": 13 + 10,
        "max_workload": 13,
        "overtime": 0,
        "response": 8 + 11,
    }
    late = check(routes, limit=10).metrics
    assert (late["success"], late["success_rate"]) == (0, 0.5)


def test_a_degree_of_longitude_at_sixty_north_is_half_that_at_the_equator():
    def travelled(latitude):
        robot, task = (
            {"name": "r", "position": [latitude, 179.5], "speed": 1},
            {"name": "t", "position": [latitude, -179.5], "duration": 0},
        )
        return muster.plan(
            {"world": "schedule", "coordinates": "latlon", "robots": [robot], "tasks": [task]}, "nearest"
        ).metrics["travel_dist"]

    assert (travelled(0), travelled(60)) == pytest.approx((2 * 111_195, 111_195), rel=1e-4)


@pytest.mark.parametrize(
    ("routes", "complaint"),
    [
        ({"lifter-1": ["beam"], "welder": ["joint"]}, "task 'beam' lacks 1 of 'lift'"),
        ({"lifter-1": ["beam"], "welder": ["joint", "beam"]}, "the route of 'welder' has 'joint' before 'beam'"),
        ({"lifter-1": ["beam", "beam"]}, "'beam' 2 times"),
        ({"lifter": ["beam"]}, "unknown robot 'lifter'"),
        ({"welder": ["bean"]}, "did you mean 'beam'"),
    ],
)
def test_the_checker_names_what_is_wrong(routes, complaint):
    assert complaint in check(routes).problems[0]


def test_the_checker_reproduces_the_published_plans(published):
    lines = (published / "schedule" / "ral-replays.jsonl").read_text().splitlines()
    assert len(lines) == 90
    for replay in map(json.loads, lines):
        verdict = muster.check(
            published / "schedule" / "ral" / f"{replay['scenario']}.json", SchedulePlan(routes=replay["routes"])
        )
        for metric in replay.keys() - {"scenario", "method", "routes"}:
            assert verdict.metrics[metric] == pytest.approx(replay[metric], abs=1e-9)


@pytest.mark.parametrize("max_open_tasks", [None, 1])
def test_the_kernel_agrees_with_the_checker_on_a_mixed_batch(max_open_tasks):
    scenarios = [random_schedule(seed) for seed in range(200)]
    methods = ["random", "nearest", "dispatch"]
    assert_checker_agrees(
        scenarios, muster.evaluate(methods, scenarios=scenarios, max_open_tasks=max_open_tasks, save_plans=True)
    )


@pytest.mark.parametrize("family", ["sa-bt-15-5-20", "sa-at-10-5-20", "ma-at-3..9-2..3-5..30"])
def test_random_play_always_finishes_and_its_rewards_add_up_to_the_makespan(family):
    world = muster.make_world("schedule", family=family, batch=300, max_open_tasks=3)
    turn, returns = world.reset(), 0
    while len(turn.episode):
        turn = world.step(RANDOM.act(world, turn))
        returns += turn.reward[:, 0]
        assert world.tables.episodes["half_filled"].max() <= 3
    assert world.metrics()["success"].all()
    np.testing.assert_allclose(returns, -world.metrics()["makespan"])


def crossing():
    robots = [{"name": skill, "position": [0, 0], "speed": 1, "skills": {skill: 1}} for skill in "ab"]
    tasks = [{"name": f"t{n}", "position": [n, 1], "duration": 1, "needs": {"a": 1, "b": 1}} for n in range(2)]
    return muster.make_world("schedule", scenarios={"world": "schedule", "robots": robots, "tasks": tasks})


def test_a_choice_that_would_deadlock_is_not_legal():
    world = crossing()
    assert world.reset().observation.legal.tolist() == [[True, True, True]]
    assert world.step([1]).observation.legal.tolist() == [[True, True, False]]


def test_when_all_have_passed_the_earliest_must_choose():
    world = crossing()
    world.reset()
    assert world.step([0]).robot[0] == 1
    turn = world.step([0])
    assert (turn.robot[0], turn.observation.legal[0, 0]) == (0, False)


def test_families_are_as_their_names_say():
    for each in muster.generate("schedule", family="sa-bt-15-5-20", count=5):
        assert [robot.skills for robot in each.robots] == [{f"s{n // 3}": 1} for n in range(15)]
        assert all(set(task.needs.values()) == {1} and task.duration < 5 for task in each.tasks)
    mixed = muster.generate("schedule", family="ma-at-8..9-4-3..5", count=40)
    assert {(len(each.robots), len(each.tasks)) for each in mixed} == {(r, t) for r in (8, 9) for t in (3, 4, 5)}
    assert all(len({tuple(robot.skills) for robot in each.robots}) == 4 for each in mixed)
    assert {need for each in mixed for task in each.tasks for need in task.needs.values()} == {1, 2}
