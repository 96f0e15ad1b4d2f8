"""Depots with hours, and with docks that they share with each other and with tasks."""

import numpy as np
import pytest
from fleets import assert_refused, reasons
from helpers import faults, job, van

import muster


def day(*robots, extra=(), **depot):
    """Each robot delivers at 10, is at the store from 21 on, and delivers again."""
    tasks = [job(f"{name}{n}", 10, delivery=1, robots=[name]) for name in robots for n in (1, 2)]
    store = {"name": "store", "position": [0, 0], "duration": 5} | depot
    entries = {"robots": [van(name, capacity=1) for name in robots], "tasks": [*tasks, *extra], "depots": [store]}
    return {"world": "schedule", "resources": {"dock": 1}} | entries


def calls_of(plan):
    return sorted(each.start for route in plan.routes.values() for each in route if each.key[0] == "depot")


def test_a_call_waits_until_the_depot_opens():
    assert calls_of(muster.plan(day("a", available_from=40), iterations=50)) == [40]
    assert not faults(day("a", available_from=40), a=["a1", {"depot": "store"}, "a2"])


def test_a_call_is_over_before_the_depot_closes():
    assert calls_of(muster.plan(day("a", available_until=26), iterations=50)) == [21]
    assert "that closes at 25" in faults(day("a", available_until=25), a=["a1", {"depot": "store"}, "a2"])
    assert len(reasons(**day("a", available_until=25))) == 1


def test_calls_take_turns_at_a_dock():
    shared = day("a", "b", uses="dock")
    assert calls_of(muster.plan(shared, iterations=100)) == [21, 26]
    routes = {name: [f"{name}1", {"depot": "store"}, f"{name}2"] for name in "ab"}
    assert "'a' at 'store', 'b' at 'store' all use 'dock'" in faults(shared, **routes)


def test_a_call_and_a_task_take_turns_at_a_dock():
    shared = day("a", extra=[job("unload", 0, 10, uses="dock", start=20, robots=["c"])], uses="dock")
    shared["robots"].append(van("c"))
    plan = muster.plan(shared, iterations=200)
    assert (calls_of(plan), plan.unassigned) == ([30], {})
    assert muster.simulate(shared, iterations=50).metrics["makespan"] == pytest.approx(plan.makespan)


@pytest.mark.parametrize(
    "event",
    [
        {"event": "out", "resource": "dock", "until": 50},
        {"event": "started", "depot": "store", "robot": "b", "until": 50},
    ],
)
def test_a_replan_knows_who_has_the_dock(event):
    plan = muster.plan(day("a", "b", uses="dock"), events=[event | {"time": 1}], iterations=100)
    assert min(start for start in calls_of(plan) if start > 1) == 50


def test_hours_may_be_clock_times():
    [store] = muster.load_scenario(day("a", available_from="8:00", available_until="16:30")).depots
    assert (store.opens, store.closes) == (480, 990)


def test_what_cannot_be_meant_is_refused():
    assert_refused("cannot be over before 45", **day("a", available_from=40, available_until=44))
    assert_refused("unknown resource 'ramp'", **day("a", uses="ramp"))
    assert_refused("give it a `duration`", **day("a", uses="dock", duration=0))


@pytest.mark.parametrize("uses", [[], "dock"])
def test_idle_robots_take_what_the_others_cannot_reload_for(uses):
    places = np.random.default_rng(1).uniform(0, 100, (40, 2)).tolist()
    tasks = [job(f"t{n}", 0, 2, delivery=1) | {"position": place} for n, place in enumerate(places)]
    store = {"name": "store", "position": [50, 50], "duration": 10, "available_until": 500, "uses": uses}
    fleet = {"objective": {"travel": 1}, "robots": [van(count=5, capacity=4)], "tasks": tasks, "depots": [store]}
    assert muster.plan({"world": "schedule", "resources": {"dock": 1}} | fleet, iterations=1).unassigned == {}
