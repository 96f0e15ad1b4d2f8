from fleets import assert_case_costs, assert_refused
from helpers import assert_binds_nothing, faults, job, van

import muster

DAY = {"resources": {"dock": 1}, "robots": [van("ann"), van("bob")]}
DAY |= {"tasks": [job("a", 10, 20, uses="dock"), job("b", 10, 20, uses="dock")]}


def test_the_case_dock():
    assert_case_costs("dock", 60)


def test_a_stated_start_keeps_two_users_apart():
    assert "dock" in faults(DAY, ann=["a"], bob=[{"task": "b", "start": 29}])
    assert not faults(DAY, ann=["a"], bob=[{"task": "b", "start": 30}])


def test_work_that_overruns_holds_on_to_it():
    log = [{"time": 10, "event": "started", "task": "a", "robots": ["ann"], "until": 70}]
    assert muster.plan({"world": "schedule"} | DAY, events=log, iterations=50).starts()["b"] == 70


def test_an_unknown_one_is_refused():
    assert_refused("'dock'", **DAY | {"resources": {"crane": 1}})


def test_it_changes_nothing_where_it_does_not_bind():
    assert_binds_nothing("resources")
