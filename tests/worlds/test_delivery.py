import json

import numpy as np
import pytest
from helpers import STANDARD, assert_checker_agrees, assert_same_arrays, random_delivery

import muster
from muster.problems.delivery.scenario import DeliveryPlan
from muster.worlds.contract import Needs
from muster.worlds.delivery.world import DeliveryWorld
from muster.worlds.rules import RANDOM

REPLAYS = [json.loads(line) for line in (STANDARD.parent / "standard-replays.jsonl").read_text().splitlines()]
EVERYTHING = Needs(groups=("raw", "physics", "resource", "transition"), reconfiguration=True, utility=True)


def scenario(robots=({},), tasks=({},), **fields):
    robot = {"position": [0, 0], "speed": 2, "capacity": 2}
    return muster.load_scenario(
        {
            "world": "delivery",
            "limit": 40,
            "depots": [{"name": "depot", "position": [0, 0]}],
            "robots": [robot | {"name": f"r{n}"} | own for n, own in enumerate(robots)],
            "tasks": [{"name": f"t{n}", "position": [3, 4], "amount": 3} | own for n, own in enumerate(tasks)],
        }
        | fields
    )


def check(problem, *decisions):
    return muster.check(problem, DeliveryPlan(decisions=decisions))


@pytest.mark.parametrize("replay", REPLAYS, ids=lambda replay: replay["scenario"])
def test_kernel_and_checker_reproduce_the_replays(replay):
    problem = muster.load_scenario(STANDARD / f"{replay['scenario']}.json")
    rows = {None: 0} | {target.name: row for row, target in enumerate([*problem.depots, *problem.tasks], 1)}
    choices = {(step, robot): rows[target] for step, robot, target in replay["decisions"]}
    world = muster.make_world(
        "delivery", scenarios=problem, reconfiguration="every_step", order="simultaneous", needs=Needs()
    )
    turn, nobody = world.reset(), np.zeros(0, int)
    while not (turn.terminated | turn.truncated).any():
        step, robots = world.clock()[0], np.flatnonzero(world.deciding()[0])
        kept = world.tables.robots["target"][0]
        actions = [choices.get((step, problem.robots[robot].name), kept[robot]) for robot in robots]
        # Past the mask, since a plan may keep a target that a method could not choose anew.
        turn = world.advance(np.zeros_like(robots), robots, np.array(actions) if actions else nobody)
    checked = check(problem, *replay["decisions"]).metrics
    for metric in replay.keys() - {"scenario", "decisions"}:
        assert world.metrics()[metric][0] == pytest.approx(replay[metric], abs=1e-9)
        assert checked[metric] == pytest.approx(replay[metric], abs=1e-9)


def test_a_round_trip_worked_out_by_hand():
    """3 steps out, 2 unloading, 3 back, 1 loading, 3 out, 1 unloading."""
    verdict = check(scenario(), (0, "r0", "t0"), (5, "r0", "depot"), (9, "r0", "t0"))
    assert verdict.metrics == pytest.approx(
        {"makespan": 13, "success": 1, "task_completion_ratio": 1, "sent_percentage": 100}
        | {"travel_dist": 15, "waiting_time": 0, "switches": 0}
    )


def test_an_empty_robot_keeps_a_site_open():
    problem = scenario([{"capacity": 3}, {"capacity": 0, "speed": 1, "skills": {"lift": 1}}], [{"needs": {"lift": 1}}])
    assert check(problem, (0, "r0", "t0")).metrics["sent_percentage"] == 0
    together = check(problem, (0, "r0", "t0"), (0, "r1", "t0")).metrics
    assert (together["makespan"], together["waiting_time"]) == (8, (2 + 3) / 2)


def test_an_outage_drops_the_target_and_ignores_choices():
    verdict = check(scenario([{"outages": [[1, 5]]}]), (0, "r0", "t0"), (4, "r0", "t0"))
    assert (verdict.metrics["travel_dist"], verdict.metrics["switches"]) == (2, 0)


def test_only_giving_up_on_the_way_is_a_switch():
    assert (
        check(scenario(), (0, "r0", "t0"), (1, "r0", "t0"), (2, "r0", None), (3, "r0", "t0"), (9, "r0", None)).metrics[
            "switches"
        ]
        == 1
    )


@pytest.mark.parametrize(
    ("decision", "complaint"),
    [
        ((0, "r9", None), "unknown robot 'r9'"),
        ((0, "r0", "t00"), "did you mean 't0'"),
        ((4, "r0", "t0"), "release at step 5"),
    ],
)
def test_the_checker_names_what_is_wrong(decision, complaint):
    [problem] = check(scenario(tasks=[{"release": 5}]), decision).problems
    assert complaint in problem


