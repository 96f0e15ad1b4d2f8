from fleets import assert_case_costs, assert_refused
from helpers import job, van

import muster


def test_the_case_shifts():
    assert list(assert_case_costs("shifts", 290).routes) == ["van"]


def test_a_night_shift_that_is_written_once_is_repeated_with_its_break():
    robot = van(shifts="22:00-06:00 +1d days=3", breaks="02:00-02:30")
    [robot] = muster.load_scenario({"world": "schedule", "robots": [robot], "tasks": [job("a", 1)]}).robots
    found = [(each.available_from, each.available_until, each.breaks[0].release) for each in robot.shifts]
    assert found == [(1320 + day, 1800 + day, 1560 + day) for day in (0, 1440, 2880)]


def test_each_shift_begins_with_a_full_battery():
    shifts = [{"available_until": 100}, {"available_from": 200, "available_until": 300}]
    robot = van(shifts=shifts, battery={"capacity": 20, "per_distance": 1})
    plan = muster.plan({"world": "schedule", "robots": [robot], "tasks": [job("a", 10), job("b", -10)]}, iterations=50)
    assert plan.cost == 221


def test_shifts_that_overlap_are_refused():
    shifts = [{"available_until": 100}, {"available_from": 90, "available_until": 200}]
    assert_refused("shifts.*overlap", robots=[van(shifts=shifts)], tasks=[job("a", 1)])
