"""Plans that anybody would see, each with others of its kind."""

import numpy as np
import pytest
from fleets import brute_force, score
from helpers import CASES, job, van

import muster

SEARCH = CASES / "search"


@pytest.mark.parametrize(("path", "cost"), [("flat-twins/f.yaml", 160), ("ride-limit/day.yaml", 60)])
def test_the_cases(path, cost):
    assert muster.plan(SEARCH / path, iterations=50).cost == pytest.approx(cost)


def twins(seed, count):
    """One pair for robots that differ only in their charge, and a little in their place and their shift."""
    random = np.random.default_rng(seed)
    robots = [
        van(
            f"r{number}",
            position=[0, 50 + int(random.integers(2))],
            returns=False,
            capacity=1,
            available_until=int(random.choice([150, 1000])),
            battery={
                "capacity": 100,
                "charge": 80 if random.random() < 0.1 else 12,
                "reserve": 10,
                "per_distance": 0.03,
            },
        )
        for number in range(count)
    ]
    tasks = [job("get", 60, 20, pickup=1), job("put", 160, 20, delivers="get")]
    chargers = [{"name": "c", "position": [0, 0], "rate": 0.2}]
    return {"world": "schedule", "objective": {"travel": 1}, "chargers": chargers, "robots": robots, "tasks": tasks}


@pytest.mark.parametrize("seed", range(8))
def test_among_many_near_twins_the_best_one_goes(seed):
    day = twins(seed, 30)
    alone = (muster.plan(day | {"robots": [robot]}, iterations=5) for robot in day["robots"])
    assert muster.plan(day, iterations=100).cost == pytest.approx(min(each.cost for each in alone if each.success))


@pytest.mark.parametrize("seed", range(25))
def test_with_lags_around_chargers_and_depots_it_does_as_well_as_brute_force(seed):
    random = np.random.default_rng(seed)
    x = random.integers(0, 25, 4).tolist()
    lag = {"task": "a", "max": abs(x[0] - x[1]) + int(random.integers(6))}
    tasks = [job("a", x[0], delivery=1), job("b", x[1], delivery=1, after=[lag]), job("c", x[2], delivery=1)]
    station = [{"name": "s", "position": [x[3], 2], "duration": 3}]
    battery = {"capacity": 70, "charge": 30, "per_distance": 1}
    robot, stations = (van(capacity=3, battery=battery), "chargers") if seed % 2 else (van(capacity=2), "depots")
    data = {"world": "schedule", "objective": {"travel": 1}, "robots": [robot], "tasks": tasks, stations: station}
    day = muster.load_scenario(data)
    missing, cost = score(day, muster.plan(day, iterations=500, chains=1))
    assert (missing, cost - 1e-6) <= brute_force(day)


@pytest.mark.parametrize(
    "impossible",
    [
        {"pickup": 3},
        {"needs": {"a": 9}, "prize": 50},
        {"allowed": ["other"]},
        {"team_size": 2, "latest_start": 50},
        {"deadline": 5},
    ],
)
def test_a_task_is_done_though_its_follower_cannot_be(impossible):
    robots = [van(capacity=2, skills={"a": 1}), van("other", available_from=100)]
    tasks = [job("inspect", 10, latest_start=40), job("haul", 20, same_team_as="inspect", **impossible)]
    day = {"world": "schedule", "objective": {"travel": 1}, "robots": robots, "tasks": tasks}
    assert set(muster.plan(day, iterations=20).unassigned) == {"haul"}


def test_a_task_is_done_though_other_work_leaves_its_follower_no_team():
    tasks = [job("inspect", 10, latest_start=40), job("haul", 10, same_team_as="inspect", team_size=2)]
    tasks += [job(name, 0, 50, robots=["other"], start=start) for name, start in (("x", 0),)]
    tasks += [job(name, 0, robots=["other"], after=["x"]) for name in "yz"]
    day = {"world": "schedule", "objective": {"travel": 1}, "robots": [van(), van("other")], "tasks": tasks}
    assert set(muster.plan(day, iterations=200).unassigned) == {"haul"}


def test_tasks_out_of_reach_have_their_reason_where_distances_are_not_tabled():
    tasks = [job(f"t{number}", 60 + number / 100, prize=1) for number in range(1600)]
    day = {"world": "schedule", "robots": [van(battery={"capacity": 100, "per_distance": 1})], "tasks": tasks}
    assert all("battery" in reason for reason in muster.plan(day, iterations=1).unassigned.values())
