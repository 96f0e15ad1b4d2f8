import pytest
from fleets import assert_refused, reasons
from helpers import assert_binds_nothing, faults, job, van

import muster


def day(prize, **robot):
    """The job ends the day at 70, which is 10 late."""
    entries = {"robots": [van(available_until=60) | robot], "tasks": [job("a", 20, 30, prize=prize)]}
    return {"world": "schedule", "objective": {"travel": 1, "overtime": 3}} | entries


@pytest.mark.parametrize(("prize", "overtime", "cost"), [(71, 10, 70), (69, 0, 69)])
def test_it_is_worked_if_it_pays(prize, overtime, cost):
    plan = muster.plan(day(prize, max_overtime=15), iterations=200)
    assert (plan.overtime, plan.cost) == (overtime, cost)


def test_no_more_is_worked_than_is_allowed():
    assert "`max_overtime` limit of 69" in faults(day(500, max_overtime=9), van=["a"])
    assert "`max_overtime`" in reasons(**day(500, max_overtime=9))["a"]


def test_work_is_shared_in_order_to_save_it():
    robots = [van(name, available_until=60, max_overtime=60) for name in "ab"]
    plan = muster.plan(day(0) | {"robots": robots, "tasks": [job(name, 5, 40) for name in "xy"]}, iterations=50)
    assert (plan.overtime, plan.robots_used) == (0, 2)


def test_it_ends_when_the_next_shift_begins():
    shifts = [{"available_until": 60}, {"available_from": 65, "available_until": 70}]
    assert "of 65" in faults(
        day(500, available_until=None, shifts=shifts, max_overtime=30), van=[{"task": "a", "start": 20}]
    )


def test_a_replan_after_hours_still_gives_work_and_counts_what_was_worked():
    data = day(500, max_overtime=60)
    data["tasks"].append(job("b", 20, 5, prize=500, release=62))
    plan = muster.plan(data, events=[{"time": 62, "event": "finished", "task": "a", "robot": "van"}], iterations=20)
    assert (plan.starts()["b"], plan.overtime) == (62, 27)


def test_a_robot_that_is_at_home_works_none_by_sending_readings():
    log = [{"time": 90, "event": "at", "robot": "van", "position": [0, 0]}]
    assert muster.plan(day(1, max_overtime=60), events=log, iterations=20).overtime == 0


def test_a_simulated_day_has_it_too():
    rehearsal = muster.simulate(day(500, max_overtime=15), iterations=20)
    assert (rehearsal.metrics["overtime"], rehearsal.metrics["cost"]) == pytest.approx((10, 70))


def test_it_needs_a_shift_that_ends():
    assert_refused("give it an `available_until`", **day(1, available_until=None, max_overtime=5))


def test_it_changes_nothing_where_it_does_not_bind():
    assert_binds_nothing("overtime")
