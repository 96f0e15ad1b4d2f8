import json

import numpy as np
import pytest
from helpers import assert_checker_agrees, assert_same_arrays

import muster
from muster.problems.grid.checker import Replay
from muster.problems.grid.scenario import GridPlan
from muster.worlds.contract import Images, Needs
from muster.worlds.grid import kernel
from muster.worlds.grid.auction import hold_auctions
from muster.worlds.rules import RANDOM

RULES = ["random", "nearest", "pcfa", "pcfa-repaired"]
PICTURES = Needs(images=Images(), state_image=True)
BORDER, RADIUS = 9, 8


def scenario(robots, tasks, **settings):
    entries = {
        "robots": [{"position": cell} for cell in robots],
        "tasks": [{"position": [x, y], "level": level} for x, y, level in tasks],
    }
    return muster.load_scenario({"world": "grid", "sectors_per_side": 1} | entries | settings)


def started(problem, needs=PICTURES):
    world = muster.make_world("grid", scenarios=problem, needs=needs)
    world.reset()
    return world


@pytest.fixture(scope="module")
def cases(published):
    return json.loads((published / "grid" / "transitions.json").read_text())


def worlds(cases):
    return [(case, started(scenario(case["robots"], case["tasks"]))) for case in cases]


def assert_outcome(world, case, reward):
    robots = world.tables.robots[0]
    assert (np.stack([robots["x"], robots["y"]], 1) - BORDER).tolist() == case["robots_after"]
    collected = [[robot["x"] - BORDER, robot["y"] - BORDER, robot["took"]] for robot in robots if robot["took"]]
    assert (collected, reward) == (case["collected"], case["reward"])


def test_the_recorded_steps(cases):
    for case, world in worlds(cases["transitions"]):
        world.tables.robots["move_x"][0], world.tables.robots["move_y"][0] = np.transpose(case["moves"])
        assert_outcome(world, case, kernel.move_robots(world.tables, 0))


def test_the_recorded_paths(cases):
    for case, world in worlds(cases["controller"]):
        assert_outcome(world, case, world.step(world.row_of(*np.transpose(case["targets"]))).reward[0, 0])
        robots, paths = world.tables.robots[0], world.tables.paths[0] - BORDER
        assert [[robot["move_x"], robot["move_y"]] for robot in robots] == case["moves"]
        assert [path[: robot["path"]].tolist() for robot, path in zip(robots, paths)] == case["paths_after"]
        held = [[robot["held_x"] - BORDER, robot["held_y"] - BORDER] if robot["holds"] else None for robot in robots]
        assert held == case["held_after"]
        replay = Replay(scenario(case["robots"], case["tasks"]), GridPlan(decisions=()))
        moves = [replay.steer(tuple(at), tuple(target)) for at, target in zip(case["robots"], case["targets"])]
        assert [list(move) for move in moves] == case["moves"]


def plane(entries, side):
    drawn = np.zeros((side, side))
    for x, y, *value in entries:
        drawn[x + RADIUS, y + RADIUS] = value[0] if value else 1
    return drawn


def test_the_recorded_observations_and_states(cases):
    for case, world in worlds(cases["observations"]):
        for slot, path in enumerate(case["paths"]):
            world.tables.robots["path"][0, slot] = len(path)
            world.tables.paths[0, slot, : len(path)] = np.reshape(path, (-1, 2)) + BORDER
        [image], [state] = world.observe(np.array([0]), np.array([case["observer"]])).image, world.state().image
        np.testing.assert_allclose(image, [plane(entries, 17) for entries in case["channels"].values()], atol=1e-6)
        np.testing.assert_allclose(state[5], plane(case["state_intention"], 36), atol=1e-6)
        np.testing.assert_allclose(state.sum((1, 2)), case["state_channel_sums"], atol=1e-4)


def test_the_recorded_auctions(cases):
    for case, world in worlds(cases["pcfa"]):
        number = {(x, y): index for index, (x, y, _) in enumerate(case["tasks"])}
        queues = hold_auctions(world.tables, float(case["lambda"]), False, 100)[0].tolist()
        found = [
            [number[x + dx, y + dy] for dx, dy in queue if dx or dy] for (x, y), queue in zip(case["robots"], queues)
        ]
        assert found == case["queues"]


def chance_of_such_a_mean(recorded, ours):
    """How often as many episodes as were recorded average that far out, if both sets come from one distribution."""
    means = np.random.default_rng(0).choice(np.r_[recorded, ours], (100_000, len(recorded))).mean(1)
    return 2 * min(np.mean(means <= np.mean(recorded)), np.mean(means >= np.mean(recorded)))


@pytest.mark.parametrize(("spawn", "law"), [("instant", "instant"), ("bernoulli", "bernoulli_0.02")])
def test_mean_returns_agree_with_the_original(published, spawn, law):
    """With any seed, a true copy fails one of these eight comparisons at most once in 1,000 times."""
    policies, alarm = json.loads((published / "grid" / "reference.json").read_text())["policies"], 0.001 / 8
    theirs = ["random_target", "nearest_visible_task", "pcfa", "pcfa_all_offers_delivered"]
    for result, name in zip(
        muster.evaluate(RULES, world="grid", eval_episodes=384, env={"spawn": spawn}).results, theirs
    ):
        recorded, ours = policies[name][law]["returns"], result.episodes["return"]
        assert chance_of_such_a_mean(recorded, ours) > alarm, name
        assert chance_of_such_a_mean(recorded, 2.5 * ours) < alarm, name


