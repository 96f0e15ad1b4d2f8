"""The checker, on paths that are written by hand."""

import json

import pytest

import muster

LAYOUT = {
    "nodes": {"a": [0, 0], "b": [4, 0], "c": [8, 0], "siding": [4, 2], "left": [8, 2], "right": [8, -2]},
    "lanes": [
        ["a", "b"],
        ["b", "c"],
        ["b", "siding"],
        ["c", "left"],
        {"from": "c", "to": "right", "speed_limit": 0.5, "length": 3},
    ],
    "stations": {"press": ["left", "right"]},
}
ROBOTS = [
    {"name": name, "position": node, "speed": 1, "returns": False} for name, node in (("one", "a"), ("two", "siding"))
]
DAY = {"world": "schedule", "layout": LAYOUT, "robots": ROBOTS}
DAY["tasks"] = [{"name": "lift", "position": "press", "team_size": 2, "duration": 10}]
ONE = [("a", 0, 0), ("b", 4, 4), ("c", 8, 8), ("left", 10, None)]
TWO = [("siding", 0, 8), ("b", 10, 10), ("c", 14, 14), ("right", 20, None)]


def verdict(one=ONE, two=TWO, start=None, **fields):
    route = [{"task": "lift", "start": start}]
    plan = muster.SchedulePlan(routes={"one": route, "two": route}, paths={"one": one, "two": two})
    return muster.check(DAY | fields, plan)


def fault(*paths, **fields):
    return verdict(*paths, **fields).problems[0]


def sooner(path, by):
    return [(node, max(arrive - by, 0), leave and leave - by) for node, arrive, leave in path]


def with_lanes(**changes):
    """Of the lanes with these first nodes."""
    lanes = [lane if isinstance(lane, dict) else {"from": lane[0], "to": lane[1]} for lane in LAYOUT["lanes"]]
    return LAYOUT | {"lanes": [lane | changes.get(lane["to"], {}) for lane in lanes]}


def test_times_and_costs_are_those_of_the_paths():
    metrics = verdict().metrics
    assert (metrics["makespan"], metrics["travel_dist"], metrics["waiting_time"], metrics["max_workload"]) == (
        30,
        19,
        5,
        22,
    )


def test_giving_way_afterwards_counts_as_travel_but_not_toward_the_makespan():
    metrics = verdict([*ONE[:3], ("left", 10, 31), ("c", 33, None)]).metrics
    assert (metrics["makespan"], metrics["travel_dist"]) == (30, 21)


def test_a_node_is_held_until_the_next_is_reached_unless_robots_may_follow():
    assert fault(ONE, sooner(TWO, 1)) == "at 7, 'one' and 'two' both hold 'b'"
    assert verdict(ONE, sooner(TWO, 2), following=True).metrics["makespan"] == 28
    assert fault(ONE, sooner(TWO, 3), following=True) == "at 7, 'one' and 'two' both hold the lane between 'b' and 'c'"


def test_zones_and_radii():
    assert "both in the zone 'hall'" in fault(layout=with_lanes(siding={"zone": "hall"}, left={"zone": "hall"}))
    assert verdict(robots=[robot | {"radius": 0.0001} for robot in ROBOTS], two=sooner(TWO, -2)).valid
    assert "which are 2 apart, though their `radius` adds up to 2.2" in fault(
        robots=[robot | {"radius": 1.1} for robot in ROBOTS]
    )


@pytest.mark.parametrize(
    ("one", "words"),
    [
        (ONE[1:], "begins at 'b', but the robot is at 'a'"),
        ([ONE[0], *ONE[2:]], "goes from 'a' to 'c', where no lane is open"),
        ([("a", 0, 1), *ONE[1:]], "goes from 'a' to 'b' in 3, but that takes 4"),
        ([*ONE[:3], ("left", 11, None)], "in 3, but that takes 2"),
        ([*ONE[:3], ("left", 10, 40)], "never vanishes"),
        ([*ONE[:3], ("lift", 10, None)], "unknown node 'lift'"),
        ([("a", 0, None)], "does not have it stand at 'press' for all of 'lift'"),
        ([*ONE[:3], ("left", 10, 25), ("c", 27, None)], "drives on from 'press' at 25, before 'lift' is over, at 30"),
        ([], "'one' has no path"),
    ],
)
def test_a_path_follows_the_lanes_to_its_tasks(one, words):
    assert words in fault(one)


def test_lanes_starts_shifts_batteries_and_ends_bind_a_path():
    assert "no lane is open" in fault(layout=with_lanes(left={"allowed": "two"}))
    assert "for all of 'lift', from 15 on" in fault(start=15)
    assert "not free to drive" in fault(robots=[ROBOTS[0] | {"available_from": 1}, ROBOTS[1]])
    assert "does not take it to its end" in fault(robots=[ROBOTS[0] | {"returns": True}, ROBOTS[1]])
    weak = [ROBOTS[0] | {"battery": {"capacity": 11, "per_distance": 1}}, ROBOTS[1]]
    assert verdict(robots=weak).valid and "battery" in fault([*ONE[:3], ("left", 10, 31), ("c", 33, None)], robots=weak)


def test_a_break_is_taken_on_a_node():
    robots = [ROBOTS[0] | {"breaks": [{"name": "tea", "duration": 3, "latest_start": 5}]}, ROBOTS[1]]
    plan = muster.SchedulePlan(
        routes={"one": [{"break": "tea"}, "lift"], "two": ["lift"]}, paths={"one": ONE, "two": TWO}
    )
    assert "starts its break 'tea' at 10" in muster.check(DAY | {"robots": robots}, plan).problems[0]


def test_a_layout_calls_for_paths():
    assert (
        "has no `paths`"
        in muster.check(DAY, muster.SchedulePlan(routes={"one": ["lift"], "two": ["lift"]})).problems[0]
    )


def test_the_published_plan_passes_only_with_following(published):
    plan = muster.SchedulePlan(**json.loads((published / "schedule" / "warehouse-replays.jsonl").read_text()))
    day = json.loads((published / "schedule" / "warehouse" / f"{plan.scenario}.json").read_text())
    assert muster.check(day, plan).metrics["makespan"] == 409
    assert "both hold" in muster.check(day | {"following": False}, plan).problems[0]