@pytest.mark.parametrize("order", ["in_turn", "simultaneous"])
@pytest.mark.parametrize("reconfiguration", ["event", "every_step"])
def test_the_kernel_agrees_with_the_checker_on_a_mixed_batch(reconfiguration, order):
    scenarios = [random_delivery(seed) for seed in range(80)]
    evaluation = muster.evaluate(
        ["random", "nearest", "dispatch"],
        scenarios=scenarios,
        reconfiguration=reconfiguration,
        order=order,
        save_plans=True,
    )
    assert_checker_agrees(scenarios, evaluation)
    assert 0.2 < evaluation.results[2].mean("success") < 1


def asked_at(problem, choose, **settings):
    world = muster.make_world("delivery", scenarios=problem, **settings)
    turn, asked = world.reset(), []
    while len(turn.episode):
        asked.append((int(world.clock()[0]), bool(turn.observation.free[0])))
        turn = world.step([choose(turn.observation)])
    return asked


def test_events_are_the_start_running_empty_and_becoming_full():
    asked = asked_at(scenario(), lambda seen: 2 if seen.legal[0, 2] else 1)
    assert [step for step, _ in asked] == [0, 5, 10]


def test_patience_releases_and_outages_are_events():
    problem = scenario([{"outages": [[20, 30]]}], [{"release": 9}])
    assert [step for step, _ in asked_at(problem, lambda seen: 0, patience=7)] == [0, 7, 9, 16, 30, 37]


def test_a_gate_that_keeps_the_target_does_not_put_off_patience():
    asked = asked_at(scenario(limit=12), lambda seen: 0, reconfiguration="learned", patience=7, gate_interval=3)
    assert asked == [(0, True), (3, False), (6, False), (7, True), (10, False)]


def test_in_turn_a_robot_sees_the_choice_before_it():
    world = muster.make_world("delivery", scenarios=scenario([{}, {}]))
    world.reset()
    turn = world.step([2])
    assert (turn.robot[0], turn.elapsed[0], turn.observation.others_row[0, 0]) == (1, 0, 2)


def observations(problem, turns):
    world = muster.make_world("delivery", scenarios=problem, needs=EVERYTHING)
    turn = world.reset()
    for _ in range(turns):
        yield turn.observation._asdict()
        turn = world.step(RANDOM.act(world, turn))


def test_the_future_does_not_show():
    plain = scenario([{}, {}], [{}, {"release": 30}])
    other = scenario([{}, {"outages": [[30, 35]]}], [{}, {"release": 33, "position": [90, 9], "amount": 50}], limit=99)
    for first, second in zip(observations(plain, 4), observations(other, 4)):
        assert_same_arrays(first, second)


def test_units_and_skill_names_do_not_change_what_robots_see():
    data = json.loads((STANDARD / "delivery-40000.json").read_text())
    metres = muster.load_scenario(data)
    for entry in data["robots"] + data["tasks"] + data["depots"]:
        entry["position"] = [1024 * axis for axis in entry["position"]]
        entry |= {field: 1024 * entry[field] for field in ("speed", "capacity", "rate", "amount") if field in entry}
        for field in entry.keys() & {"skills", "needs"}:
            entry[field] = {skill[::-1]: level * 2 ** len(skill) for skill, level in entry[field].items()}
    for first, second in zip(observations(metres, 100), observations(muster.load_scenario(data), 100)):
        for name in first:
            np.testing.assert_allclose(first[name], second[name], atol=1e-5)


def test_the_standard_family_is_as_documented():
    scenarios = muster.generate("delivery", count=50)
    for each in scenarios:
        assert sorted((robot.kind, robot.position) for robot in each.robots) == sorted(
            (kind, depot.position) for kind in ("van", "crane", "drone", "rover") for depot in each.depots
        )
        assert (
            sum(50 <= task.release <= 300 for task in each.tasks)
            == 4
            == 16 - sum(not task.release for task in each.tasks)
        )
        assert sum(len(robot.outages) for robot in each.robots) == 2
    assert {task.amount for each in scenarios for task in each.tasks} == set(range(6, 25))
    assert {n for each in scenarios for n, robot in enumerate(each.robots) if robot.outages} == set(range(8))


def test_dispatch_is_a_strong_baseline():
    assert muster.evaluate("dispatch", scenarios=STANDARD).results[0].mean(DeliveryWorld.metric) < 675
