from fleets import assert_case_costs, assert_refused
from helpers import faults, job, van

import muster

PAIR = [job("get", 10, pickup=1, prize=5), job("put", 20, delivers="get", prize=7)]


def test_the_case_two_loads():
    assert_case_costs("two-loads", 80, is_modelled=False)


def test_goods_are_put_down_by_the_robot_that_has_them_after_it_has_them():
    day = {"robots": [van("ann", capacity=1), van("bob", capacity=1)], "tasks": PAIR}
    assert faults(day, ann=["get"], bob=["put"])
    assert faults(day, ann=["put", "get"])
    assert not faults(day, ann=["get", "put"])


def test_leaving_a_pair_out_costs_both_prizes():
    day = {"world": "schedule", "objective": {"travel": 1}, "robots": [van(capacity=1)], "tasks": PAIR}
    plan = muster.plan(day, iterations=50)
    assert (plan.cost, plan.unassigned.keys()) == (12, {"get", "put"})


def test_goods_on_board_are_delivered_by_their_robot_in_a_replan():
    robots = [van("ann", capacity=1), van("bob", capacity=1, position=[20, 0])]
    log = [{"time": 11, "event": "finished", "task": "get", "robots": ["ann"]}]
    day = {"world": "schedule", "objective": {"travel": 1}, "robots": robots, "tasks": PAIR}
    assert list(muster.plan(day, events=log, iterations=50).teams()["put"]) == ["ann"]


def test_a_delivery_without_a_pickup_is_refused():
    assert_refused("'a'.*pickup", robots=[van(capacity=1)], tasks=[job("a", 1), job("b", 2, delivers="a")])


def test_a_delivery_that_closes_before_its_pickup_opens_blames_the_windows():
    tasks = [job("p", 1, release=25, pickup=1), job("d", 2, deadline=11, delivers="p")]
    plan = muster.plan({"world": "schedule", "robots": [van(capacity=1)], "tasks": tasks}, iterations=5)
    assert "widen its window" in plan.unassigned["p"]


def test_both_tasks_of_a_pair_may_use_the_same_resource():
    tasks = [job("get", 22, 12, pickup=1, uses={"dock": 1}), job("put", 30, 2, delivers="get", uses={"dock": 1})]
    day = {"world": "schedule", "robots": [van("one", capacity=2), van("two", capacity=2)], "tasks": tasks}
    day |= {"resources": {"dock": 1}, "objective": {"travel": 1, "response": 1}}
    assert muster.plan(day, iterations=5).starts() == {"get": 22, "put": 42}
