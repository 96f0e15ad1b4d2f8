"""In `plan` and in the dispatcher, no method stalls while work can be done, or sends a robot that adds nothing."""

import io
import json

import numpy as np
import pytest
from helpers import CASES, dispatched, random_delivery

import muster
from muster.dispatch.deliveries.lines import answers

DEFAULTS = CASES / "defaults"
METHODS = ["random", "nearest", "dispatch", "pretrained"]


def answered(name, method):
    lines = io.BytesIO((DEFAULTS / f"{name}.jsonl").read_bytes())
    return [json.loads(line) for line in answers(muster.Dispatcher(method), lines)]


def odd_fleet(seed, **changes):
    """With time enough for its slowest robot to do it all."""
    return muster.load_scenario(random_delivery(seed).model_dump() | {"limit": 20_000} | changes)


@pytest.mark.parametrize("method", [*METHODS[1:], "lookahead"])
def test_the_dispatcher_on_the_cases(method):
    [herd] = answered("herd", method)
    assert sorted(herd["targets"].values(), key=str) == [None] * 4 + ["parcel"]
    assert answered("stall", method)[0]["targets"]["r0"] == "d1"
    [faulty] = answered("null-position", method)
    assert (faulty["targets"], list(faulty["unservable"])) == ({"mule": "gate", "b": None}, ["b"])


@pytest.mark.parametrize("method", [*METHODS, "lookahead", "search"])
@pytest.mark.parametrize("name", ["stall-rule", "stall-policy"])
def test_plans_of_the_cases_deliver_all(name, method):
    assert muster.plan(DEFAULTS / f"{name}.yaml", method, seconds=0.2).success


@pytest.mark.parametrize("method", METHODS)
def test_every_plan_of_an_odd_fleet_finishes(method):
    assert [seed for seed in range(60) if not muster.plan(odd_fleet(seed), method).success] == []


@pytest.mark.parametrize("method", METHODS)
def test_the_dispatcher_finishes_with_an_odd_fleet(method):
    assert [seed for seed in range(8) if dispatched(odd_fleet(seed), method) == 20_000] == []


def test_an_evaluation_supervises_every_method_or_none():
    scenarios = [odd_fleet(seed) for seed in range(100)]
    scenarios += [odd_fleet(seed, communication_range=3, travel_noise=0.5) for seed in range(100, 130)]
    for order in ("in_turn", "simultaneous"):
        for result in muster.evaluate(
            ["nearest", "dispatch"], scenarios=scenarios, order=order, supervised=True
        ).results:
            assert result.episodes["success"].all(), (order, result.method)
    assert not muster.evaluate("pretrained", scenarios=DEFAULTS / "stall-policy.yaml").results[0].mean("success")
    assert (
        muster.evaluate("pretrained", scenarios=DEFAULTS / "stall-policy.yaml", supervised=True)
        .results[0]
        .mean("success")
    )


@pytest.mark.parametrize("method", METHODS)
def test_each_robot_that_is_sent_adds_goods_a_skill_or_speed(method):
    sent = 0
    for seed in range(40):
        scenario, random = odd_fleet(seed), np.random.default_rng(seed)
        fields = {"name", "position", "speed", "capacity", "skills"}
        robots = [
            muster.RobotState(**each.model_dump(include=fields), load=each.capacity * random.integers(2))
            for each in scenario.robots
        ]
        tasks = [muster.TaskState(**each.model_dump(exclude={"release"})) for each in scenario.tasks]
        depots = [muster.DepotState(name=each.name, position=each.position) for each in scenario.depots]
        targets = muster.Dispatcher(method).decide(muster.FleetState(time=0, robots=robots, tasks=tasks, depots=depots))
        for task in tasks:
            team = [robot for robot in robots if targets[robot.name] == task.name]
            for robot in (robot for robot in team if robot.position != task.position):
                sent += 1
                assert worth(task, team) > worth(task, [each for each in team if each is not robot]), (seed, robot)
    assert sent > 40


def worth(task, team):
    """What of the task's needs a team meets, and then how soon."""
    travel = {robot.name: np.hypot(*np.subtract(robot.position, task.position)) / robot.speed for robot in team}
    met, ready = 0, 0
    for skill, need in [(None, task.amount), *task.needs.items()]:
        level = 0
        for robot in sorted(team, key=lambda robot: travel[robot.name]):
            if level < need - 1e-9 and (more := robot.skills.get(skill, 0) if skill else robot.load):
                level += more
                ready = max(ready, travel[robot.name]) if level >= need - 1e-9 else ready
        met += min(level, need)
    return round(met, 7), -ready


def test_skills_match_in_any_letter_case_and_names_cannot_command_the_terminal(capsys):
    van = muster.RobotState(name="van", position=(0, 0), speed=1, capacity=1, load=1, skills={"Lift": 1})
    tasks = [
        muster.TaskState(name="beam", position=(1, 0), amount=1, needs={"LIFT": 1}),
        muster.TaskState(name="\x1b[2J\x9b\n", position=(1, 0), amount=1, needs={"fly": 1}),
    ]
    state = muster.FleetState(time=0, robots=[van], tasks=tasks, depots=[muster.DepotState(name="d", position=(0, 0))])
    assert muster.Dispatcher("dispatch").decide(state) == {"van": "beam"}
    assert capsys.readouterr().err.removesuffix("\n").isprintable()