def random_grid(seed):
    random = np.random.default_rng(seed)
    env = {
        "size": int(random.integers(4, 13)),
        "sectors_per_side": int(random.integers(1, 3)),
        "robots": int(random.integers(1, 11)),
        "tasks": [1] * int(random.integers(1, 5)),
        "view_range": int(random.integers(1, 5)),
        "comm_range": int(random.integers(1, 5)),
        "spawn": ["instant", "bernoulli", "none"][seed % 3],
        "spawn_rate": 0.1,
        "limit": 25,
    }
    return muster.generate("grid", count=1, seed=seed, env=env)[0]


@pytest.mark.parametrize("reconfiguration", ["every_step", "event"])
def test_the_kernel_agrees_with_the_checker_on_a_mixed_batch(reconfiguration):
    scenarios = [random_grid(seed) for seed in range(45)]
    evaluation = muster.evaluate(RULES, scenarios=scenarios, reconfiguration=reconfiguration, save_plans=True)
    assert_checker_agrees(scenarios, evaluation)
    alone = muster.evaluate(RULES, scenarios=scenarios, reconfiguration=reconfiguration, batch_size=1)
    for first, second in zip(evaluation.results, alone.results):
        assert_same_arrays(first.episodes, second.episodes)
    assert evaluation.results[3].mean("pickups_3") > 0


def test_a_task_takes_as_many_pushes_as_its_level_in_one_step():
    problem = scenario([[0, 1], [2, 1]], [[1, 1, 2]], limit=3)
    apart, together = [(0, "r0", (1, 0)), (1, "r1", (-1, 0))], [(2, "r0", (1, 0)), (2, "r1", (-1, 0))]
    assert muster.check(problem, GridPlan(decisions=apart)).metrics["return"] == 0
    assert muster.check(problem, GridPlan(decisions=together)).metrics == {
        "return": 4,
        "pickups_1": 0,
        "pickups_2": 1,
        "pickups_3": 0,
    }


@pytest.mark.parametrize(
    ("plan", "complaint"),
    [
        ({"decisions": [(0, "r0", (9, 0))]}, "beyond its window"),
        ({"decisions": [(0, "r7", (1, 0))]}, "unknown robot"),
        ({"decisions": [], "spawns": [(3, 0, 1, 1)]}, "not free"),
        ({"decisions": [], "spawns": [(3, 10, 1, 1)]}, "outside sector"),
    ],
)
def test_the_checker_names_what_is_wrong(plan, complaint):
    assert complaint in muster.check(scenario([[0, 1]], [], sectors_per_side=2), GridPlan(**plan)).problems[0]


def test_a_plan_survives_a_sheet(tmp_path):
    problem = random_grid(1)
    plan = muster.plan(problem, "nearest", output=tmp_path / "plan.csv")
    assert plan.spawns
    assert muster.check(problem, tmp_path / "plan.csv").metrics == plan.metrics


def test_tables_show_nothing_that_is_out_of_range():
    """The neighbour heads east, so its intention is heard. The other robot and the far task are out of range."""

    def seen(far_robot, far_task, aim):
        world = started(scenario([[3, 3], [5, 3], far_robot], [[4, 6, 2], far_task], spawn="none"), None)
        turn = world.step(world.row_of(np.array([0, aim, 0]), np.array([0, 0, 5])))
        return {name: table[0] for name, table in turn.observation._asdict().items()}

    plain = seen([15, 3], [9, 9, 1], 5)
    assert_same_arrays(plain, seen([12, 12], [3, 9, 3], 5))
    assert plain["tasks_mask"].sum() == 1 + 8 + 1
    assert (plain["ego"] != seen([15, 3], [9, 9, 1], 0)["ego"]).any()


@pytest.mark.parametrize(
    ("env", "complaint"),
    [
        ({"robots": 400}, "do not fit on 400 cells"),
        ({"tasks": [101]}, "cannot hold 101"),
        ({"sectors_per_side": 21}, "exceed"),
    ],
)
def test_what_does_not_fit_is_refused(env, complaint):
    with pytest.raises(muster.InputError, match=complaint):
        muster.generate("grid", count=1, env=env)


@pytest.mark.parametrize("spawn", ["instant", "bernoulli"])
def test_a_full_sector_does_not_hang(spawn):
    world = muster.make_world(
        "grid", batch=20, env={"size": 4, "robots": 12, "tasks": [4], "spawn": spawn, "spawn_rate": 9}
    )
    turn = world.reset()
    assert (world.tables.episodes["tasks"] == 4).all()
    while len(turn.episode):
        turn = world.step(RANDOM.act(world, turn))
    assert (world.clock() == 100).all()
